"""The memory a coding agent keeps between sessions."""
