"""The SQLite store, its change log and backups, and the small files beside it."""
