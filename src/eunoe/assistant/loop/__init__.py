"""The loop of model requests and tool calls that each actor with a model runs."""
