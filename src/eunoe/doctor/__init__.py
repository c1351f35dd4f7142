"""Checks of the store and what surrounds it, and their repairs. `table.py` lists them."""
