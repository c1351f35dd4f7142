"""Secret detection. Every hook loads `patterns`; the other modules load only once a pattern has matched."""
