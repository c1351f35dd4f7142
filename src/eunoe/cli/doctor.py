"""`eunoe doctor`: run the health checks, and repair what they find."""

import os
import sys
import textwrap
from contextlib import closing

import click

from eunoe.cli.common import output, views
from eunoe.doctor import checks
from eunoe.doctor.findings import CheckContext
from eunoe.system import disk
from eunoe.text import display

_COLOURS = {"ok": "green", "skipped": None, "warning": "yellow", "error": "red", "mended": "green"}
_INDENT = " " * 21


def _tool_names(spec: str) -> list[str]:
    from eunoe.tools import table  # slow to load, and needed only where a host is connected

    return table.tool_names(spec)


def check_context() -> CheckContext:
    """Return the health checks' context for this home and folder. It is closed when the command ends."""
    context = CheckContext(disk.locate_home(), os.getcwd(), _tool_names)
    return click.get_current_context().with_resource(closing(context))


def format_check(code: str, severity: str, detail: str, fix: str = "") -> str:
    """Render one health check's result and fix. Lines wrap only on a terminal, and never inside backticks or a word."""
    width = views.width() if sys.stdout.isatty() else 10_000
    wrapper = textwrap.TextWrapper(width, _INDENT, _INDENT, break_long_words=False, break_on_hyphens=False)

    def wrapped(text: str) -> str:
        parts = display.line(text).split("`")
        joined = "`".join(part.replace(" ", "\0") if n % 2 else part for n, part in enumerate(parts))
        return wrapper.fill(joined).replace("\0", " ")

    label = f"{click.style(f'{severity:<7}', fg=_COLOURS[severity])} {code:<13}"
    return output.lines(label + wrapped(detail).lstrip(), output.bold(wrapped(fix)) if fix else "")


@click.command(cls=output.JsonCommand)
@click.argument("check", required=False, type=click.Choice([check.code for check in checks.CHECKS]), metavar="[CHECK]")
@click.option("--repair", is_flag=True, help="Mend what can be mended. A damaged store is set aside and rebuilt.")
def doctor_command(check: str | None, repair: bool) -> None:
    """Check the store and what surrounds it, and repair it."""
    with output.progress() as progress:
        report = checks.run(check_context(), checks.select(check or ""), progress, repair=repair)
    results = "\n".join(format_check(*each) for each in report.checks)
    repairs = "\n".join(format_check(code, "mended", detail) for code, detail in report.repairs)
    output.answer(report, output.paragraphs(results, repairs or ("Nothing was repaired." if repair else "")))
    click.get_current_context().exit(0 if report.healthy else 1)
