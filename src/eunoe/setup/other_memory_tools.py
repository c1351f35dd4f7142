"""Finding other memory tools that a host still runs. With two, everything is saved twice and tool names collide."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from eunoe.hosts.catalog import HOSTS, HookConfig, Host
from eunoe.setup import file_writes
from eunoe.setup.formats import jsonc, lines
from eunoe.text import display

_TOOLS = {
    "engram": "Engram",
    "leteo": "Leteo",
    "claude-mem": "claude-mem",
    "memento": "Memento",
    "basic-memory": "basic-memory",
    "server-memory": "The MCP memory server",
    "mcp/memory": "The MCP memory server",
}
_TOOL_NAME = re.compile(rf"(?<![a-z0-9])({'|'.join(_TOOLS)})(?![a-z0-9])")


class OtherTool(NamedTuple):
    """Another memory tool in one host's configuration."""

    tool: str
    host: str
    step: str  # how the user can disconnect it
    graph: str | None = None  # the MCP memory server's data file, if its entry names one


def find() -> list[OtherTool]:
    """List the other memory tools in every host. Nothing is changed: their entries are not Eunoe's to remove."""
    return list(dict.fromkeys(tool for host in HOSTS.values() for tool in _find_in(host)))


def _find_in(host: Host) -> Iterator[OtherTool]:
    def locate(file: str) -> str:
        return host.path(file, host.moved())

    for path in map(locate, host.server.files):
        document = _read(path)
        tables = [(_table(document, *host.server.keys), "")]
        tables += [
            (_table(each, "mcpServers"), f" under {name}") for name, each in _table(document, "projects").items()
        ]
        for servers, where in tables:
            for name, entry in servers.items():
                is_enabled = _table(entry).get("enabled") is not False and not _table(entry).get("disabled")
                if is_enabled and (tool := _identify(name, entry)):
                    graph = (_table(entry, "env") or _table(entry, "environment")).get("MEMORY_FILE_PATH")
                    step = f'remove the server "{name}"{where} from {display.short_path(path)}'
                    yield OtherTool(tool, host.title, step, graph if isinstance(graph, str) else None)
    plugins = _table(_read(locate(host.plugins_in)), "enabledPlugins") if host.plugins_in else {}
    for name, enabled in plugins.items():
        if enabled and (tool := _identify(name)):
            yield OtherTool(tool, host.title, f"run `/plugin disable {name}` there")
    if isinstance(hooks := host.hooks, HookConfig):
        named = _TOOL_NAME.findall(str(_table(_read(locate(hooks.file)), *hooks.keys)).lower())
        for word in dict.fromkeys(named):
            step = f"remove the hooks that run {word} from {display.short_path(locate(hooks.file))}"
            yield OtherTool(_TOOLS[word], host.title, step)
    elif hooks and os.path.isdir(folder := os.path.dirname(locate(hooks.file))):
        for name in sorted(os.listdir(folder)):
            if tool := _identify(name):
                yield OtherTool(tool, host.title, f"delete {display.short_path(os.path.join(folder, name))}")


def _identify(name: str, entry: Any = None) -> str | None:
    """Return which other memory tool a server or plugin runs, judged by its name and command; or None."""
    values = filter(None, map(_table(entry).get, ("command", "args")))
    parts = [each for value in values for each in (value if isinstance(value, list) else [value])]
    runs = [part if part.startswith("mcp/") else os.path.basename(part) for part in map(str, parts)]
    found = name != "eunoe" and _TOOL_NAME.search(" ".join([name, *runs]).lower())
    return _TOOLS[found[1]] if found else None


def _read(path: str) -> Any:
    """Parse a TOML or JSON file, or return None. Set-up reports a file that does not parse."""
    with suppress(lines.Malformed, OSError, ValueError, RecursionError):
        text = (file_writes.read(path) or "").removeprefix("\ufeff")
        return tomllib.loads(text) if path.endswith(".toml") else jsonc.JsonDocument(text, {}).get(())
    return None


def _table(value: Any, *keys: str) -> dict[str, Any]:
    """Return the dict that these keys lead to in parsed JSON or TOML, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
