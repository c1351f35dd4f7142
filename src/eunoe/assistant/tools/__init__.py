"""The assistant's tools for files, a shell, the web and a browser. `toolset` puts them together."""
