"""The command line. Each module is named for its command or group, and is loaded only when that one runs."""
