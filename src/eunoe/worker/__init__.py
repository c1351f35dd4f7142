"""The one background process of a store. It holds the model, and nothing that is not also on disk."""
