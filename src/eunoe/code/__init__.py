"""The code index: a repository's symbols, words and imports, brought up to date at every question."""
