"""The Python API: the operations that compose several subjects. Every program and feature calls these."""
