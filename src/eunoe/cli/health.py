"""`eunoe doctor` and `eunoe status`."""

import os
import sys
import textwrap

import click

from eunoe import clock, home
from eunoe.cli import output, views
from eunoe.doctor import glance, table
from eunoe.doctor.findings import Patient
from eunoe.doctor.table import Result
from eunoe.text import display

_COLOURS = {"ok": "green", "skipped": None, "warning": "yellow", "error": "red", "mended": "green"}
_INDENT = " " * 21


def _tool_names(spec: str) -> list[str]:
    from eunoe.tools import calling  # slow to load, and needed only where a host is connected

    return calling.tool_names(spec)


def _patient() -> Patient:
    patient = Patient(home.locate(), os.getcwd(), _tool_names)
    click.get_current_context().call_on_close(patient.close)
    return patient


def _row(code: str, severity: str, detail: str, fix: str = "") -> str:
    """Wrapped only for a terminal, and never inside a command or a path."""
    width = views.width() if sys.stdout.isatty() else 10_000
    wrapper = textwrap.TextWrapper(width, _INDENT, _INDENT, break_long_words=False, break_on_hyphens=False)

    def wrapped(text: str) -> str:
        parts = display.line(text).split("`")
        joined = "`".join(part.replace(" ", "\0") if n % 2 else part for n, part in enumerate(parts))
        return wrapper.fill(joined).replace("\0", " ")

    label = f"{click.style(f'{severity:<7}', fg=_COLOURS[severity])} {code:<13}"
    return "\n".join([label + wrapped(detail).lstrip(), *[output.bold(wrapped(fix))] * bool(fix)])


def _needs_attention(result: Result) -> bool:
    return result.severity in ("warning", "error")


@click.command()
@click.argument("check", required=False, type=click.Choice([check.code for check in table.CHECKS]), metavar="[CHECK]")
@click.option("--repair", is_flag=True, help="Mend what can be mended. A damaged store is set aside and rebuilt.")
@output.json_option
def doctor_command(check: str | None, repair: bool) -> None:
    """Check the store and what surrounds it, and repair it."""
    with output.progress() as progress:
        report = table.run(_patient(), table.named(check or ""), progress, repair=repair)
    mended = "\n".join(_row(code, "mended", detail) for code, detail in report.repairs)
    parts = ["\n".join(_row(*each) for each in report.checks), mended or "Nothing was repaired." * repair]
    output.answer(report, "\n\n".join(filter(None, parts)))
    click.get_current_context().exit(0 if report.healthy else 1)


@click.command()
@output.json_option
def status_command() -> None:
    """Show at a glance whether Eunoe is working."""
    seen = glance.take(_patient())
    facts = [("Home", seen.home)]
    if seen.memories is not None:
        facts.append(("Memories", f"{seen.project_memories:,} in {seen.project}, {seen.memories:,} in all"))
    for code, label in (("saves", "Saves"), ("model", "Search"), ("hosts", "Agents")):
        details = [each.detail for each in seen.checks if (each.code, each.severity) == (code, "ok")]
        facts += [(label * (not n), detail) for n, detail in enumerate(details)]
    facts.append(("Backup", clock.ago(seen.last_backup_at) if seen.last_backup_at else "none yet"))
    lines = [f"{output.dim(f'{label:<9}')} {display.line(text)}" for label, text in facts]
    findings = [_row(*each) for each in filter(_needs_attention, seen.checks)]
    ending = findings or [click.style("Working.", fg="green") + " `eunoe doctor` checks more deeply."]
    output.answer(seen, "\n".join([*lines, "", *ending]))
    click.get_current_context().exit(0 if seen.healthy else 1)
