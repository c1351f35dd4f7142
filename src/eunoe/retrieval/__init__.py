"""Search: the derived indexes, then candidates by words and by embedding, scoring, ranking and confidence."""
