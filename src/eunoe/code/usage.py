"""Who uses a definition. There are no types to go by, so each link says how sure it is.

`sure`: scope or an import leads from the use to the definition. `likely`: the name matches, and the file knows the
class or nothing else has that name. `guess`: only the name matches.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from eunoe.code import languages, mentions, outline, words
from eunoe.code.graph import Graph, Link, Sureness, weaker
from eunoe.code.imports import Target, are_neighbours
from eunoe.code.index import File
from eunoe.code.outline import Import
from eunoe.code.symbols import Located

_CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize", "init")
_SELF = ("self", "this", "cls", "super", "Self", "static", "parent", "base")
_MUST_IMPORT = ("python", "javascript", "go", "rust")  # elsewhere a name can be in reach with nothing to show for it
_SOMETHING = "?"  # a receiver that is no plain name
_DOT = r"\??\.|->|::"
_LEAD = rf"(?<![\w.])(?:\w+(?:\(\))?)?(?:{_DOT})(?:\w+(?:{_DOT}))*+$"
_STRING = r"""(?:"[^"{}]*"|'[^'{}<>&]*')"""  # not one that code may be spliced into


def users(graph: Graph, located: Located) -> Iterator[Link]:
    """One link for each definition, or stretch of a file, that uses it."""
    use = _Use(graph, located)
    return (link for file in use.candidates() for link in _links(use, file))


def source_users(graph: Graph, definitions: list[Located]) -> Counter[Located]:
    """How many other source files use each. It goes file by file, so that each is read once."""
    waiting: dict[File, list[tuple[Located, _Use]]] = {}
    for located in definitions:
        for file in (use := _Use(graph, located)).candidates():
            if file.role == "source" and file != located.file:
                waiting.setdefault(file, []).append((located, use))
    return Counter(
        located
        for file, uses in waiting.items()
        for located, use in uses
        if any(link.sureness != "guess" for link in _links(use, file))
    )


def _links(use: "_Use", file: File) -> Iterator[Link]:
    seen = set()
    for line, before, name in use.occurrences(file):
        around = use.graph.owners(file).get(line)
        is_itself = (
            around and around.name == use.name and (around.line == line or (file, around) == (use.file, use.symbol))
        )
        if is_itself or (around, "sure") in seen:
            continue
        if (sureness := use.sureness(file, around, before, name)) and (around, sureness) not in seen:
            seen.add((around, sureness))
            yield Link(file, line, around, sureness, "uses")


def _is_member(symbol: outline.Symbol) -> bool:
    return symbol.is_inner and symbol.kind not in ("class", "type")


class _Use:
    def __init__(self, graph: Graph, located: Located) -> None:
        self.graph, (self.file, self.symbol) = graph, located
        self._call = ""
        if self.symbol.name in (
            *_CONSTRUCTORS,
            self.symbol.owner.rpartition(".")[2],
        ):  # it is called by its class's name
            for owner in [each for each in graph.symbols(self.file) if each.full_name == self.symbol.owner][:1]:
                self.symbol, self._call = owner, r"(?=(?:<.*>)?[({]|\.new\b|\.__init__)"
        self.name, self.holder = self.symbol.name, self.symbol.owner.rpartition(".")[2]
        self.family = graph.family(self.file.path)
        self.is_value = self.symbol.kind in ("constant", "variable")
        rivals = (file for file in graph.index.naming(self.name, "d") if file.role == "source" and file != self.file)
        # A property called `Logger` is no rival to the class.
        self.is_unique = not any(
            each.kind != "prototype" and (_is_member(self.symbol) or not _is_member(each))
            for file in rivals
            for each in graph.named(file).get(self.name, ())
        )
        self._is_default = self.family == "javascript" and not self.holder and graph.default(self.file) == self.name

    def candidates(self) -> list[File]:
        index = self.graph.index
        if self._is_local or self._is_static or self.name == "_":
            return [self.file] * (self.name != "_")
        found = {self.file, *index.naming(self.name, "u"), *index.naming(self.name, "i")}
        if self._is_default:
            found.update(index.naming(words.module_name(self.file.path), "i"))
        if self.is_value and (terms := words.of(self.name).split()):
            found.update(
                file for _, ids in index.postings(terms[-1], "t") for id in ids for file in index.copies.get(id, ())
            )
        is_test = self.file.role == "test"  # which only other tests use
        return sorted(
            file
            for file in found
            if self.graph.family(file.path) == self.family and (file.role == "test" or not is_test)
        )

    def occurrences(self, file: File) -> Iterator[tuple[int, list[str], str]]:
        """Lines, each with the names that lead up to it (`a.b.` before `a.b.name`), and its name in that file."""
        graph, lines = self.graph, self.graph.lines(file)
        aliases = graph.aliases(file).get(self.name, [])
        if self._is_default:
            defaults = [each.alias for each in graph.imports(file) if graph.takes_default(file, each)]
            aliases = aliases + [each for each in defaults if self._leads_here(graph.origins(file.path, each))]
        for name in dict.fromkeys([self.name, *aliases]):
            at = {line: re.sub(_STRING, '""', lines[line - 1][:2000]) for line in set(graph.uses(file).get(name, ()))}
            # What is read, or handed on, is not called. Where it is surely in reach, its name is enough.
            if self.is_value or (not self.symbol.is_inner and (aliases or file == self.file)):
                at = {n: line[:2000] for n, line in enumerate(graph.code(file), 1) if name in line} | at
            sign = "" if self.family == "shell" else "$"  # which there only reads a variable
            label = "(?!=[^=])" * (self.family == "python")  # of an argument
            pattern = re.compile(rf"(?<![\w{sign}]){re.escape(name)}(?!\w){label}{self._call}")
            for line, code in sorted(at.items()):
                for found in pattern.finditer(code):
                    lead = re.search(_LEAD, code[: found.start()][-120:])
                    yield line, [each or _SOMETHING for each in re.split(_DOT, lead[0])[:-1]] if lead else [], name

    def sureness(self, file: File, around: outline.Symbol | None, before: list[str], name: str) -> Sureness | None:
        if not self._is_local and (_is_member(self.symbol) or (self.symbol.is_inner and before)):
            return self._of_member(file, around, before[-1].removesuffix("()") if before else "")
        found = self._of_qualified(file, before) if before else self._of_bare(file, name)
        first = before[0] if before else name
        if found and not self._is_local and mentions.is_shadowed(first, around, self.graph.lines(file), self.family):
            return "guess"
        # A local variable may have the name of a global one.
        return (
            weaker(found, "likely")
            if found and self.symbol.kind == "variable" and name not in self.graph.bound(file)
            else found
        )

    @cached_property
    def _is_local(self) -> bool:
        owners = (each for each in self.graph.symbols(self.file) if each.full_name == self.symbol.owner)
        return any(
            each.kind in ("function", "method") and each.start <= self.symbol.line <= each.end for each in owners
        )

    @property
    def _is_static(self) -> bool:
        """In C, that keeps it to its own file."""
        if languages.ending(self.file.path) not in ("c", "cc", "cpp", "cxx") or self.symbol.is_inner:
            return False
        return any(
            line.startswith("static ") for line in self.graph.lines(self.file)[self.symbol.start - 1 : self.symbol.line]
        )

    def _of_bare(self, file: File, name: str) -> Sureness | None:
        if file == self.file:
            return "sure"
        if leads := self._leads_here(self.graph.origins(file.path, name)):
            return leads
        own = (each for each in self.graph.named(file).get(name, ()) if not each.is_inner)
        if name in self.graph.bound(file) or any(each.kind != "prototype" for each in own):
            return None  # it has a namesake of its own
        if are_neighbours(file.path, self.file.path):
            return "sure"
        return None if self.family in _MUST_IMPORT else "likely" if self.is_unique else "guess"

    def _of_qualified(self, file: File, before: list[str]) -> Sureness | None:
        receiver = before[-1]
        if len(before) > 1 and before[0] in (*_SELF, _SOMETHING) and self.family != "rust":
            return "guess" if self.is_unique else None  # a field, whatever module has its name
        if imports := self.graph.bound(file).get(receiver):
            targets = [target for each in imports for target in self.graph.resolver.resolve(file, each)]
            return self._leads_here(self.graph.through(targets, self.name))
        if self.family == "rust":  # a path can stand anywhere that an import can
            start = [each.module for each in self.graph.bound(file).get(before[0], [])][:1] or before[:1]
            path = Import("::".join([*start, *before[1:], self.name]), "", "", 0)
            return self._leads_here(self.graph.through(self.graph.resolver.resolve(file, path)))
        if receiver in (self.holder, words.module_name(self.file.path)):
            return "likely"
        return "guess" if self.is_unique and receiver not in _SELF else None

    def _of_member(self, file: File, around: outline.Symbol | None, receiver: str) -> Sureness | None:
        graph = self.graph
        knows_class = file == self.file or self.holder in graph.uses(file) or self.holder in graph.bound(file)
        if receiver in _SELF or not receiver:
            if not receiver and self.family in _MUST_IMPORT:
                return None
            inside = around.full_name if around else ""
            if f"{inside}.".startswith(f"{self.symbol.owner}.") and (file == self.file or knows_class):
                return "sure"
            own = (each for each in graph.named(file).get(self.name, ()) if f"{inside}.".startswith(f"{each.owner}."))
            if receiver not in ("super", "parent", "base") and any(own):
                return None
        elif receiver == self.holder:
            return "sure" if self.is_unique or self._sees_class(file) else "likely"
        elif (imports := graph.bound(file).get(receiver)) and not graph.resolver.resolve(file, imports[0]):
            return None  # a library's
        is_distinctive = self.is_unique and len(words.of(self.name).split()) > 1
        return "likely" if knows_class or is_distinctive or words.key(receiver) == words.key(self.holder) else "guess"

    def _sees_class(self, file: File) -> bool:
        origins = self.graph.origins(file.path, self.holder)
        return any(each.path == self.file.path for each in origins) or are_neighbours(file.path, self.file.path)

    def _leads_here(self, origins: list[Target]) -> Sureness | None:
        here = [each for each in origins if (each.path, each.name) == (self.file.path, self.name)]
        return None if not here else "sure" if any(each.is_sure for each in here) else "likely"
