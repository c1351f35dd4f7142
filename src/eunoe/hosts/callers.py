"""Which host is calling Eunoe, and when each last did. That is a file's mtime, so it needs no working store."""

import os
from contextlib import suppress
from typing import Literal, get_args

from eunoe.hosts.dialects import DIALECTS
from eunoe.system import disk

Via = Literal["hook", "mcp"]

# Hosts set these in the shells that their agents run commands in.
_SHELL_VARIABLES = ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "QWEN_CODE", "OPENCODE", "CURSOR_AGENT", "AI_AGENT")

# A part of MCP's clientInfo.name -> host. Forks come before what they forked, whose name they may carry.
_CLIENTS = {
    "claude-code": "claude-code",
    "codex": "codex",
    "qwen": "qwen-code",
    "antigravity": "antigravity",
    "gemini": "gemini-cli",
    "kilo": "kilo-code",
    "opencode": "opencode",
    "cursor": "cursor",
    "windsurf": "windsurf",
    "devin": "windsurf",
    "kiro": "kiro",
    "visual-studio-code": "vscode-copilot",
    "zcode": "zcode",
    "deepseek": "deepseek-harness",
    "dsh": "deepseek-harness",
    "command-code": "command-code",
    "commandcode": "command-code",
    "pi": "pi",
}


def is_run_by_agent() -> bool:
    """Return whether the environment has a variable that a coding agent sets in the shells that it starts."""
    return any(os.environ.get(name) for name in _SHELL_VARIABLES)


def host_of_client(client_name: str) -> str:
    """Return the host that an MCP client's name stands for, or ""."""
    words = f"-{''.join(letter if letter.isalnum() else '-' for letter in client_name.lower())}-"
    return next((host for part, host in _CLIENTS.items() if f"-{part}-" in words), "")


def record_call(host: str, via: Via) -> None:
    """Touch the file that records a known host's last call by hook or MCP. An unwritable home is ignored."""
    if host in DIALECTS:
        with suppress(OSError):
            disk.touch(_path(host, via))
            os.utime(_path(host, via))


def last_call(host: str, via: Via) -> float | None:
    """Return when a host last called through a hook or MCP, or None if it never has."""
    with suppress(OSError):
        return os.path.getmtime(_path(host, via))
    return None


def paths() -> list[str]:
    """Return every file in which a host's last call may be recorded."""
    return [_path(host, via) for host in DIALECTS for via in get_args(Via)]


def _path(host: str, via: Via) -> str:
    return os.path.join(disk.locate_home(), "calls", f"{host}.{via}")
