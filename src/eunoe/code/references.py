"""Finding the references to a definition. There are no types to go by, so each says how sure it is.

`sure`: scope or an import leads from the use to the definition. `likely`: the name matches, and the file knows the
class or nothing else has that name. `guess`: only the name matches.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from eunoe.code import languages, outline, source_regex, tokenizer
from eunoe.code.import_graph import CodeGraph, Reference, Sureness, weaker
from eunoe.code.import_resolver import Target, share_package
from eunoe.code.index import CodeFile
from eunoe.code.outline import Import
from eunoe.code.symbol_lookup import Located

_CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize", "init")
_SELF = ("self", "this", "cls", "super", "Self", "static", "parent", "base")
_MUST_IMPORT = ("python", "javascript", "go", "rust")  # elsewhere a name can be in scope without an import
_EXPRESSION = "?"  # a receiver that is no plain name
_DOT = r"\??\.|->|::"
_LEAD = rf"(?<![\w.])(?:\w+(?:\(\))?)?(?:{_DOT})(?:\w+(?:{_DOT}))*+$"
_STRING = r"""(?:"[^"{}]*"|'[^'{}<>&]*')"""  # not one that code may be spliced into


def find(graph: CodeGraph, located: Located) -> Iterator[Reference]:
    """Yield the uses of a definition: about one for each function, class or file's top level that uses it."""
    use = _Usage(graph, located)
    return (link for file in use.candidates() for link in _references_in(use, file))


def count_source_files(graph: CodeGraph, definitions: list[Located]) -> Counter[Located]:
    """Count the other source files that use each definition, reading each file once."""
    by_file: dict[CodeFile, list[tuple[Located, _Usage]]] = {}
    for located in definitions:
        use = _Usage(graph, located)
        for file in use.candidates():
            if file.role == "source" and file != located.file:
                by_file.setdefault(file, []).append((located, use))
    pairs = ((located, _references_in(use, file)) for file, uses in by_file.items() for located, use in uses)
    return Counter(located for located, links in pairs if any(link.sureness != "guess" for link in links))


def _references_in(use: "_Usage", file: CodeFile) -> Iterator[Reference]:
    seen = set()
    for line, before, name in use.occurrences(file):
        around = use.graph.symbol_at(file).get(line)
        is_declaration = around and (around.name, around.line) == (use.name, line)
        if is_declaration or (file, around) == (use.file, use.symbol) or (around, "sure") in seen:
            continue
        if (sureness := use.sureness(file, around, before, name)) and (around, sureness) not in seen:
            seen.add((around, sureness))
            yield Reference(file, line, around, sureness, "uses")


class _Usage:
    def __init__(self, graph: CodeGraph, located: Located) -> None:
        self.graph, (self.file, self.symbol) = graph, located
        self._call = ""
        if self.symbol.name in (*_CONSTRUCTORS, self.symbol.owner.rpartition(".")[2]):  # called by its class's name
            for owner in [each for each in graph.symbols(self.file) if each.full_name == self.symbol.owner][:1]:
                self.symbol, self._call = owner, r"(?=(?:<.*>)?[({]|\.new\b|\.__init__)"
        self.name, self.owner = self.symbol.name, self.symbol.owner.rpartition(".")[2]
        self.family = graph.family(self.file.path)
        self.is_value = self.symbol.kind in ("constant", "variable")
        others = (file for file in graph.index.files_with(self.name, "d") if file != self.file)
        named = (each for file in others if file.role == "source" for each in graph.named(file).get(self.name, ()))
        namesakes = (each for each in named if each.kind != "prototype")
        # A property called `Logger` does not compete with the class.
        self.is_unique = not any(self.symbol.is_member or not each.is_member for each in namesakes)
        self._is_default = self.family == "javascript" and not self.owner and graph.default_name(self.file) == self.name

    def candidates(self) -> list[CodeFile]:
        index = self.graph.index
        if self._is_local or self._is_static or self.name == "_":
            return [] if self.name == "_" else [self.file]
        found = {self.file, *index.files_with(self.name, "u"), *index.files_with(self.name, "i")}
        if self._is_default:
            found.update(index.files_with(tokenizer.module_name(self.file.path), "i"))
        if self.is_value and (terms := tokenizer.tokenize(self.name).split()):
            for _, ids in index.postings(terms[-1], "t"):
                found.update(file for id in ids for file in index.copies.get(id, ()))
        if self.file.role == "test":  # only other tests use it
            found = {file for file in found if file.role == "test"}
        return sorted(file for file in found if self.graph.family(file.path) == self.family)

    def occurrences(self, file: CodeFile) -> Iterator[tuple[int, list[str], str]]:
        """Yield each occurrence of the name in a file: its line, qualifiers (`a`, `b` in `a.b.name`) and local name."""
        graph, lines = self.graph, self.graph.lines(file)
        aliases = graph.aliases(file).get(self.name, [])
        if self._is_default:
            defaults = [each.alias for each in graph.imports(file) if graph.takes_default(file, each)]
            aliases = aliases + [each for each in defaults if self._rate_origins(graph.origins(file.path, each))]
        for name in dict.fromkeys([self.name, *aliases]):
            at = {line: re.sub(_STRING, '""', lines[line - 1][:2000]) for line in set(graph.uses(file).get(name, ()))}
            # The outline has only calls and types. Where the name is surely in scope, any occurrence counts.
            if self.is_value or (not self.symbol.is_inner and (aliases or file == self.file)):
                at = {n: line[:2000] for n, line in enumerate(graph.code(file), 1) if name in line} | at
            sign = "" if self.family == "shell" else "$"  # in a shell, `$name` reads the variable
            label = "(?!=[^=])" if self.family == "python" else ""  # not a keyword argument
            pattern = re.compile(rf"(?<![\w{sign}]){re.escape(name)}(?!\w){label}{self._call}")
            for line, code in sorted(at.items()):
                for found in pattern.finditer(code):
                    lead = re.search(_LEAD, code[: found.start()][-120:])
                    yield line, [each or _EXPRESSION for each in re.split(_DOT, lead[0])[:-1]] if lead else [], name

    def sureness(self, file: CodeFile, around: outline.Symbol | None, before: list[str], name: str) -> Sureness | None:
        """Return how surely an occurrence of the name means this definition, or None if it does not."""
        if not self._is_local and (self.symbol.is_member or (self.symbol.is_inner and before)):
            return self._rate_member(file, around, before[-1].removesuffix("()") if before else "")
        found = self._rate_qualified(file, before) if before else self._rate_bare(file, name)
        first = before[0] if before else name
        if (
            found
            and not self._is_local
            and source_regex.is_shadowed(first, around, self.graph.lines(file), self.family)
        ):
            return "guess"
        if found and self.symbol.kind == "variable" and name not in self.graph.bindings(file):
            return weaker(found, "likely")  # a local variable may have the name of a global one
        return found

    @cached_property
    def _is_local(self) -> bool:
        owners = (each for each in self.graph.symbols(self.file) if each.full_name == self.symbol.owner)
        functions = (each for each in owners if each.kind in ("function", "method"))
        return any(each.start <= self.symbol.line <= each.end for each in functions)

    @property
    def _is_static(self) -> bool:
        """Whether C's `static` keeps the definition to its own file."""
        if languages.extension(self.file.path) not in ("c", "cc", "cpp", "cxx") or self.symbol.is_inner:
            return False
        header = self.graph.lines(self.file)[self.symbol.start - 1 : self.symbol.line]
        return any(line.startswith("static ") for line in header)

    def _rate_bare(self, file: CodeFile, name: str) -> Sureness | None:
        if file == self.file:
            return "sure"
        if leads := self._rate_origins(self.graph.origins(file.path, name)):
            return leads
        own = (each for each in self.graph.named(file).get(name, ()) if not each.is_inner)
        if name in self.graph.bindings(file) or any(each.kind != "prototype" for each in own):
            return None  # it has a namesake of its own
        if share_package(file.path, self.file.path):
            return "sure"
        return None if self.family in _MUST_IMPORT else "likely" if self.is_unique else "guess"

    def _rate_qualified(self, file: CodeFile, before: list[str]) -> Sureness | None:
        receiver = before[-1]
        if len(before) > 1 and before[0] in (*_SELF, _EXPRESSION) and self.family != "rust":
            return "guess" if self.is_unique else None  # a field, whatever module has its name
        if imports := self.graph.bindings(file).get(receiver):
            targets = [target for each in imports for target in self.graph.resolver.resolve(file, each)]
            return self._rate_origins(self.graph.follow(targets, self.name))
        if self.family == "rust":  # a path can stand anywhere that an import can
            start = [each.module for each in self.graph.bindings(file).get(before[0], [])][:1] or before[:1]
            path = Import("::".join([*start, *before[1:], self.name]), "", "", 0)
            return self._rate_origins(self.graph.follow(self.graph.resolver.resolve(file, path)))
        if receiver in (self.owner, tokenizer.module_name(self.file.path)):
            return "likely"
        return "guess" if self.is_unique and receiver not in _SELF else None

    def _rate_member(self, file: CodeFile, around: outline.Symbol | None, receiver: str) -> Sureness | None:
        graph = self.graph
        knows_class = file == self.file or self.owner in graph.uses(file) or self.owner in graph.bindings(file)
        if receiver in _SELF or not receiver:
            if not receiver and self.family in _MUST_IMPORT:
                return None
            inside = around.full_name if around else ""
            if f"{inside}.".startswith(f"{self.symbol.owner}.") and (file == self.file or knows_class):
                return "sure"
            own = (each for each in graph.named(file).get(self.name, ()) if f"{inside}.".startswith(f"{each.owner}."))
            if receiver not in ("super", "parent", "base") and any(own):
                return None
        elif receiver == self.owner:
            return "sure" if self.is_unique or self._sees_class(file) else "likely"
        elif (imports := graph.bindings(file).get(receiver)) and not graph.resolver.resolve(file, imports[0]):
            return None  # a library's
        is_distinctive = self.is_unique and len(tokenizer.tokenize(self.name).split()) > 1
        is_named_after_class = tokenizer.name_key(receiver) == tokenizer.name_key(self.owner)
        return "likely" if knows_class or is_distinctive or is_named_after_class else "guess"

    def _sees_class(self, file: CodeFile) -> bool:
        origins = self.graph.origins(file.path, self.owner)
        return any(each.path == self.file.path for each in origins) or share_package(file.path, self.file.path)

    def _rate_origins(self, origins: list[Target]) -> Sureness | None:
        here = [each for each in origins if (each.path, each.name) == (self.file.path, self.name)]
        return None if not here else "sure" if any(each.is_sure for each in here) else "likely"
