"""`eunoe conflicts`: list, find and judge pairs of memories."""

import click

from eunoe.api import curate
from eunoe.cli.common import options, output, views
from eunoe.memories import pairs, read, verdicts
from eunoe.text import display


@click.group(cls=output.JsonGroup)
def conflicts_command() -> None:
    """Pairs of memories that may restate or contradict each other."""


@conflicts_command.command("list")
@click.option("--verdict", type=click.Choice([pairs.PENDING, *pairs.VERDICTS, "any"]), default=pairs.PENDING)
@options.limit(20)
@options.everywhere
def list_pairs(verdict: str, limit: int) -> None:
    """List the pairs that wait for a verdict."""
    here, only = options.here(), options.only()
    found = pairs.recent(here, None if verdict == "any" else verdict, limit, only)
    counts = pairs.counts(here, only)
    omitted = counts.get(verdict, sum(counts.values())) - len(found)
    lines = [*map(views.pair, found), *views.omitted_note(omitted)]
    output.answer({"pairs": found, "omitted": omitted}, "\n".join(lines) or "No such pairs.")


@conflicts_command.command()
@click.argument("pair", type=options.NUMBER)
@options.in_project
def show(pair: int) -> None:
    """Show both memories of a pair."""
    here = options.here()
    found = pairs.get(here, pair)
    memories = read.get_many(here.db, [found.from_id, found.to_id])
    grounds = output.dotted(found.verdict, found.judged_by, found.reason, found.evidence)
    parts = [f"{views.heading(memory)}\n{display.lines(memory.content)}" for memory in memories]
    text = "\n\n".join([f"{output.bold(f'Pair {pair}')}  {grounds}", *parts])
    output.answer(found._asdict() | {"memories": [views.memory_json(memory) for memory in memories]}, text)


@conflicts_command.command()
@options.apply
@options.filtered
def scan(apply: bool) -> None:
    """Look for close memories that were never paired, as after an import."""
    with output.progress() as progress:
        found = curate.scan_for_pairs(options.here(), progress, options.only(), apply=apply)
    rows = [(f"#{a} {display.line(newer, 48)}", f"#{b} {display.line(older, 48)}") for a, newer, b, older in found[:50]]
    ending = "They now wait in `eunoe conflicts list`." if apply else output.PREVIEW
    text = f"{output.table(('Newer', 'Older'), rows)}\n{display.count(len(found), 'pair')} in all. {ending}"
    output.answer({"applied": apply, "pairs": found}, text if found else "No new pairs.")


@conflicts_command.command()
@click.argument("pair", type=options.NUMBER)
@click.argument("verdict", type=click.Choice(pairs.VERDICTS))
@click.option("--winner", type=options.NUMBER, help="With supersedes: the memory that holds.")
@click.option("--reason")
@options.in_project
def judge(pair: int, verdict: str, winner: int | None, reason: str | None) -> None:
    """Give a verdict on a pair."""
    found = curate.judge(options.here(), pair, verdict, winner, verdicts.Grounds(reason))
    output.answer(found, views.pair(found))


@conflicts_command.command()
@click.argument("a", type=options.NUMBER)
@click.argument("verdict", type=click.Choice(pairs.VERDICTS))
@click.argument("b", type=options.NUMBER)
@click.option("--reason")
@options.in_project
def relate(a: int, verdict: str, b: int, reason: str | None) -> None:
    """Give a verdict on any two memories, as in `relate 12 supersedes 7`."""
    found = curate.relate(options.here(), a, b, verdict, verdicts.Grounds(reason))
    output.answer(found, views.pair(found))


@conflicts_command.command()
@options.everywhere
def stats() -> None:
    """Count the pairs by verdict."""
    counts = pairs.counts(options.here(), options.only())
    output.answer(counts, "\n".join(f"{count:>6,}  {verdict}" for verdict, count in counts.items()))
