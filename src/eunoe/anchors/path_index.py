"""Resolving a path as it is written in a text to a repository's files and folders."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property


class PathIndex:
    """A repository's files and folders. A folder's path ends in a slash."""

    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self._root_name = re.split(r"[\\/]", root)[-1].lower()
        self.files, folders = set(paths), set[str]()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        self._matching: dict[str, list[str]] = {}
        self._by_name: dict[str, list[str]] = {}
        for path in [*self.files, *(f"{folder}/" for folder in folders)]:
            self._by_name.setdefault(path.rstrip("/").rpartition("/")[2].lower(), []).append(path)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.files)

    def matching(self, pattern: str) -> list[str]:
        """Return the paths whose last part, in lower case, matches a regex."""
        if pattern not in self._matching:
            names = (name for name in self._by_name if re.fullmatch(pattern, name))
            self._matching[pattern] = [path for name in names for path in self._by_name[name]]
        return self._matching[pattern]

    def inside(self, folder: str) -> list[str]:
        """Return the files under a folder. They sort between its slash and the next character, a zero."""
        return self._sorted[bisect_left(self._sorted, folder) : bisect_left(self._sorted, f"{folder[:-1]}0")]

    def named(self, name: str) -> list[str]:
        """Return the paths whose last part is `name`, whatever its case, shallowest first."""
        return sorted(self._by_name.get(name.lower(), ()), key=lambda path: (path.count("/"), path))

    def resolve(self, written: str, exists: Callable[[str], bool], subfolder: str = "") -> list[str]:
        """Return the repository's paths that a path in a text may mean, or only the exact one under `subfolder`."""
        path = re.sub(r"[\\/]+", "/", written)
        is_absolute = bool(re.match(r"[A-Za-z]:|~?/", path))
        plain = re.sub(r"^(?:[A-Za-z]:|[~@]|\.{1,3})?/(?:\.{1,3}/)*", "", path).rstrip("/")
        named = self._by_name.get(posixpath.basename(plain).lower(), ())
        found = [each for each in named if self._matches(each, plain, "/" in path, is_absolute) and exists(each)]
        spelled = [each for each in found if f"/{each}".rstrip("/").endswith(f"/{plain}") or plain.endswith(each)]
        found = spelled or [each for each in found if "/" in plain or not each.islower()]  # `Node.js` is no file
        for exact in (posixpath.join(subfolder, plain), plain):
            if exact in found:
                return [exact]
        longest = max((each for each in found if len(each) < len(plain)), key=len, default=None)
        return [longest] if longest else sorted(found)

    def _matches(self, path: str, written: str, has_slash: bool, is_absolute: bool) -> bool:
        own, wanted = f"/{path.rstrip('/')}".lower(), f"/{written}".lower()
        if path.endswith("/"):  # `/admin/users` is far more often an address than a folder
            return has_slash and not is_absolute and (own == wanted or ("/" in written and own.endswith(wanted)))
        if own.endswith(wanted) or not wanted.endswith(own):
            return own.endswith(wanted)
        # What stands before the path must be able to be the repository's place on some machine.
        before = wanted[: -len(own)]
        is_root = posixpath.basename(before) == self._root_name or (is_absolute and "/" in path)
        return is_root and not re.search(r"node_modules|site-packages", before)
