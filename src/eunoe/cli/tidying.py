"""Commands that keep the store good: reviews, consolidation and verdicts."""

import click

from eunoe import clock
from eunoe.actions import check, curate, save
from eunoe.cli import options, output, views
from eunoe.cli.writing import answer_saved
from eunoe.memories import read, relations, verdicts, write
from eunoe.text import display


@click.command()
@click.argument("id", type=options.NUMBER, required=False)
@options.limit(20)
@options.everywhere
def review_command(id: int | None, limit: int) -> None:
    """List memories that have drifted or are due for review, or mark ID as still true."""
    here, only = options.here(), options.only()
    if id is None:
        views.answer_page(
            check.to_review(here, limit, only),
            "Nothing has drifted from the code, or is due for review.",
            project=only.all_projects,
        )
        return
    memory = curate.mark_reviewed(here, id)
    due = f"It is next due on {clock.iso(memory.review_at)[:10]}." if memory.review_at else "Its type is never due."
    output.answer(views.data(memory, content=False), f"Reviewed {views.heading(memory)}\n{due}")


@click.command()
@click.argument("ids", type=options.NUMBER, nargs=-1, required=True)
@click.option("--title", required=True)
@click.option("--content", required=True, help="The text, or - for standard input.")
@options.labels
@options.apply
@options.common
def consolidate_command(
    ids: tuple[int, ...], title: str, content: str, type: str | None, scope: str | None, topic: str | None, apply: bool
) -> None:
    """Replace several memories with one."""
    here, content = options.here(), options.text(content)
    if apply:
        answer_saved(save.consolidate(here, ids, title, content, type=type, scope=scope, topic_key=topic))
        return
    draft, sources = write.draft(title, content, type, scope, topic), save.consolidation_sources(here, ids)
    lines = [f'"{display.line(draft.title)}" would replace:', *map(views.heading, sources), output.PREVIEW]
    listed = [views.data(source, content=False) for source in sources]
    output.answer({"applied": False, "title": draft.title, "sources": listed}, "\n".join(lines))


@click.group()
def conflicts_command() -> None:
    """Pairs of memories that may restate or contradict each other."""


@conflicts_command.command("list")
@click.option(
    "--verdict", type=click.Choice([relations.PENDING, *relations.VERDICTS, "any"]), default=relations.PENDING
)
@options.limit(20)
@options.everywhere
def list_pairs(verdict: str, limit: int) -> None:
    """List the pairs that wait for a verdict."""
    here, only = options.here(), options.only()
    pairs = relations.listing(here, None if verdict == "any" else verdict, limit, only)
    counts = relations.counts(here, only)
    omitted = counts.get(verdict, sum(counts.values())) - len(pairs)
    lines = [*map(views.pair, pairs), *views.more(omitted)]
    output.answer({"pairs": pairs, "omitted": omitted}, "\n".join(lines) or "No such pairs.")


@conflicts_command.command()
@click.argument("pair", type=options.NUMBER)
@options.common
def show(pair: int) -> None:
    """Show both memories of a pair."""
    here = options.here()
    relation = relations.get(here, pair)
    memories = read.many(here.db, [relation.from_id, relation.to_id])
    grounds = " · ".join(filter(None, [relation.verdict, relation.judged_by, relation.reason, relation.evidence]))
    parts = [f"{views.heading(memory)}\n{display.lines(memory.content)}" for memory in memories]
    text = "\n\n".join([f"{output.bold(f'Pair {pair}')}  {display.line(grounds)}", *parts])
    output.answer(relation._asdict() | {"memories": [views.data(memory) for memory in memories]}, text)


@conflicts_command.command()
@options.apply
@options.filtered
def scan(apply: bool) -> None:
    """Look for close memories that were never paired, as after an import."""
    with output.progress() as progress:
        found = curate.scan(options.here(), progress, options.only(), apply=apply)
    rows = [
        (f"#{a} {display.line(first, 48)}", f"#{b} {display.line(second, 48)}") for a, first, b, second in found[:50]
    ]
    ending = "They now wait in `eunoe conflicts list`." if apply else output.PREVIEW
    text = f"{output.table(('Newer', 'Older'), rows)}\n{display.count(len(found), 'pair')} in all. {ending}"
    output.answer({"applied": apply, "pairs": found}, text if found else "No new pairs.")


@conflicts_command.command()
@click.argument("pair", type=options.NUMBER)
@click.argument("verdict", type=click.Choice(relations.VERDICTS))
@click.option("--winner", type=options.NUMBER, help="With supersedes: the memory that holds.")
@click.option("--reason")
@options.common
def judge(pair: int, verdict: str, winner: int | None, reason: str | None) -> None:
    """Give a verdict on a pair."""
    relation = curate.judge(options.here(), pair, verdict, winner, verdicts.Grounds(reason))
    output.answer(relation, views.pair(relation))


@conflicts_command.command()
@click.argument("a", type=options.NUMBER)
@click.argument("verdict", type=click.Choice(relations.VERDICTS))
@click.argument("b", type=options.NUMBER)
@click.option("--reason")
@options.common
def relate(a: int, verdict: str, b: int, reason: str | None) -> None:
    """Give a verdict on any two memories, as in `relate 12 supersedes 7`."""
    relation = curate.relate(options.here(), a, b, verdict, verdicts.Grounds(reason))
    output.answer(relation, views.pair(relation))


@conflicts_command.command()
@options.everywhere
def stats() -> None:
    """Count the pairs by verdict."""
    counts = relations.counts(options.here(), options.only())
    output.answer(counts, "\n".join(f"{count:>6,}  {verdict}" for verdict, count in counts.items()))
