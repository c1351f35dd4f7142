"""The context that the file, shell, web and browser tools are given."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple


class ToolContext(NamedTuple):
    """The folders and settings of the assistant's tools, and their callbacks to the user."""

    workspace: Path  # the only folder that files and commands may touch
    private: Path  # for the browser's profile; outside the workspace
    approve: Callable[[str], Awaitable[bool]]  # shows the user a command, whole, and waits for their answer
    send_file: Callable[[Path, str], Awaitable[None]]  # to the user, with a caption
    exa_key: str = ""
    allowed_hosts: tuple[str, ...] = ()  # private names, addresses or networks that may be fetched
    shell_network: bool = False
    browser_path: str = ""  # empty looks on PATH
