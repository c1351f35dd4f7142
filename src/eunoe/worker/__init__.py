"""The worker: a home's one long-lived process. It holds the embedding model, and nothing that is not on disk."""
