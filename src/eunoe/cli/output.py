"""How commands answer: readable text, or JSON when asked."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from eunoe import clock
from eunoe.text import display

if TYPE_CHECKING:
    from rich.progress import Progress

PREVIEW = "Nothing was changed. Add --apply to do it."


def _keep_json_flag(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    ctx.meta["json"] = value or ctx.meta.get("json", False)


json_option = click.option(
    "--json", is_flag=True, expose_value=False, is_eager=True, callback=_keep_json_flag, help="Answer in JSON."
)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def is_terminal() -> bool:
    """Whether a person both types the input and sees the output."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def plain(value: Any, name: str = "") -> Any:
    """Records as JSON values. A field called `…_at` is a time."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return clock.iso(value) if name.endswith("_at") and isinstance(value, int | float) else value


def answer(data: object, text: str | Callable[[], str]) -> None:
    """Print `data` under --json and `text` otherwise. Stored text inside `text` must have been through `display`."""
    if wants_json():
        click.echo(json.dumps(plain(data), ensure_ascii=False))
    elif shown := text() if callable(text) else text:
        click.echo(shown)


def note(text: str) -> None:
    """A remark for the person that is no part of the answer."""
    click.echo(dim(text), err=True)


def fail(error: Exception) -> None:
    message = display.lines(str(error))
    if wants_json():
        code = getattr(error, "code", "unavailable")
        click.echo(json.dumps({"error": {"code": code, "message": message}}, ensure_ascii=False), err=True)
    else:
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {message}", err=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def warn(text: str) -> str:
    return click.style(text, fg="yellow")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    from rich.cells import cell_len

    cells = [list(header), *([display.line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]
    return "\n".join([dim(lines[0]), *lines[1:]])


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(step, done, total)`, which draws a bar for each step on a terminal's standard error.

    Work that ends at once draws nothing, and is spared loading what draws.
    """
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
