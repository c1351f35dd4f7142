"""The records that devices exchange, and the rules for merging them. Nothing here needs a store."""
