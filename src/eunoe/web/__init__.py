"""`eunoe serve`: the HTTP API, MCP over HTTP and the web page.

`look`, `limits` and `refusals` know nothing of the store or of signing in, so that another server can share them.
"""
