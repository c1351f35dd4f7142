"""Language models. `choice` says which, `completion` asks any one a question, and `providers` serves a tool loop."""
