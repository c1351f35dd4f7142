"""Editors for the hosts' file formats. Each splices text, so that removing an entry restores the same bytes."""
