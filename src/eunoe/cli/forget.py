"""`eunoe forget`, and the preview and question that deleting a session or a project shares with it."""

from collections.abc import Sequence
from typing import Any

import click

from eunoe.api import search
from eunoe.api.erasure import erase, forget
from eunoe.api.erasure.forget import ForgetPlan
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.cli.common import erasure_report, options, output, views
from eunoe.cli.common.erasure_report import ErasureReport
from eunoe.errors import EunoeError, Invalid
from eunoe.files import file_paths, file_search
from eunoe.memories import projects, read
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.text import display

_MAX_NEAR_MISSES = 3
_MAX_TO_RESTORE = 20  # numbers in the command that undoes a deletion


def preview_options(command: options.Command) -> options.Command:
    """Add --apply, --yes and --show to a command that previews what it removes."""
    apply = click.option("--apply", is_flag=True, help="Remove what the last preview of this command showed.")
    yes = click.option("--yes", "-y", is_flag=True, help="As --apply, but go ahead even if there was no preview.")
    help = "List this many in the preview."  # not --limit, which would seem to limit what is removed
    show = click.option("--show", type=click.IntRange(1), default=50, metavar="N", help=help)
    return apply(yes(show(command)))


@click.command(cls=options.FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--hard", is_flag=True, help="Erase for good. Deleted memories, old versions and messages match too.")
@click.option("--keep", type=options.NUMBER, multiple=True, help="Spare this memory. May be repeated.")
@preview_options
@options.filtered
def forget_command(query: tuple[str, ...], hard: bool, keep: tuple[int, ...], **how: Any) -> None:
    """Delete the memories that have every word of QUERY, after a preview."""
    text = options.join_query(query)
    here = options.here()
    plan = forget.plan_query(here, text, options.only(), hard=hard)
    preview_then_remove(here, plan, keep=keep, query=text, **how)


def preview_then_remove(
    here: Workspace, plan: ForgetPlan, apply: bool, yes: bool, show: int, keep: Sequence[int] = (), query: str = ""
) -> None:
    """Delete or erase what `plan` names after a preview and a question, and print the result.

    Without a terminal it only saves and prints the preview. `apply` removes what the saved preview showed, and `yes`
    goes ahead even without one. The memories in `keep` are spared.
    """
    from eunoe.sync import erasure_notices

    shown = forget.load_preview(here.home, plan) if apply or yes else None
    if apply and not yes and not shown:
        raise Invalid("Nothing has been previewed. Run this without --apply first, or use --yes to go ahead unseen.")
    shown = forget.without_memories(shown or plan, keep)
    if not (apply or yes):
        found = _find_occurrences(here, shown, query)
        forget.save_preview(here.home, shown)
        data, lines = _preview(here, shown, found, show, query)
        lines += _in_other_projects(here, plan, query)
        if query and not (shown.memories or (found and (found.erased_messages or found.only_in_backups))):
            return output.answer(data, lambda: output.lines(*lines, *_near_misses(here, plan, query)))
        if not options.can_ask():
            return output.answer(data, output.lines(*lines, output.PREVIEW))
        output.answer(data, output.lines(*lines))
        click.confirm("Erase for good?" if plan.hard else "Delete?", abort=True, err=True)
    going = forget.without_edited(here.db, shown)
    spared = [id for id in plan.memories if id not in going.memories and id not in keep]
    data, lines = _remove(here, going, query)
    lines += _in_other_projects(here, plan, query)
    if plan.hard and query and erasure_notices.on_git_remote(here.db):
        lines.append(output.warn("Run this on your other machines too, for the prompts and answers that are theirs."))
    if spared:
        lines.append(output.warn(f"Left alone, as not in the preview or changed since: {erase.format_ids(spared)}."))
    if plan.projects and (spared or not set(plan.sessions) <= set(going.sessions)):
        lines.append(output.warn("The project has been used since the preview, so it is still there. Run this again."))
    return output.answer(data | {"left": spared}, "\n".join(lines))


def _find_occurrences(here: Workspace, plan: ForgetPlan, query: str) -> Occurrences | None:
    with output.progress() as progress:
        return forget.find_occurrences(here, plan, progress, query, options.only()) if plan.hard else None


def _remove(here: Workspace, plan: ForgetPlan, query: str) -> ErasureReport:
    from eunoe.sync import project_file_erasure

    amounts, ids = forget.count_targets(here, plan), list(plan.memories)
    data = {"applied": True, "hard": plan.hard, "ids": ids, "amounts": amounts}
    total, found = _format_counts(here, plan, amounts), _find_occurrences(here, plan, query)
    if not found:
        with output.progress() as progress:
            forget.delete_plan(here, plan, progress)
        lines = [f"Deleted {total}."]
        if len(ids) > _MAX_TO_RESTORE:
            lines.append("`eunoe recent --deleted` lists them, and `eunoe restore ID...` brings them back.")
        elif ids:
            lines.append(f"To undo that: `eunoe restore {' '.join(map(str, ids))}`.")
        return ErasureReport(data, lines)
    staying = erasure_report.remaining(here, found)
    with output.progress() as progress:
        erased, folders = project_file_erasure.erase_with_files(here, plan, found, progress)
    lines = [f"Erased {total}{erasure_report.where(erased)}."]
    if erasure_report.is_only_messages(found):
        lines = ["No memory was erased."]
    lines += [_format_folder(here.home, folder, error) for folder, error in folders.items()]
    more = erasure_report.after(here, found, erased, staying)
    return ErasureReport(data | more.data, lines + more.lines)


def _preview(here: Workspace, plan: ForgetPlan, found: Occurrences | None, show: int, query: str) -> ErasureReport:
    from eunoe.sync import project_file_erasure

    amounts, listed = forget.count_targets(here, plan), read.get_many(here.db, list(plan.memories)[:show])
    data: dict[str, Any] = {"applied": False, "hard": plan.hard, "ids": list(plan.memories), "amounts": amounts}
    data["memories"] = [views.summary_json(memory) for memory in listed]
    lines = [views.heading(memory, project=options.only().all_projects) for memory in listed]
    if more := amounts.memories - len(listed):
        lines.append(output.dim(f"And {more:,} more; --show {amounts.memories} lists them all."))
    if listed or not query:
        lines.append(f"This {'erases' if plan.hard else 'deletes'} {_format_counts(here, plan, amounts)}.")
    else:
        lines.append("No memory has every word of that.")
    folders = project_file_erasure.file_folders(here, plan)
    lines += [f"It erases the memory files in {display.line(each)}." for each in folders]
    if not found:
        return ErasureReport(data, lines)
    if query and (clean := forget.only_in_earlier_versions(here, plan, query)):
        step = "To keep one, give --keep ID, and run `eunoe delete ID --hard --earlier-versions`."
        lines.append(output.warn(f"Only an earlier version of {erase.format_ids(clean)} has the words. {step}"))
    rest = erasure_report.before(here, found, show)
    return ErasureReport(data | rest.data, lines + rest.lines)


def _in_other_projects(here: Workspace, plan: ForgetPlan, query: str) -> list[str]:
    """Return a warning if memories in other projects, or outside the filters, also have the words being erased."""
    if not (plan.hard and query) or options.only() == Only(all_projects=True):
        return []
    others = forget.matches_elsewhere(here, plan, query)
    step = "--all-projects without filters takes them."
    return [output.warn(f"The words are also in {erase.format_ids(others)}. {step}")] if others else []


def _near_misses(here: Workspace, plan: ForgetPlan, query: str) -> list[str]:
    """Return lines that list the memories close to a query but not in the plan, and the memory files that match."""
    found = search.search(here, query, _MAX_NEAR_MISSES, options.only())
    close = [views.heading(hit.memory) for hit in found.hits if hit.memory.id not in plan.memories]
    lines = ["Close, but without every word, so not included:", *close] if close and found.confident else []
    return lines + views.file_hits(file_search.beside_memories(here, query, options.only()))


def _format_folder(home: str, folder: str, error: EunoeError | None) -> str:
    if not error:
        return f"Erased the memory files in {display.line(folder)}, with their history."
    purge = erasure_report.purge_command(folder)
    step = f"Delete {file_paths.on_disk(home, folder)} if it is there, and run `{purge}`."
    return output.warn(f"Its memory files could not be erased. {error} {step}")


def _format_counts(here: Workspace, plan: ForgetPlan, amounts: forget.PlanCounts) -> str:
    memories = display.count(amounts.memories, "memory")
    if amounts.deleted:
        memories += f" ({amounts.deleted:,} already deleted)"
    if plan.projects:
        project = projects.by_uid(here.db, plan.projects[0])  # another process may have erased it meanwhile
        whole = f"the project {project.name if project else '(erased)'}"
    elif plan.sessions:
        whole = f"the session {display.line(plan.sessions[0])}"
    else:
        return memories
    rest = (amounts.sessions, "session"), (amounts.prompts, "prompt"), (amounts.turns, "history turn")
    return f"{whole}: {', '.join([memories, *(display.count(*each) for each in rest if each[0])])}"
