"""The SQLite file, its change log, and the small files that stand beside it."""
