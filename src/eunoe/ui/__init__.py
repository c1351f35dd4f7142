"""The terminal UI, the web page and the HTTP API, and the queries that the screens share."""
