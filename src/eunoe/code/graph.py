"""Who imports a file, and what a name means in a file, through any number of re-exports."""

from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from eunoe.code import words
from eunoe.code.imports import Resolver, Target, family
from eunoe.code.index import File, Index
from eunoe.code.outline import Import, Symbol

Sureness = Literal["sure", "likely", "guess"]
ORDER: tuple[Sureness, ...] = ("sure", "likely", "guess")


class Link(NamedTuple):
    file: File  # that depends on something
    line: int
    symbol: Symbol | None  # around that line
    sureness: Sureness
    how: Literal["imports", "uses"]


def weaker(a: Sureness, b: Sureness) -> Sureness:
    return max(a, b, key=ORDER.index)


class Graph:
    """Made for one question, and keeps what it has read."""

    def __init__(self, index: Index) -> None:
        self.index, self.resolver = index, Resolver(index)
        self.imports, self.symbols = cache(index.imports), lru_cache(4096)(index.symbols)
        self.uses, self.lines = lru_cache(4096)(index.uses), lru_cache(1024)(index.lines)
        self.top_names, self.bound = cache(self._top_names), lru_cache(4096)(self._bound)
        self.aliases = lru_cache(4096)(self._aliases)
        self._origins: dict[tuple[str, str], list[Target]] = {}

    @cached_property
    def importers(self) -> dict[str, list[Link]]:
        """By the path imported. Importing a whole package says nothing of any one file, and is left out."""
        found: dict[str, list[Link]] = {}
        for file in self.index.files.values():
            reached: dict[str, Link] = {}
            for each in self.imports(file):
                targets = self.resolver.resolve(file, each)
                for target in [] if is_wholesale(file, targets) else [*targets, *self.through(targets)]:
                    link = Link(file, each.line, None, "sure" if target.is_sure else "likely", "imports")
                    reached.setdefault(target.path, link)
            for path, link in reached.items():
                found.setdefault(path, []).append(link)
        return found

    def through(self, targets: list[Target], name: str = "") -> list[Target]:
        """Where what these imports take is defined. `name` is what is taken from a module that was imported whole."""
        return [
            origin._replace(is_sure=origin.is_sure and target.is_sure)
            for target in targets
            if (taken := name or target.name) not in ("", "*")
            for origin in self.origins(target.path, taken)
        ]

    def origins(self, path: str, name: str) -> list[Target]:
        """The definitions that a name stands for at the top of a file."""
        if (path, name) not in self._origins:
            self._origins[path, name] = []  # modules may import each other
            file = self.index.files[path]
            found = [Target(path, True, name)] if name in self.top_names(file) else []
            for each in [] if found else self.bound(file).get(name) or self.bound(file).get("*", []):
                targets = self.resolver.resolve(file, each)
                found += self.through(
                    targets, name if all(target.name in ("", "*", "default") for target in targets) else ""
                )
            self._origins[path, name] = found
        return self._origins[path, name]

    def _top_names(self, file: File) -> set[str]:
        return {each.name for each in self.symbols(file) if not each.is_inner}

    def _aliases(self, file: File) -> dict[str, list[str]]:
        """What a file imports by name, and what it calls each."""
        found: dict[str, list[str]] = {}
        for each in self.imports(file):
            found.setdefault(name := each.name or words.module_name(each.module), []).append(each.alias or name)
        return found

    def _bound(self, file: File) -> dict[str, list[Import]]:
        """The names that a file's imports bring in. Under `*` are the imports that bring in all there is."""
        found: dict[str, list[Import]] = {}
        everything = family(file.path) in ("c", "ruby", "shell", "c#", "swift")
        for each in self.imports(file):
            is_all = everything or each.module.endswith(("*", ".php"))
            name = "*" if is_all else each.alias or each.name or words.module_name(each.module)
            found.setdefault(name, []).append(each)
        return found


def is_wholesale(file: File, targets: list[Target]) -> bool:
    return family(file.path) == "go" or (
        family(file.path) in ("jvm", "c#", "swift") and not all(each.is_sure for each in targets)
    )
