"""The import graph: which files import a file, and where a name is defined, through any re-exports."""

from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from eunoe.code import source_regex, tokenizer
from eunoe.code.import_resolver import ImportResolver, Target
from eunoe.code.index import CodeFile, Index
from eunoe.code.outline import Import, Symbol

Sureness = Literal["sure", "likely", "guess"]
SURENESS_ORDER: tuple[Sureness, ...] = ("sure", "likely", "guess")
_MAX_RE_EXPORTS = 50


class Reference(NamedTuple):
    """A line that imports a file or uses a definition."""

    file: CodeFile
    line: int
    symbol: Symbol | None  # around that line
    sureness: Sureness
    how: Literal["imports", "uses"]


def weaker(a: Sureness, b: Sureness) -> Sureness:
    return max(a, b, key=SURENESS_ORDER.index)


class CodeGraph:
    """The imports and definitions of an index, read on demand and cached for one query."""

    def __init__(self, index: Index) -> None:
        self.index, self.resolver = index, ImportResolver(index)
        self.imports, self.symbols = cache(index.imports), lru_cache(4096)(index.symbols)
        self.uses, self.lines = lru_cache(4096)(index.uses), lru_cache(1024)(index.lines)
        self.top_names, self.bindings = cache(self._top_names), lru_cache(4096)(self._bindings)
        self.aliases, self.named = lru_cache(4096)(self._aliases), lru_cache(256)(self._named)
        self.family, self.default_name = self.resolver.family, cache(self._default_name)
        self.code, self.symbol_at = lru_cache(64)(self._code), lru_cache(16)(self._symbol_at)
        self._origins: dict[tuple[str, str], list[Target]] = {}
        self._depth = 0

    @cached_property
    def importers(self) -> dict[str, list[Reference]]:
        """The lines that import each file, by its path. An import of a whole package, as in Go, is left out."""
        found: dict[str, list[Reference]] = {}
        for file in self.index.files.values():
            reached: dict[str, Reference] = {}
            for each in self.imports(file):
                targets = self.resolver.resolve(file, each)
                for target in [] if self._is_package_import(file, targets) else [*targets, *self.follow(targets)]:
                    link = Reference(file, each.line, None, "sure" if target.is_sure else "likely", "imports")
                    reached.setdefault(target.path, link)
            for path, link in reached.items():
                found.setdefault(path, []).append(link)
        return found

    def follow(self, targets: list[Target], name: str = "") -> list[Target]:
        """Return the definitions that resolved imports lead to. `name` is what is taken from a whole module."""
        return [
            origin._replace(is_sure=origin.is_sure and target.is_sure)
            for target in targets
            if (taken := name or target.name) not in ("", "*")
            for origin in self.origins(target.path, taken)
        ]

    def origins(self, path: str, name: str) -> list[Target]:
        """Return where a name that is in scope at a file's top level is defined, following imports and re-exports."""
        if self._depth > _MAX_RE_EXPORTS:
            return []
        if (path, name) not in self._origins:
            self._depth += 1
            self._origins[path, name] = []  # modules may import each other
            file = self.index.files[path]
            found = [Target(path, True, name)] if name in self.top_names(file) else []
            for each in [] if found else self.bindings(file).get(name) or self.bindings(file).get("*", []):
                targets = self.resolver.resolve(file, each)
                taken = name if all(target.name in ("", "*", "default") for target in targets) else ""
                if targets and self.takes_default(file, each):
                    taken = self.default_name(self.index.files[targets[0].path]) or taken
                found += self.follow(targets, taken)
            self._origins[path, name] = found
            self._depth -= 1
        return self._origins[path, name]

    def takes_default(self, file: CodeFile, found: Import) -> bool:
        """Return whether an import takes a JavaScript module's default export, as `import cart from` does."""
        if self.family(file.path) != "javascript" or not found.alias or found.name not in ("", "default"):
            return False
        return f"* as {found.alias}" not in self.lines(file)[found.line - 1]

    def _default_name(self, file: CodeFile) -> str:
        return source_regex.default_export(self.lines(file), self.top_names(file))

    def _code(self, file: CodeFile) -> list[str]:
        return source_regex.code_only(self.lines(file), self.family(file.path))

    def _symbol_at(self, file: CodeFile) -> dict[int, Symbol]:
        """Return the innermost definition at each line."""
        return {line: each for each in self.symbols(file) for line in range(each.start, each.end + 1)}

    def _named(self, file: CodeFile) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for each in self.symbols(file):
            found.setdefault(each.name, []).append(each)
        return found

    def _top_names(self, file: CodeFile) -> set[str]:
        return {each.name for each in self.symbols(file) if not each.is_inner}

    def _aliases(self, file: CodeFile) -> dict[str, list[str]]:
        """Return the local names of each thing that a file imports by name."""
        found: dict[str, list[str]] = {}
        for each in self.imports(file):
            name = each.name or tokenizer.module_name(each.module)
            found.setdefault(name, []).append(each.alias or name)
        return found

    def _bindings(self, file: CodeFile) -> dict[str, list[Import]]:
        """Return a file's imports by the name that each binds. Wildcard imports are under `*`."""
        found: dict[str, list[Import]] = {}
        everything = self.family(file.path) in ("c", "ruby", "shell", "c#", "swift")
        for each in self.imports(file):
            is_all = everything or each.module.endswith(("*", ".php"))
            name = "*" if is_all else each.alias or each.name or tokenizer.module_name(each.module)
            found.setdefault(name, []).append(each)
        return found

    def _is_package_import(self, file: CodeFile, targets: list[Target]) -> bool:
        family = self.family(file.path)
        return family == "go" or (family in ("jvm", "c#", "swift") and not all(each.is_sure for each in targets))
