"""The terminal UI's screens, a module for each."""
