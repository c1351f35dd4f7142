"""The tools that agents call: one table of them, its dispatcher, and the MCP server."""
