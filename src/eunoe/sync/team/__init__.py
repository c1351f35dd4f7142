"""Sync with a team server."""
