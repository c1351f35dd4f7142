"""`.gitignore` and `.eunoeignore`: whether an entry of a folder is ignored, by git's rules."""

import os
import re
import warnings
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from eunoe import git
from eunoe.errors import Invalid

GIT, OWN = ".gitignore", ".eunoeignore"

_LARGEST = 1 << 20  # bytes, whose patterns take some seconds to compile
_FOLDERS = "(?:.+/)?"  # pathspec's spelling of `**/`
_CLASSES = {"digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r" \t"}


class IgnoreFile:
    """It is read only when a folder has to be listed again."""

    def __init__(self, path: str, folder: str) -> None:
        self.path, self.is_own = path, path.endswith(OWN)
        self._prefix = len(os.path.join(folder, ""))

    def ignores(self, path: str) -> bool | None:
        """`path` is absolute, and ends in a slash for a folder. None if no line speaks of it."""
        inside = path[self._prefix :].replace(os.sep, "/")
        return next((ignores for pattern, ignores in self._compiled if pattern.fullmatch(inside)), None)

    @cached_property
    def _compiled(self) -> list[tuple[re.Pattern[str], bool]]:
        """A pattern for each run of lines that agree. The last comes first, since the last that matches decides."""
        data = b""
        if os.path.isfile(self.path):  # a pipe would be waited on for ever
            with suppress(OSError), open(self.path, "rb") as file:  # git, too, goes on without one that it cannot read
                data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:  # going on without it would index what the user has left out
            raise Invalid(f"{self.path} is over the limit of 1 MiB for an ignore file. Shorten it.")
        is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell's `>` writes it
        lines = re.split(r"[\r\n]+", data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace"))
        runs = groupby(filter(None, map(_translate, reversed(lines))), key=lambda line: line[1])
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # `re` remarks on `[[` and `[a&&b]`
            return [
                (re.compile("|".join(_without_retries(regex) for regex, _ in run), re.DOTALL), ignores)
                for ignores, run in runs
            ]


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


def _without_retries(regex: str) -> str:
    """What lies between two `**` is taken where it first fits, or a dozen of them would take for ever."""
    parts = regex.replace("(?:/.+)?/", f"/{_FOLDERS}").split(_FOLDERS)
    first, *rest = map(_without_retries_in_names, parts)
    return "".join([first, *(f"(?>(?:.+?/)??{part})" for part in rest[:-1]), *(_FOLDERS + part for part in rest[-1:])])


def _without_retries_in_names(regex: str) -> str:
    """The same between two stars of one name, as in `*a*a*a*b`."""
    first, *rest = regex.split(star := "[^/]*")
    middle = [star + part if "/" in part.replace("[^/]", "") else f"(?>{star}?{part})" for part in rest[:-1]]
    return "".join([first, *middle, *(star + part for part in rest[-1:])])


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
