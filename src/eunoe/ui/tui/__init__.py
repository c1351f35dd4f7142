"""The terminal UI, `eunoe tui`."""
