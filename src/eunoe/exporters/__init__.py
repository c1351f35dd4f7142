"""Memories written out: all of them without loss, or for people and other tools to read."""
