"""One table of tools, for every surface that serves tools."""
