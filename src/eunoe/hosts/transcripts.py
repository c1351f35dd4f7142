"""Where the hosts keep their transcripts."""

import json
import os
from glob import escape, glob

from eunoe import home as disk
from eunoe.hosts.catalog import HOSTS

# A folder, and the files in it. Subagents' transcripts lie deeper, and are not among them.
_PLACES = {
    "claude-code": ("~/.claude/projects", "*/*.jsonl"),
    "codex": ("~/.codex", "*sessions/**/rollout-*.jsonl*"),  # archived and compressed ones too
    "gemini-cli": ("~/.gemini/tmp", "*/chats/session-*.json*"),
    "pi": ("~/.pi/agent/sessions", "*/*.jsonl"),
    "qwen-code": ("~/.qwen/projects", "*/chats/*.jsonl"),
}
_OF_SESSION = {
    "claude-code": "*/{0}.jsonl",
    "codex": "*sessions/**/rollout-*-{0}.jsonl*",
    "gemini-cli": "*/chats/session*-{1}.json*",
    "pi": "*/*_{0}.jsonl",
    "qwen-code": "*/chats/{0}.jsonl",
}
_ENDINGS = (".jsonl", ".ndjson", ".json", ".jsonl.zst", "opencode.db")


def find() -> dict[str, list[str]]:
    """This user's transcripts, for each host that has any."""
    found = {host: _in(host, pattern) for host, (_, pattern) in _PLACES.items()} | {"opencode": _opencode()}
    return {host: paths for host, paths in sorted(found.items()) if paths}


def under(folder: str) -> list[str]:
    """The files at any depth that may be transcripts."""
    paths = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if path.lower().endswith(_ENDINGS) and os.path.isfile(path))


def of_session(host: str, session: str) -> list[str]:
    """For when no event has named the transcript. Those of Pi and OpenCode never do."""
    if host not in _OF_SESSION:
        return _opencode() if host == "opencode" else []
    name = escape(os.path.basename(session))
    return _in(host, _OF_SESSION[host].format(name, name[:8]))


def gemini_folder(path: str) -> str:
    """Gemini CLI's transcripts do not name their folder. It is in a file beside them, or in its list of projects."""
    from hashlib import sha256

    own = os.path.dirname(os.path.dirname(path))
    if marked := disk.read(os.path.join(own, ".project_root")).strip():
        return marked
    try:
        listed = dict(json.loads(disk.read(os.path.join(own, "..", "..", "projects.json")))["projects"])
    except (ValueError, KeyError, TypeError):
        return ""
    # Older versions name the folder of transcripts by a hash of the project's path.
    names = {folder: (name, sha256(folder.encode(errors="replace")).hexdigest()) for folder, name in listed.items()}
    return next((folder for folder in names if os.path.basename(own) in names[folder]), "")


def _in(host: str, pattern: str) -> list[str]:
    return _files(HOSTS[host].path(_PLACES[host][0], HOSTS[host].moved()), pattern)


def _opencode() -> list[str]:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return _files(os.path.join(data, "opencode"), "opencode*.db")


def _files(folder: str, pattern: str) -> list[str]:
    paths = glob(os.path.join(escape(folder), pattern), recursive=True)
    return sorted(os.path.abspath(path) for path in paths if os.path.isfile(path))
