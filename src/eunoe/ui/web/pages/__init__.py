"""The web pages of the local store. Each view takes a `PageRequest`, calls the library and renders a template."""
