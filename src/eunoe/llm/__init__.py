"""Language models. `choice` says which, `asking` puts one question to any, and `providers` serves a tool loop."""
