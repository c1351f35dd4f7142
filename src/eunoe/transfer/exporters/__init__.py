"""Exports of memories: a lossless one, and formats for people and other tools to read."""
