"""The sync cycle, and its reads and writes of the store, for any transport."""
