"""Memory files: the few things that an agent should always know, as Markdown in git."""
