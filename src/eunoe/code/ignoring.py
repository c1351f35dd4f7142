"""`.gitignore` and `.eunoeignore`: whether an entry of a folder is ignored, by git's rules."""

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from eunoe import git, home

GIT, OWN = ".gitignore", ".eunoeignore"

_CLASSES = {"digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r" \t"}


class IgnoreFile:
    """It is read only when a folder has to be listed again."""

    def __init__(self, path: str, folder: str) -> None:
        self.path, self.is_own = path, path.endswith(OWN)
        self._prefix = len(os.path.join(folder, ""))

    def ignores(self, path: str) -> bool | None:
        """`path` is absolute, and ends in a slash for a folder. None if no line speaks of it."""
        pattern, verdicts = self._compiled
        found = pattern.fullmatch(path[self._prefix :].replace(os.sep, "/"))
        return verdicts[found.lastindex - 1] if found and found.lastindex else None

    @cached_property
    def _compiled(self) -> tuple[re.Pattern[str], list[bool]]:
        """One pattern with a group for each line. The last line comes first, since the last that matches decides."""
        lines = []
        with suppress(OSError):  # git, too, goes on without a file that it cannot read
            lines = [line for line in map(_translate, reversed(home.read(self.path).split("\n"))) if line]
        return re.compile("|".join(f"({regex})" for regex, _ in lines), re.DOTALL), [ignores for _, ignores in lines]


class Outer(NamedTuple):
    """The ignore files that apply to a root from outside it."""

    files: list[tuple[str, str]]  # each with the folder that its lines start from, weakest first
    watched: list[str]  # git's settings, which may name another


def outer(root: str, checkout: git.Checkout | None) -> Outer:
    if not checkout:
        return Outer([], [])
    settings = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    named = git.run(root, "config", "--type=path", "core.excludesFile").strip()
    files = [
        os.path.join(checkout.root, named or os.path.join(settings, "ignore")),
        os.path.join(checkout.common, "info", "exclude"),
    ]
    above = [folder for folder in reversed(git.ancestors(root)[1:]) if len(folder) >= len(checkout.root)]
    return Outer(
        [(path, checkout.root) for path in files]
        + [(os.path.join(at, name), at) for at in above for name in (GIT, OWN)],
        [os.path.expanduser("~/.gitconfig"), *(os.path.join(at, "config") for at in (settings, checkout.common))],
    )


def verdict(files: list[IgnoreFile], path: str, *, own: bool) -> bool | None:
    """What the nearest file of one kind says, if any speaks of the path."""
    for file in reversed(files):
        if file.is_own == own and (ignores := file.ignores(path)) is not None:
            return ignores
    return None


def _translate(line: str) -> tuple[str, bool] | None:
    """pathspec's pattern also matches all that lies under a match. Here it must match the entry itself, or `!*/`
    would bring back every file."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), line)
    line = re.sub(r"(?<![^/!])\*\*(/?) *$", r"**/*\1", line)  # at the end, `**` is anything inside
    try:
        regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(line)
        re.compile(regex or "")
    except (ValueError, re.error):  # git skips a line that is no pattern
        return None
    if not isinstance(regex, str) or ignores is None:
        return None
    body, mark, rest = regex.partition("(?P<ps_d>/)")
    if not mark:
        return f"{body.rstrip('.')}.+", ignores
    return (f"{body.removesuffix('(?:')}/?" if rest else f"{body or '.*'}/"), ignores
