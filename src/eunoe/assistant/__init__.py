"""An always-on assistant on the same memory, for Telegram or a terminal."""
