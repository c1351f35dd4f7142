"""One module for each screen. Each is loaded when it is first asked for."""
