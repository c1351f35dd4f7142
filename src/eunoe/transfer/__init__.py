"""Importing memories from other tools and from files, and exporting them."""
