"""`eunoe doctor`: checks of the store and its environment, and their repairs. `checks.py` lists them."""
