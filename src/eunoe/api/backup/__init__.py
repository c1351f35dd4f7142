"""Making backups, restoring one, and rebuilding a damaged store."""
