"""Telling an agent's shell from the user's own terminal."""

import os

# Hosts set these in the shells that their agents run commands in.
_VARIABLES = ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "QWEN_CODE", "OPENCODE", "CURSOR_AGENT", "AI_AGENT")


def is_run_by_agent() -> bool:
    """Return whether an agent started this process, directly or through a script."""
    return any(os.environ.get(name) for name in _VARIABLES)
