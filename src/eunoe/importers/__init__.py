"""Memories brought in from other tools and from files.

`formats` recognises a path and has a reader fill a `Source`. `preparing` checks and redacts that into the records
of `memories/archive.py`, and `loading` stores those that are new.
"""
