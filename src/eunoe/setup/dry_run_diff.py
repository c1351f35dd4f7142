"""The diff of a host's config file that `eunoe setup --dry-run` shows, without the secrets that it may hold."""

import difflib
import os
import re

from eunoe.setup.file_writes import HostFileChange
from eunoe.text import display, redact

_WORD = re.compile(r"""\"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'{}\[\],:=]+""")
_OWN_WORD = re.compile(r"mcp|--tools|(mcp__eunoe__|mcp\(eunoe/)?mem_[a-z_]+\)?")


def render(change: HostFileChange) -> str:
    """Return a config file's change as a unified diff without context, hiding the user's values as possible secrets."""
    old, new = ((text or "").splitlines() for text in (change.before, change.after))
    old_name = os.devnull if change.before is None else display.short_path(change.path)
    new_name = os.devnull if change.after is None else display.short_path(change.path)
    diff = list(difflib.unified_diff(old, new, old_name, new_name, n=0, lineterm=""))
    changed = diff[2:] if change.path.endswith((".md", ".js")) else _mask_user_values(diff[2:])
    return "\n".join([*diff[:2], *(redact.redact(line) if line[0] == "-" else line for line in changed)])


def _mask_user_values(changed: list[str]) -> list[str]:
    """Replace with "…" each value that appears on both sides of a diff, and so is the user's."""
    old, new = (
        {word[0].strip("\"'") for line in changed if line[0] == sign for word in _WORD.finditer(line, 1)}
        for sign in "-+"
    )
    kept = {word for word in old & new if not _OWN_WORD.fullmatch(word)}

    def mask(word: re.Match[str]) -> str:
        is_name = word.string.startswith((": ", ":{", ":[", ':"', " ="), word.end())
        return "…" if word[0].strip("\"'") in kept and not is_name else word[0]

    return [line if line[0] == "@" else line[0] + _WORD.sub(mask, line[1:]) for line in changed]
