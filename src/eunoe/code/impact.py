"""Impact analysis: what depends on a file or a definition, transitively, and which tests reach it."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from eunoe.code import references, reply_limits, symbol_lookup
from eunoe.code.import_graph import SURENESS_ORDER, CodeGraph, Reference, Sureness, weaker
from eunoe.code.index import CodeFile, Index
from eunoe.code.symbol_lookup import Located
from eunoe.errors import Invalid

DEFAULT_DEPTH = 3  # links that are followed
MAX_DEPTH = 10
_MAX_FOLLOWED = 400  # definitions whose users are looked for


class Dependent(NamedTuple):
    """A file that depends on the file or the definition that was asked about."""

    path: str
    line: int
    symbols: list[str]  # the first few that do, as `name:line`
    depth: int  # 1 is direct
    sureness: Sureness  # of the weakest link on the way
    how: str
    via: str | None  # what it depends on, when that is not the target itself


class Impact(NamedTuple):
    """One page of the files and tests that depend on a target, which `eunoe code impact` shows."""

    target: str
    path: str
    namesakes: list[str]  # other definitions that the name could have meant
    dependents: list[Dependent]
    tests: list[Dependent]
    counts: dict[str, int]  # of dependents by sureness, and of tests
    next_offset: int | None
    is_complete: bool  # False if there were too many users to follow them all
    file_bytes: int


class _Step(NamedTuple):
    link: Reference
    depth: int
    via: str | None


def analyse(index: Index, target: str, path: str = "", depth: int = DEFAULT_DEPTH, offset: int = 0) -> Impact:
    """Return the files and the tests that depend on a file or a definition, up to `depth` references away."""
    reply_limits.validate_page(1, offset)
    if not 1 <= depth <= MAX_DEPTH:
        raise Invalid(f"The depth must be from 1 to {MAX_DEPTH}.")
    walk, others = _Walk(CodeGraph(index)), list[Located]()
    start: CodeFile | Located
    if file := symbol_lookup.file_named(index, target):
        start, name = file, file.path
    else:
        start, *others = symbol_lookup.locate(index, target, path)
        file, name = start.file, start.symbol.full_name
    steps = walk.run(start, depth)
    dependents = _by_file([step for step in steps if not _is_test(step.link)])
    tests = _by_file([step for step in steps if _is_test(step.link)])
    # Half of a page is for each, and what one does not need goes to the other.
    half = reply_limits.MAX_MATCHES // 2
    step = max(half, reply_limits.MAX_MATCHES - min(len(dependents[offset:]), len(tests[offset:])))
    room = reply_limits.MAX_BYTES // 2
    pages = [reply_limits.truncate(each[offset : offset + step], room) for each in (dependents, tests)]
    cut = [len(page) for page, whole in zip(pages, (dependents, tests), strict=True) if whole[offset + len(page) :]]
    others = [each for each in others if each.file != file or each.symbol.full_name != name]
    namesakes = list(dict.fromkeys(f"{each.file.path}:{each.symbol.line}" for each in others))[:5]
    counts = {**Counter(str(each.sureness) for each in dependents), "tests": len(tests)}
    next_offset, size = offset + min(cut) if cut else None, sum(index.files[each.path].size for each in chain(*pages))
    return Impact(name, file.path, namesakes, pages[0], pages[1], counts, next_offset, walk.budget >= 0, size)


class _Walk:
    def __init__(self, graph: CodeGraph) -> None:
        self.graph, self.budget = graph, _MAX_FOLLOWED

    def run(self, start: CodeFile | Located, max_depth: int) -> list[_Step]:
        """Return what refers to `start`, directly or up to `max_depth` steps away. Guesses count only if direct."""
        steps: list[_Step] = []
        level: dict[CodeFile | Located, Sureness] = {start: "sure"}
        seen = {start}
        for depth in range(1, max_depth + 1):
            following: dict[CodeFile | Located, Sureness] = {}
            for node, so_far in sorted(level.items(), key=lambda each: SURENESS_ORDER.index(each[1])):
                via = None if depth == 1 else node.path if isinstance(node, CodeFile) else node.symbol.full_name
                for link in self._links(node):
                    link = link._replace(sureness=weaker(so_far, link.sureness))
                    if link.file == start or (link.sureness == "guess" and depth > 1):
                        continue
                    steps.append(_Step(link, depth, via))
                    user = link.symbol and Located(link.file, link.symbol)
                    onward = link.file if isinstance(node, CodeFile) else user
                    if onward and onward not in seen and link.sureness != "guess" and not _is_test_case(onward):
                        following[onward] = min(following.get(onward, "guess"), link.sureness, key=SURENESS_ORDER.index)
            level = following
            seen.update(level)
        return steps

    def _links(self, node: CodeFile | Located) -> Iterator[Reference]:
        if isinstance(node, Located):
            self.budget -= 1
            yield from references.find(self.graph, node) if self.budget >= 0 else ()
            return
        yield from self.graph.importers.get(node.path, ())
        if self.graph.family(node.path) not in ("python", "javascript"):  # where a file can be used without being named
            for symbol in self.graph.symbols(node):
                if not symbol.is_member:
                    links = self._links(Located(node, symbol))
                    is_type = symbol.kind in ("class", "type")  # whose name is worth a guess
                    yield from (link for link in links if link.file != node and (is_type or link.sureness != "guess"))


def _is_test(link: Reference) -> bool:
    """Return whether a reference is in a test file, or in a Rust `tests` module."""
    return link.file.role == "test" or bool(link.symbol and link.symbol.full_name.startswith("tests."))


def _is_test_case(node: CodeFile | Located) -> bool:
    return isinstance(node, Located) and node.file.role == "test" and node.symbol.name.lower().startswith("test")


def _by_file(steps: list[_Step]) -> list[Dependent]:
    def order(step: _Step) -> tuple[bool, int, int, bool, str, bool, int]:
        link = step.link
        is_guess, sureness = link.sureness == "guess", SURENESS_ORDER.index(link.sureness)
        return is_guess, step.depth, sureness, link.file.role != "source", link.file.path, not link.symbol, link.line

    grouped: dict[str, list[_Step]] = {}
    for step in sorted(steps, key=order):
        grouped.setdefault(step.link.file.path, []).append(step)
    found = []
    for path, (best, *rest) in grouped.items():
        names: dict[str, int] = {}
        for link, depth, via in (best, *rest):
            if link.symbol and (depth, via, link.sureness) == (best.depth, best.via, best.link.sureness):
                names.setdefault(link.symbol.full_name, link.line)
        listed = [f"{name}:{line}" for name, line in names.items()]
        if len(listed) > 3:
            listed[3:] = [f"and {len(listed) - 3} more"]
        found.append(Dependent(path, best.link.line, listed, best.depth, best.link.sureness, best.link.how, best.via))
    return found
