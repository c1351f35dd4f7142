"""`eunoe check`: check memories or Markdown files against the code."""

from collections import Counter

import click

from eunoe.anchors.statuses import BY_SEVERITY, DRIFTED
from eunoe.api import check
from eunoe.cli.common import options, output, views
from eunoe.text import display

_MAX_ANCHORS = 6  # shown for one memory
_ADVICE = "\nCorrect one with `eunoe edit ID`, or confirm it with `eunoe review ID`."


@click.command(cls=output.JsonCommand)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--strict", is_flag=True, help="Exit 1 if anything has changed or is gone.")
@click.option("--since", metavar="REV", help="Only the memories that the change since a revision touches.")
@click.option("--all", "everything", is_flag=True, help="List what is fresh too.")
@options.in_project
def check_command(files: tuple[str, ...], strict: bool, since: str | None, everything: bool) -> None:
    """Check memories, or the claims in Markdown files, against the code."""
    if files and since is not None:
        raise click.UsageError("--since is for memories. Leave it out, or the files.")
    states = _check_files(files, everything) if files else _check_memories(since, everything or since is not None)
    if strict and any(state in DRIFTED for state in states):
        raise click.exceptions.Exit(1)


def _check_memories(since: str | None, everything: bool) -> list[str]:
    """Check the memories against the code, print the report, and return each memory's state."""
    with output.progress() as progress:
        found = check.check(options.here(), since, progress)
    states: list[str] = [each.memory.state for each in found]

    def text() -> str:
        worst_last = sorted(found, key=lambda each: BY_SEVERITY.index(each.memory.state))  # nearest to the prompt
        touched = "" if since is None else f" that the change since {display.line(since)} touches"
        totals = _format_totals(f"{display.count(len(found), 'memory')}{touched}", states)
        advice = _ADVICE if any(each in DRIFTED for each in states) else ""
        return output.paragraphs(*(_format_memory(each, everything) for each in worst_last), totals + advice)

    listed = [output.pick(memory, "id", "source_id", "title", "state") | {"anchors": cited} for memory, cited in found]
    output.answer({"memories": listed, "counts": Counter(states)}, text)
    return states


def _format_memory(checked: check.Checked, everything: bool) -> str:
    memory, anchors = checked
    listed = [each for each in anchors if each.state != "fresh" or everything]
    listed.sort(key=lambda each: -BY_SEVERITY.index(each.state))
    lines = [views.heading(memory._replace(drift=())), *map(views.anchor_status, listed[:_MAX_ANCHORS])]
    if more := len(listed[_MAX_ANCHORS:]):
        lines.append(output.dim(f"    and {more} more: `eunoe show {memory.id}`"))
    return "\n".join(lines) if listed else ""


def _check_files(files: tuple[str, ...], everything: bool) -> list[str]:
    """Check the Markdown files' claims against the code, print the report, and return each claim's state."""
    with output.progress() as progress:
        claims = [(file, claim) for file in files for claim in check.check_file(file, progress)]
    states: list[str] = [claim.state for _, claim in claims]
    lines = []
    for file, (line, cites, state, _, evidence) in claims:
        if state != "fresh" or everything:
            place = output.bold(f"{display.line(file)}:{line}:")
            lines.append(f"{place} {views.state(state)} {display.line(evidence or cites)}")
    listed = [{"file": file} | claim._asdict() for file, claim in claims]
    summary = _format_totals(f"{display.count(len(claims), 'claim')} about the code", states)
    output.answer({"claims": listed, "counts": Counter(states)}, "\n".join([*lines, summary]))
    return states


def _format_totals(what: str, states: list[str]) -> str:
    counts = Counter(states)
    listed = ", ".join(f"{counts[state]:,} {state}" for state in reversed(BY_SEVERITY) if counts[state])
    return f"{what}: {listed}." if listed else f"{what}."
