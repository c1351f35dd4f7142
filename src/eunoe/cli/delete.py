"""`eunoe delete` and `eunoe restore`: delete or erase one memory, and bring deleted ones back."""

import click

from eunoe.api import curate
from eunoe.api.erasure import erase
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.cli.common import erasure_report, options, output, views
from eunoe.memories import read
from eunoe.memories.workspace import Workspace
from eunoe.text import display

_NEEDS_YES = "Erasing cannot be undone. Add --dry-run to see all that would go, or --yes to go ahead."


@click.command(cls=output.JsonCommand)
@click.option("--hard", is_flag=True, help="Erase it, with every version, for good.")
@click.option("--earlier-versions", is_flag=True, help="With --hard: keep the memory, and erase what was edited out.")
@click.option("--dry-run", is_flag=True, help="With --hard: only show what would go and what would stay.")
@click.option("--show", type=click.IntRange(1), default=50, metavar="N", help="List this many messages that go too.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing.")
@options.one_memory
def delete_command(id: int, hard: bool, earlier_versions: bool, dry_run: bool, show: int, yes: bool) -> None:
    """Delete a memory. It can be restored, unless --hard is given."""
    if not hard and (earlier_versions or dry_run):
        raise click.UsageError("--earlier-versions and --dry-run go with --hard.")
    here = options.here()
    if hard:
        _erase(here, id, show, only_edited_out=earlier_versions, dry_run=dry_run, yes=yes)
    else:
        views.answer_memory(curate.delete(here, id), "Deleted", f"`eunoe restore {id}` brings it back.")


def _erase(here: Workspace, id: int, show: int, *, only_edited_out: bool, dry_run: bool, yes: bool) -> None:
    def find() -> Occurrences:
        with output.progress() as progress:
            return erase.find_occurrences(here, id, progress, only_edited_out=only_edited_out)

    found, what, facts = find(), f"#{id}", {"id": id}
    question = "Erase it, with its versions, for good?"
    if only_edited_out and not found.own_cuts:
        output.answer(facts | {"applied": False, "versions": 0}, f"No earlier version of #{id} has any other text.")
        return
    if only_edited_out:
        what = f"what was edited out of {display.count(len(found.own_cuts), 'earlier version')} of #{id}"
        question, facts["versions"] = f"Erase {what}, for good?", len(found.own_cuts)
    if dry_run or not yes:
        data, lines = erasure_report.before(here, found, show)
        lines = [views.heading(read.get(here, id)), *lines]
        if dry_run:
            lines.append(f"This would erase {what}. Nothing was changed.")
            output.answer(facts | {"applied": False} | data, "\n".join(lines))
            return
        options.confirm("\n".join([*lines, question]), refusal=_NEEDS_YES)
        found = find()  # agents may have quoted it while the question was open
    staying = erasure_report.remaining(here, found)
    with output.progress() as progress:
        erased = erase.erase_occurrences(here, found, progress)
    data, lines = erasure_report.after(here, found, erased, staying)
    output.answer(facts | data, "\n".join([f"Erased {what}{erasure_report.where(erased)}.", *lines]))


@click.command(cls=output.JsonCommand)
@click.argument("ids", metavar="ID...", type=options.NUMBER, nargs=-1, required=True)
@options.in_project
def restore_command(ids: tuple[int, ...]) -> None:
    """Bring back deleted memories. `eunoe recent --deleted` lists them."""
    memories = curate.restore_all(options.here(), ids)
    listed = [views.summary_json(memory) for memory in memories]
    text = "\n".join(f"Restored {views.heading(memory)}" for memory in memories)
    output.answer({"memories": listed} if ids[1:] else listed[0], text)
