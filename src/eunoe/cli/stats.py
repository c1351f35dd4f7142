"""`eunoe stats`: count what the store holds."""

import click

from eunoe.cli.common import options, output
from eunoe.memories import browse
from eunoe.text import display


@click.command(cls=output.JsonCommand)
def stats_command() -> None:
    """Count what the store holds, in all projects."""
    stats = browse.stats(options.here())
    totals = (stats.projects, "project"), (stats.sessions, "session"), (stats.prompts, "prompt")
    memories = output.bold(display.count(stats.memories, "memory"))
    lines = [f"{memories} ({stats.pinned:,} pinned, {stats.superseded:,} superseded), and {stats.deleted:,} deleted"]
    lines.append(", ".join(display.count(*total) for total in totals))
    lines += [f"{count:>8,}  {type}" for type, count in stats.by_type.items()]
    output.answer(stats, "\n".join(lines))
