"""`eunoe forget`, and the preview and question that deleting a session or a project shares with it."""

from collections.abc import Callable
from typing import Any

import click

from eunoe.actions import erase, forget, search
from eunoe.actions.forget import Plan
from eunoe.cli import files, options, output, traces, views, writing
from eunoe.errors import Invalid
from eunoe.files import searching
from eunoe.memories import projects, read
from eunoe.memories.workspace import Workspace
from eunoe.text import display

_NEAREST = 3


def confirmed(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that `preview_then_remove` takes."""
    for option in (
        # Not --limit, which would seem to limit what is removed.
        click.option("--show", type=click.IntRange(1), default=50, metavar="N", help="List this many in the preview."),
        click.option("--yes", "-y", is_flag=True, help="As --apply, but go ahead even if there was no preview."),
        click.option("--apply", is_flag=True, help="Remove what the last preview of this command showed."),
    ):
        command = option(command)
    return command


@click.command(cls=options.TakesText)
@click.argument("query", nargs=-1, required=True)
@click.option("--hard", is_flag=True, help="Erase them for good. Deleted memories and old versions match too.")
@click.option("--keep", type=options.NUMBER, multiple=True, help="Spare this memory. May be repeated.")
@confirmed
@options.filtered
def forget_command(query: tuple[str, ...], hard: bool, keep: tuple[int, ...], **how: Any) -> None:
    """Delete the memories that have every word of QUERY, after a preview."""
    text = options.query(query)
    here, only = options.here(), options.only()
    plan = forget.matching(here, text, only, hard=hard)

    def nearest() -> list[str]:
        found = search.search(here, text, _NEAREST, only)
        close = [views.heading(hit.memory) for hit in found.hits if hit.memory.id not in plan.memories]
        lines = ["Close, but without every word, so not included:", *close] if close and found.confident else []
        return lines + files.beside(searching.beside_memories(here, text, only))

    preview_then_remove(here, plan, "", keep=keep, nearest=nearest, **how)


def preview_then_remove(
    here: Workspace,
    plan: Plan,
    whole: str,
    *,
    apply: bool,
    yes: bool,
    show: int,
    keep: tuple[int, ...] = (),
    nearest: Callable[[], list[str]] = list,
) -> None:
    """`whole` names the session or the project. On a terminal the preview ends in a question."""
    shown = forget.previewed(here.home, plan) if apply or yes else None
    if apply and not yes and not shown:
        raise Invalid("Nothing has been previewed. Run this without --apply first, or use --yes to go ahead unseen.")
    shown = forget.sparing(shown or plan, keep)
    if not (apply or yes):
        is_empty, asks = not (shown.memories or whole), options.can_ask()
        forget.note_preview(here.home, shown)
        data, lines = _preview(here, shown, whole, show)
        ending = [] if is_empty or asks else [output.PREVIEW]
        output.answer(data, lambda: "\n".join([*lines, *(nearest() if is_empty else []), *ending]))
        if is_empty or not asks:
            return
        click.confirm("Erase for good?" if plan.hard else "Delete?", abort=True, err=True)
    going = forget.unchanged(here.db, shown)
    amounts, spared = (
        forget.amounts(here, going),
        [id for id in plan.memories if id not in going.memories and id not in keep],
    )
    folders = traces.folders_of(here, going.projects)
    in_files = traces.watch(here, forget.doomed(here.db, going).memories) if plan.hard else None
    with output.progress() as progress:
        erased = forget.carry_out(here, going, progress)
    lines = [f"{'Erased' if erased else 'Deleted'} {_total(amounts, whole)}."]
    if not any(projects.with_uid(here.db, uid) for uid in going.projects):
        lines += [traces.delete_folder(here, folder) for folder in folders]
    told = in_files() if in_files else traces.Told({}, [])
    if erased:
        lines += [*writing.after_erasure(erased), *told.lines]
    elif going.memories:
        few = f"To undo that: `eunoe restore {' '.join(map(str, list(going.memories)[:20]))}`."
        many = "`eunoe recent --deleted` lists them, and `eunoe restore ID...` brings them back."
        lines.append(many if len(going.memories) > 20 else few)
    if spared:
        lines.append(output.warn(f"Left alone, as not in the preview or changed since: {erase.numbers(spared)}."))
    if plan.projects and (spared or not set(plan.sessions) <= set(going.sessions)):
        lines.append(output.warn("The project has been used since the preview, so it is still there. Run this again."))
    facts = {"applied": True, "hard": plan.hard, "ids": list(going.memories), "amounts": amounts, "left": spared}
    output.answer(facts | told.data | (erased._asdict() if erased else {}), "\n".join(lines))


def _preview(here: Workspace, plan: Plan, whole: str, show: int) -> tuple[dict[str, Any], list[str]]:
    amounts, listed = forget.amounts(here, plan), read.many(here.db, list(plan.memories)[:show])
    data = {"applied": False, "hard": plan.hard, "ids": list(plan.memories), "amounts": amounts}
    data["memories"] = [views.data(memory, content=False) for memory in listed]
    if not (listed or whole):
        return data, ["No memory has every word of that."]
    lines = [views.heading(memory, project=options.only().all_projects) for memory in listed]
    if more := amounts.memories - len(listed):
        lines.append(output.dim(f"And {more:,} more; --show {amounts.memories} lists them all."))
    lines.append(f"This {'erases' if plan.hard else 'deletes'} {_total(amounts, whole)}.")
    lines += [
        f"It deletes the memory files in {display.line(each)}." for each in traces.folders_of(here, plan.projects)
    ]
    if plan.hard:
        lines += writing.reach_of_erasure(here.home)
        lines += writing.before_erasure(erase.uncleanable(here.db, forget.doomed(here.db, plan)))
    return data, lines


def _total(amounts: forget.Amounts, whole: str) -> str:
    memories = display.count(amounts.memories, "memory") + f" ({amounts.deleted:,} already deleted)" * bool(
        amounts.deleted
    )
    if not whole:
        return memories
    rest = (amounts.sessions, "session"), (amounts.prompts, "prompt"), (amounts.turns, "history turn")
    return f"{whole}: {', '.join([memories, *(display.count(*each) for each in rest if each[0])])}"
