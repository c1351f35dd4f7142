"""Text handling that knows nothing of memories: redaction, search terms, passages, and safe display."""
