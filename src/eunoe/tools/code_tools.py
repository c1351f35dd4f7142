"""Tools that read code. A function's signature is the tool's arguments, and its docstring the tool's description."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from msgspec import Meta

from eunoe.code import rendering, reply_limits, search, status, symbol_lookup
from eunoe.code.architecture import build_map
from eunoe.code.codebase import Codebase
from eunoe.code.impact import DEFAULT_DEPTH, analyse
from eunoe.code.index import Index
from eunoe.memories.render import Injection, from_lines

Result = TypeVar("Result")
Question = Callable[[Index], Result]
Renderer = Callable[[Result, rendering.Style], list[str]]
Path = Annotated[str, Meta(description="Folder, file or glob")]

_INDEXING_TIMEOUT = 25.0  # seconds of indexing; some hosts give up on a tool after 60


def search_code(
    codebase: Codebase,
    query: str,
    path: Path = "",
    limit: Annotated[int, Meta(ge=1, le=reply_limits.MAX_MATCHES)] = 5,
    offset: int = 0,
    stats: bool = False,
) -> Injection:
    """Find code by what it does, a name or a message. Cheaper than grep and reading files, and always current."""
    question = partial(search.search, query=query, limit=limit, path=path, offset=offset)
    return _ask(codebase, question, rendering.search_results, stats)


def get_symbol(codebase: Codebase, name: str, path: Path = "", start_line: int = 0, stats: bool = False) -> Injection:
    """Read one definition (Cart.add, or cart.py:12). A file's path gives its outline."""
    return _ask(codebase, lambda index: symbol_lookup.read(index, name, path, start_line), rendering.definitions, stats)


def impact(
    codebase: Codebase, target: str, path: Path = "", depth: int = DEFAULT_DEPTH, offset: int = 0, stats: bool = False
) -> Injection:
    """Before changing a file or symbol: who imports or calls it, transitively, and which tests reach it."""
    return _ask(codebase, lambda index: analyse(index, target, path, depth, offset), rendering.impact, stats)


def architecture(
    codebase: Codebase,
    path: Path = "",
    budget: Annotated[int, Meta(description="Bytes")] = reply_limits.DEFAULT_MAP_BYTES,
    stats: bool = False,
) -> Injection:
    """A map of the repository: folders, their imports, entry points, most used symbols."""
    return _ask(codebase, lambda index: build_map(index, path, budget), rendering.architecture, stats)


def index_codebase(codebase: Codebase, rebuild: bool = False) -> Injection:
    """Index now. Optional: every query does."""
    if rebuild:
        codebase.forget()
    return _ask(codebase, status.summarise, rendering.status)


def codebase_status(codebase: Codebase) -> Injection:
    """What the code index covers and leaves out."""
    if not codebase.is_indexed:
        return from_lines(rendering.not_indexed(codebase.root))
    return _ask(codebase, status.summarise, rendering.status)


def _ask(codebase: Codebase, question: Question[Result], render: Renderer[Result], stats: bool = False) -> Injection:
    answer = codebase.ask(question, timeout=_INDEXING_TIMEOUT)
    return from_lines(rendering.reply(answer, render, rendering.Style(), stats=stats))
