"""Secret detection. Every hook loads `rules`; the other modules load only once a rule has matched."""
