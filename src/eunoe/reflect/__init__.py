"""Learning from finished conversations, with a language model."""
