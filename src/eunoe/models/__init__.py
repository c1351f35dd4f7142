"""The sentence encoder: installing it, running it, and reaching the worker that holds it."""
