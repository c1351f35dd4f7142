"""Matching paths against `.gitignore` and `.eunoeignore`, by git's rules."""

import os
import re
import warnings
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.system import git, git_runner
from eunoe.text import encoding

GITIGNORE, EUNOEIGNORE = ".gitignore", ".eunoeignore"

_MAX_BYTES = 1 << 20  # so many patterns take some seconds to compile
_FOLDERS, _STAR = "(?:.+/)?", "[^/]*"  # pathspec's spellings of `**/` and `*`
_MISREAD = r"(?![ \t]*#).*[\0\ufffd]"  # a line in another encoding, unless it is a comment
_CLASSES = {"digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r" \t"}


class IgnoreFile:
    """One ignore file, read and compiled at its first use."""

    def __init__(self, path: str, folder: str) -> None:
        self.path, self.is_own = path, path.endswith(EUNOEIGNORE)
        self._prefix = len(os.path.join(folder, ""))

    def ignores(self, path: str) -> bool | None:
        """Return whether an absolute path is ignored, or None if no line matches. A folder's ends in a slash."""
        inside = path[self._prefix :].replace(os.sep, "/")
        return next((ignores for pattern, ignores in self._compiled if pattern.fullmatch(inside)), None)

    @cached_property
    def _compiled(self) -> list[tuple[re.Pattern[str], bool]]:
        """The file's lines as regexes, each with whether it ignores. Last first, since the last match decides."""
        data = b""
        if os.path.isfile(self.path):  # a pipe would be waited on for ever
            with suppress(OSError), open(self.path, "rb") as file:  # git, too, goes on without one that it cannot read
                data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:  # going on without it would index what the user has left out
            raise Invalid(f"{self.path} is over the limit of 1 MiB for an ignore file. Shorten it.")
        lines = re.split(r"[\r\n]+", encoding.decode(data, "replace"))
        is_mixed = data.endswith(b"\n") and lines[-1]  # a line in UTF-8 was appended to a file in UTF-16
        if self.is_own and (is_mixed or any(re.match(_MISREAD, line) for line in lines)):  # it would match nothing
            raise Unavailable(f"{self.path} is not saved as UTF-8. Save it so, and try again.")
        runs = groupby(filter(None, map(_translate, reversed(lines))), key=lambda line: line[1])
        joined = (("|".join(_without_retries(regex) for regex, _ in run), ignores) for ignores, run in runs)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # `re` remarks on `[[` and `[a&&b]`
            return [(re.compile(regex, re.DOTALL), ignores) for regex, ignores in joined]


class OuterFiles(NamedTuple):
    """The ignore files that apply to a root from outside it."""

    files: list[tuple[str, str]]  # each with the folder that its lines start from, weakest first
    watched: list[str]  # those, and git's settings, which may name another


def outer_files(root: str, checkout: git.Checkout | None) -> OuterFiles:
    """Return the ignore files that apply to a folder from outside it: the user's, the repository's and its parents'."""
    if not checkout:
        return OuterFiles([], [])
    settings = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    try:
        named = os.fsdecode(git_runner.run(root, "config", "--type=path", "core.excludesFile", allow=[1])).strip()
    except git_runner.GitMissing:
        named = ""
    except git_runner.GitFailed as error:  # going on would index what the user has left out
        raise Unavailable(f"{error}. Run `git config --list` there to see why.") from None
    users = os.path.join(checkout.root, named or os.path.join(settings, "ignore"))
    files = [(path, checkout.root) for path in (users, os.path.join(checkout.common, "info", "exclude"))]
    above = [folder for folder in reversed(git.ancestors(root)[1:]) if len(folder) >= len(checkout.root)]
    files += [(os.path.join(at, name), at) for at in above for name in (GITIGNORE, EUNOEIGNORE)]
    configs = [os.path.join(folder, "config") for folder in (settings, checkout.common)]
    return OuterFiles(files, [*(path for path, _ in files), os.path.expanduser("~/.gitconfig"), *configs])


def is_ignored(files: list[IgnoreFile], path: str, *, own: bool) -> bool | None:
    """Return whether the nearest matching `.eunoeignore` (if `own`) or `.gitignore` ignores a path; None if none."""
    for file in reversed(files):
        if file.is_own == own and (ignores := file.ignores(path)) is not None:
            return ignores
    return None


def _without_retries(regex: str) -> str:
    """Rewrite an ignore pattern's regex so that it cannot backtrack between stars, which takes exponential time."""
    parts = regex.replace("(?:/.+)?/", f"/{_FOLDERS}").split(_FOLDERS)
    first, *rest = map(_without_retries_in_names, parts)
    return "".join([first, *(f"(?>(?:.+?/)??{part})" for part in rest[:-1]), *(_FOLDERS + part for part in rest[-1:])])


def _without_retries_in_names(regex: str) -> str:
    """Remove a regex's backtracking between two stars of one name, as in `*a*a*a*b`."""
    first, *rest = regex.split(_STAR)
    middle = [_STAR + part if "/" in part.replace("[^/]", "") else f"(?>{_STAR}?{part})" for part in rest[:-1]]
    return "".join([first, *middle, *(_STAR + part for part in rest[-1:])])


def _translate(line: str) -> tuple[str, bool] | None:
    """Return a gitignore line's regex and whether it ignores, or None. A folder's regex does not match its contents."""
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
    body, mark, rest = regex.partition("(?P<ps_d>/)")  # kept, the rest would let `!*/` bring back every file
    if not mark:
        return f"{body.rstrip('.')}.+", ignores
    return (f"{body.removesuffix('(?:')}/?" if rest else f"{body or '.*'}/"), ignores
