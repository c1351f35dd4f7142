"""`eunoe doctor`: checks of the store and its environment, and their repairs. `table.py` lists them."""
