"""Memories brought in from files."""
