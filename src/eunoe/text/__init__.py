"""Text on its way in (redaction, terms, passages) and on its way out (display)."""
