"""Memories, and the projects, sessions and relations that they belong to."""
