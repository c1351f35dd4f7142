"""`eunoe status`: a short summary of the store and of the quick health checks."""

import click

from eunoe.cli.common import output
from eunoe.cli.doctor import check_context, format_check
from eunoe.doctor import checks
from eunoe.system import clock
from eunoe.text import display


@click.command(cls=output.JsonCommand)
def status_command() -> None:
    """Show at a glance whether Eunoe is working."""
    found = checks.quick_status(check_context())
    facts = [("Home", found.home)]
    if found.memories is not None:
        facts.append(("Memories", f"{found.project_memories:,} in {found.project}, {found.memories:,} in all"))
    for code, label in (("saves", "Saves"), ("model", "Search"), ("hosts", "Agents")):
        details = [each.detail for each in found.checks if (each.code, each.severity) == (code, "ok")]
        facts += [("" if n else label, detail) for n, detail in enumerate(details)]
    facts.append(("Backup", clock.ago(found.last_backup_at) if found.last_backup_at else "none yet"))
    lines = [f"{output.dim(f'{label:<9}')} {display.line(text)}" for label, text in facts]
    findings = [format_check(*each) for each in found.checks if each.severity in ("warning", "error")]
    ending = findings or [click.style("Working.", fg="green") + " `eunoe doctor` checks more deeply."]
    output.answer(found, "\n".join([*lines, "", *ending]))
    click.get_current_context().exit(0 if found.healthy else 1)
