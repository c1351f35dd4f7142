"""`eunoe status`: a short summary of the store and of the quick health checks."""

import click

from eunoe.cli.common import output
from eunoe.cli.doctor import check_context, format_check
from eunoe.doctor import table
from eunoe.system import clock
from eunoe.text import display


@click.command()
@output.json_option
def status_command() -> None:
    """Show at a glance whether Eunoe is working."""
    seen = table.quick_status(check_context())
    facts = [("Home", seen.home)]
    if seen.memories is not None:
        facts.append(("Memories", f"{seen.project_memories:,} in {seen.project}, {seen.memories:,} in all"))
    for code, label in (("saves", "Saves"), ("model", "Search"), ("hosts", "Agents")):
        details = [each.detail for each in seen.checks if (each.code, each.severity) == (code, "ok")]
        facts += [("" if n else label, detail) for n, detail in enumerate(details)]
    facts.append(("Backup", clock.ago(seen.last_backup_at) if seen.last_backup_at else "none yet"))
    lines = [f"{output.dim(f'{label:<9}')} {display.line(text)}" for label, text in facts]
    findings = [format_check(*each) for each in seen.checks if each.severity in ("warning", "error")]
    ending = findings or [click.style("Working.", fg="green") + " `eunoe doctor` checks more deeply."]
    output.answer(seen, "\n".join([*lines, "", *ending]))
    click.get_current_context().exit(0 if seen.healthy else 1)
