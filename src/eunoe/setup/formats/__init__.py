"""Edits of other programs' files. Each splices text, so that taking an entry out restores the same bytes."""
