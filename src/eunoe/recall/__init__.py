"""Finding memories: the derived indexes, and the one ranking of words and meaning."""
