"""`eunoe code`: query and manage the code index."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

from eunoe.cli.common import options, output
from eunoe.code import architecture, impact, rendering, reply_limits, search, status, storage, symbol_lookup
from eunoe.code.codebase import Codebase
from eunoe.code.index import Index
from eunoe.memories import places
from eunoe.system import disk
from eunoe.text import display

Result = TypeVar("Result")
Renderer = Callable[[Result, rendering.Style], list[str]]

_STYLE = rendering.Style(lambda name: f"--{name.replace('_', '-')}", output.bold, output.dim)

_repo = click.option("--repo", metavar="DIR", help="The folder to index, instead of the current project's.")
_path = click.option("--path", default="", help="Only this folder, file or pattern (*.sql).")
_offset = click.option("--offset", type=int, default=0, metavar="N", help="Skip the first N results.")


def _query_options(command: options.Command) -> options.Command:
    stats = click.option("--stats", is_flag=True, help="Give the reply's size beside that of the whole files.")
    return _path(stats(_repo(command)))


@click.group(cls=output.JsonGroup)
def code_command() -> None:
    """Search the code, and read just the part that is needed.

    The index is made at the first question, and brought up to date at every one.
    """


@code_command.command("search", cls=options.FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@options.limit(10, reply_limits.MAX_MATCHES)
@_offset
@_query_options
def search_code(query: tuple[str, ...], limit: int, offset: int, path: str, stats: bool, repo: str | None) -> None:
    """Find code by what it does, by a name, or by a message."""
    text = " ".join(query)
    _answer(repo, lambda index: search.search(index, text, limit, path, offset), rendering.search_results, stats)


@code_command.command("symbol")
@click.argument("name")
@click.option("--start-line", type=int, default=0, metavar="N", help="Go on from this line.")
@_query_options
def read_symbol(name: str, start_line: int, path: str, stats: bool, repo: str | None) -> None:
    """Print a definition: Cart.add, cart.py:add or cart.py:12. A file gives its outline."""
    _answer(repo, lambda index: symbol_lookup.read(index, name, path, start_line), rendering.definitions, stats)


@code_command.command("impact")
@click.argument("target")
@click.option(
    "--depth", type=int, default=impact.DEFAULT_DEPTH, show_default=True, metavar="N", help="How many links to follow."
)
@_offset
@_query_options
def show_impact(target: str, depth: int, offset: int, path: str, stats: bool, repo: str | None) -> None:
    """List what depends on a file or a definition, and the tests that reach it."""
    _answer(repo, lambda index: impact.analyse(index, target, path, depth, offset), rendering.impact, stats)


@code_command.command("architecture")
@click.option("--budget", type=int, default=reply_limits.DEFAULT_MAP_BYTES, show_default=True, metavar="BYTES")
@_query_options
def show_architecture(budget: int, path: str, stats: bool, repo: str | None) -> None:
    """Draw a map: folders, their imports, entry points and the most used definitions."""
    _answer(repo, lambda index: architecture.build_map(index, path, budget), rendering.architecture, stats)


@code_command.command("index")
@click.option("--rebuild", is_flag=True, help="Start again from nothing.")
@_repo
def make_index(rebuild: bool, repo: str | None) -> None:
    """Index now, so that the first question need not wait."""
    if rebuild:
        _codebase(repo).forget()
    _answer(repo, status.summarise, rendering.status)


@code_command.command("status")
@_repo
def show_status(repo: str | None) -> None:
    """Show what the index covers, and what it leaves out."""
    codebase = _codebase(repo)
    if codebase.is_indexed:
        _answer(repo, status.summarise, rendering.status)
    else:
        output.answer({"root": codebase.root, "indexed": False}, rendering.not_indexed(codebase.root))


@code_command.command("forget")
@click.option("--all", "everything", is_flag=True, help="Every repository's.")
@_repo
def forget_index(everything: bool, repo: str | None) -> None:
    """Delete the index. The source and the memories are not touched."""
    freed = storage.delete_all(disk.locate_home()) if everything else _codebase(repo).forget()
    text = f"Deleted {display.size(freed)} of index." if freed else "There was no index."
    output.answer({"freed_bytes": freed}, text)


def _codebase(repo: str | None) -> Codebase:
    return Codebase(disk.locate_home(), repo or places.locate(".").root)


def _answer(repo: str | None, query: Callable[[Index], Result], render: Renderer[Result], stats: bool = False) -> None:
    """Run a query on the refreshed index, and print its result."""
    with output.progress() as progress:
        answer = _codebase(repo).ask(query, progress)
    data: dict[str, Any] = output.to_json(answer.result) | {"not_covered": answer.not_covered or None}
    if stats:
        data["reply_bytes"] = len(json.dumps(data, ensure_ascii=False).encode())
    output.answer(data, lambda: rendering.reply(answer, render, _STYLE, stats=stats))
