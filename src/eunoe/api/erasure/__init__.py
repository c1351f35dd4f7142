"""Erasing for good: finding every copy of a text in the home, and removing it."""
