"""Sync through the user's own git remote."""
