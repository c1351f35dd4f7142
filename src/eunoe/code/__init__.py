"""The code index: a repository's symbols, terms and imports, brought up to date at every query."""
