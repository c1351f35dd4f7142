"""`eunoe forget`, and the preview and question that deleting a session or a project shares with it."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from eunoe.api import search
from eunoe.api.erasure import erase, forget
from eunoe.api.erasure.forget import ForgetPlan
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.cli.common import erasure_report, options, output, views
from eunoe.errors import EunoeError, Invalid
from eunoe.files import editing, file_paths, file_search, visibility
from eunoe.memories import projects, read
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.sync import remote_copies
from eunoe.text import display

_NEAREST = 3
_MAX_TO_RESTORE = 20  # numbers in the command that undoes a deletion


def preview_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that `preview_then_remove` takes."""
    for option in (
        # Not --limit, which would seem to limit what is removed.
        click.option("--show", type=click.IntRange(1), default=50, metavar="N", help="List this many in the preview."),
        click.option("--yes", "-y", is_flag=True, help="As --apply, but go ahead even if there was no preview."),
        click.option("--apply", is_flag=True, help="Remove what the last preview of this command showed."),
    ):
        command = option(command)
    return command


@click.command(cls=options.FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--hard", is_flag=True, help="Erase for good. Deleted memories, old versions and messages match too.")
@click.option("--keep", type=options.NUMBER, multiple=True, help="Spare this memory. May be repeated.")
@preview_options
@options.filtered
def forget_command(query: tuple[str, ...], hard: bool, keep: tuple[int, ...], **how: Any) -> None:
    """Delete the memories that have every word of QUERY, after a preview."""
    text = options.join_query(query)
    here, only = options.here(), options.only()
    plan = forget.plan_query(here, text, only, hard=hard)

    def nearest() -> list[str]:
        found = search.search(here, text, _NEAREST, only)
        close = [views.heading(hit.memory) for hit in found.hits if hit.memory.id not in plan.memories]
        lines = ["Close, but without every word, so not included:", *close] if close and found.confident else []
        return lines + views.file_hits(file_search.beside_memories(here, text, only))

    preview_then_remove(here, plan, "", keep=keep, nearest=nearest, query=text, **how)


def preview_then_remove(
    here: Workspace,
    plan: ForgetPlan,
    whole: str,
    *,
    apply: bool,
    yes: bool,
    show: int,
    keep: tuple[int, ...] = (),
    nearest: Callable[[], list[str]] = list,
    query: str = "",
) -> None:
    """Preview a plan, or carry out the one that was previewed. On a terminal the preview ends in a question.

    `whole` names the session or the project that it is for, and `query` the words.
    """
    shown = forget.load_preview(here.home, plan) if apply or yes else None
    if apply and not yes and not shown:
        raise Invalid("Nothing has been previewed. Run this without --apply first, or use --yes to go ahead unseen.")
    shown = forget.without_memories(shown or plan, keep)
    if not (apply or yes):
        found = _survey(here, shown, query)
        is_empty = not (shown.memories or whole or (found and (found.erased_messages or found.only_in_backups)))
        asks = options.can_ask()
        forget.save_preview(here.home, shown)
        data, lines = _preview(here, shown, found, whole, show, query)
        lines += _in_other_projects(here, plan, query)
        ending = [] if is_empty or asks else [output.PREVIEW]
        output.answer(data, lambda: "\n".join([*lines, *(nearest() if is_empty else []), *ending]))
        if is_empty or not asks:
            return
        click.confirm("Erase for good?" if plan.hard else "Delete?", abort=True, err=True)
    going = forget.without_edited(here.db, shown)
    spared = [id for id in plan.memories if id not in going.memories and id not in keep]
    data, lines = _remove(here, going, whole, query)
    lines += _in_other_projects(here, plan, query)
    if plan.hard and query and remote_copies.on_git_remote(here.db):
        lines.append(output.warn("Run this on your other machines too, for the prompts and answers that are theirs."))
    if spared:
        lines.append(output.warn(f"Left alone, as not in the preview or changed since: {erase.format_ids(spared)}."))
    if plan.projects and (spared or not set(plan.sessions) <= set(going.sessions)):
        lines.append(output.warn("The project has been used since the preview, so it is still there. Run this again."))
    output.answer(data | {"left": spared}, "\n".join(lines))


def _survey(here: Workspace, plan: ForgetPlan, query: str) -> Occurrences | None:
    with output.progress() as progress:
        return forget.find_occurrences(here, plan, progress, query, options.only()) if plan.hard else None


def _remove(here: Workspace, plan: ForgetPlan, whole: str, query: str) -> erasure_report.Report:
    amounts, ids = forget.count_targets(here, plan), list(plan.memories)
    data = {"applied": True, "hard": plan.hard, "ids": ids, "amounts": amounts}
    found = _survey(here, plan, query)
    if not found:
        with output.progress() as progress:
            forget.delete_plan(here, plan, progress)
        lines = [f"Deleted {_total(amounts, whole)}."]
        if len(ids) > _MAX_TO_RESTORE:
            lines.append("`eunoe recent --deleted` lists them, and `eunoe restore ID...` brings them back.")
        elif ids:
            lines.append(f"To undo that: `eunoe restore {' '.join(map(str, ids))}`.")
        return erasure_report.Report(data, lines)
    folders, staying = _folders_of(here, plan.projects), erasure_report.remaining(here, found)
    with output.progress() as progress:
        erased = forget.erase_plan(here, plan, found, progress)
    lines = [f"Erased {_total(amounts, whole)}{erasure_report.where(erased)}."]
    if erasure_report.is_only_messages(found):
        lines = ["No memory was erased."]
    if not any(projects.by_uid(here.db, uid) for uid in plan.projects):
        lines += [_erase_folder(here, folder) for folder in folders]
    more = erasure_report.after(here, found, erased, staying)
    lines += more.lines
    return erasure_report.Report(data | more.data, lines)


def _preview(
    here: Workspace, plan: ForgetPlan, found: Occurrences | None, whole: str, show: int, query: str
) -> erasure_report.Report:
    amounts, listed = forget.count_targets(here, plan), read.get_many(here.db, list(plan.memories)[:show])
    data: dict[str, Any] = {"applied": False, "hard": plan.hard, "ids": list(plan.memories), "amounts": amounts}
    data["memories"] = [views.summary_json(memory) for memory in listed]
    lines = [views.heading(memory, project=options.only().all_projects) for memory in listed]
    if more := amounts.memories - len(listed):
        lines.append(output.dim(f"And {more:,} more; --show {amounts.memories} lists them all."))
    if listed or whole:
        lines.append(f"This {'erases' if plan.hard else 'deletes'} {_total(amounts, whole)}.")
    else:
        lines.append("No memory has every word of that.")
    lines += [f"It erases the memory files in {display.line(each)}." for each in _folders_of(here, plan.projects)]
    if not found:
        return erasure_report.Report(data, lines)
    if query and (clean := forget.only_in_earlier_versions(here, plan, query)):
        step = "To keep one, give --keep ID, and run `eunoe delete ID --hard --earlier-versions`."
        lines.append(output.warn(f"Only an earlier version of {erase.format_ids(clean)} has the words. {step}"))
    rest = erasure_report.before(here, found, show)
    return erasure_report.Report(data | rest.data, lines + rest.lines)


def _in_other_projects(here: Workspace, plan: ForgetPlan, query: str) -> list[str]:
    """Name the memories that have the words and were not asked for."""
    if not (plan.hard and query) or options.only() == Only(all_projects=True):
        return []
    others = forget.matches_elsewhere(here, plan, query)
    step = "--all-projects without filters takes them."
    return [output.warn(f"The words are also in {erase.format_ids(others)}. {step}")] if others else []


def _folders_of(here: Workspace, project_uids: Sequence[str]) -> list[str]:
    """Return the folders of memory files under these projects' names, present and past."""
    found = set()
    for path in file_paths.walk(here.home, lambda area: area.kind == file_paths.PROJECTS) if project_uids else ():
        if (project := visibility.project_of(here.db, path)) and project.uid in project_uids:
            found.add("/".join([*path.split("/")[:2], ""]))
    return sorted(found)


def _erase_folder(here: Workspace, folder: str) -> str:
    """Erase the memory files of a project that is gone, or the next project of its name would inherit them."""
    from eunoe.sync.engine import file_purge

    try:
        editing.remove(here, folder, "Delete the project")
        file_purge.purge(here, folder)
    except EunoeError as error:
        purge = erasure_report.purge_command(folder)
        step = f"Delete {file_paths.on_disk(here.home, folder)} if it is there, and run `{purge}`."
        return output.warn(f"Its memory files could not be erased. {error} {step}")
    return f"Erased the memory files in {display.line(folder)}, with their history."


def _total(amounts: forget.PlanCounts, whole: str) -> str:
    memories = display.count(amounts.memories, "memory")
    if amounts.deleted:
        memories += f" ({amounts.deleted:,} already deleted)"
    if not whole:
        return memories
    rest = (amounts.sessions, "session"), (amounts.prompts, "prompt"), (amounts.turns, "history turn")
    return f"{whole}: {', '.join([memories, *(display.count(*each) for each in rest if each[0])])}"
