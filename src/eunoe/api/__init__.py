"""The Python API: the operations that combine several subjects. Every surface calls these."""
