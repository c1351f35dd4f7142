"""The verbs that compose several subjects. These are the Python API, and every surface calls them."""
