"""Memories, and the projects, sessions and pairs that they belong to."""
