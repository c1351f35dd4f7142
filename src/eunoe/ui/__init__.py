"""The terminal UI and the web page, and the views that both show."""
