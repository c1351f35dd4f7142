"""Access to language models: choosing one, signing in, and sending it requests."""
