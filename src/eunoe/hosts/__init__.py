"""What each agent host is like, and how its hooks speak."""
