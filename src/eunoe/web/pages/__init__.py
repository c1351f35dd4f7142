"""The page of the local store. Each view takes a `Visit`, calls the library and names a template."""
