"""Hook handling: what is injected into an agent's context and when, and what is captured from its session."""
