"""The embedding model: installing it, running it, and calling the worker that holds it."""
