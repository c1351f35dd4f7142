"""`eunoe serve`: the HTTP API, MCP over HTTP and the web page."""
