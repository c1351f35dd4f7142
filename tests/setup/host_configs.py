"""Configuration as people really have it: comments, other tools' entries, odd layout."""

import json
import sys
from pathlib import Path

import pytest

from eunoe.hosts.catalog import HookConfig

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh, links and modes")

TOML = """\
# Ada's Codex
model = "gpt-5.5"   # the fast one
notes = '''
[mcp_servers.eunoe]
is only text here
'''

[mcp_servers.docs]
command = "docs-mcp"
args = [
  "--lang", "é",  # accents
]

[projects."/src/shop"]
trust_level = "trusted"

# the end
"""
YAML = """\
# Ada's patches
- insert:
    - id: mcp-docs   # the docs
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        token: !!js process.env.DOCS_TOKEN

- id: theme
  config: {dark: yes}
"""
MARKDOWN = "# Rules\n\n- Prefer tabs. 日本語 is fine.  \n- Never force-push."
THEIR_HOOK = {"type": "command", "command": "notify-send done"}


def write_user_config(host, newline="\n"):
    """Give the host a user's configuration in every file that Eunoe shares with them."""
    settings = {}

    def put(file, keys, value):
        table = settings.setdefault(file, {"theme": "dark ☾", "url": "https://example.com/a//b", "empty": {}})
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        table[keys[-1]] = value

    texts = {}
    if (server := host.server.files[0]).endswith((".toml", ".yml")):
        texts[server] = TOML if server.endswith(".toml") else YAML
    else:
        put(server, (*host.server.keys, "docs"), {"command": "docs-mcp", "args": []})
    if isinstance(hooks := host.hooks, HookConfig) and "eunoe" not in hooks.file:
        keys = ("theirs",) if hooks.keys == ("eunoe",) else hooks.keys
        put(hooks.file, (*keys, "Stop"), [{"hooks": [THEIR_HOOK]}])
        put(hooks.file, (*keys, "SessionStart"), [])
    if host.allow:
        put(host.allow.file, host.allow.keys, ["Bash(git status)"])
    if host.instructions and host.instructions.front is None:
        texts[host.instructions.files[-1]] = MARKDOWN
    for file, table in settings.items():
        texts[file] = json.dumps(table, indent="\t", ensure_ascii=False).replace('",\n', '", // mine\n', 1) + "\n"
    return [write(host.path(file), text.replace("\n", newline)) for file, text in texts.items()]


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def snapshot(folder):
    """Return every file, link and folder, with its mode, except Eunoe's own home."""
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if ".eunoe" not in path.parts
    }


def load(path):
    return json.loads(path.read_text("utf-8"))


def changes(answer):
    return [change for host in answer["hosts"] for change in host["changes"]]
