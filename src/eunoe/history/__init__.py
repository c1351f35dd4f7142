"""History: what people and agents said to each other. It has a database of its own."""
