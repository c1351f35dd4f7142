"""Print a command's answer, as text or as JSON, with its notes, errors, tables and progress bars."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from eunoe.system import clock
from eunoe.text import display

if TYPE_CHECKING:
    from rich.progress import Progress

PREVIEW = "Nothing was changed. Add --apply to do it."


def _keep_json_flag(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    ctx.meta["json"] = value or ctx.meta.get("json", False)


json_option = click.option(
    "--json", is_flag=True, expose_value=False, is_eager=True, callback=_keep_json_flag, help="Answer in JSON."
)


class JsonCommand(click.Command):
    """A click command that has the option --json."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        json_option(self)


class JsonGroup(click.Group):
    """A click group that gives its subcommands the option --json, and takes it too if it runs without a subcommand."""

    command_class = JsonCommand
    group_class = type

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        if self.invoke_without_command:
            json_option(self)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def is_terminal() -> bool:
    """Return whether standard input and standard output are both terminals."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def to_json(value: Any, name: str = "") -> Any:
    """Convert records to JSON values. A field called `…_at` becomes an ISO time."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: to_json(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return clock.iso(value) if name.endswith("_at") and isinstance(value, int | float) else value


def answer(data: object, text: str | Callable[[], str]) -> None:
    """Print `data` as JSON under --json, and otherwise `text`, in which stored text must have passed `display`."""
    if wants_json():
        click.echo(json.dumps(to_json(data), ensure_ascii=False))
    elif shown := text() if callable(text) else text:
        click.echo(shown)


def note(text: str) -> None:
    """Print a remark that is no part of the answer, on standard error."""
    click.echo(dim(text), err=True)


def print_error(error: Exception) -> None:
    """Print an error on standard error, as JSON under --json."""
    message = display.lines(str(error))
    if wants_json():
        code = getattr(error, "code", "unavailable")
        click.echo(json.dumps({"error": {"code": code, "message": message}}, ensure_ascii=False), err=True)
    else:
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {message}", err=True)


def lines(*parts: str) -> str:
    """Join the parts that are not empty, one on a line."""
    return "\n".join(filter(None, parts))


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))


def dotted(*facts: str | None) -> str:
    """Join the facts that are not empty on one line, with dots between them."""
    return display.line(" · ".join(filter(None, facts)))


def enumeration(items: Sequence[str]) -> str:
    """Join items as in "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def pick(record: object, *names: str) -> dict[str, Any]:
    """Return the named attributes of a record, for a JSON answer."""
    return {name: getattr(record, name) for name in names}


def omit(record: Any, *names: str) -> dict[str, Any]:
    """Return a named tuple's fields, except those named."""
    return {name: value for name, value in record._asdict().items() if name not in names}


def diff(text: str) -> list[str]:
    """Return the lines of a unified diff, coloured."""
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [click.style(line, fg=colours.get(line[:1])) for line in display.lines(text).split("\n")]


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def warn(text: str) -> str:
    return click.style(text, fg="yellow")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Render rows in aligned columns under a header."""
    from rich.cells import cell_len, set_cell_size

    cells = [list(header), *([display.line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    first, *rest = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
    return "\n".join([dim(first), *rest])


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(step, done, total)`, which draws bars on a terminal's standard error after 0.2 s of work."""
    shown_from = time.monotonic() + 0.2 if sys.stderr.isatty() else float("inf")
    with ExitStack() as stack:

        @cache
        def bars() -> "Progress":
            from rich.console import Console
            from rich.progress import Progress

            return stack.enter_context(Progress(console=Console(stderr=True), transient=True))

        task = cache(lambda step: bars().add_task(step))

        def report(step: str, done: int, total: int) -> None:
            if time.monotonic() > shown_from:
                bars().update(task(step), completed=done, total=total or None)

        yield report
