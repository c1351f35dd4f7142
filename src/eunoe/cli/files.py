"""`eunoe files`: list, edit, search and erase memory files."""

import click

from eunoe.cli.common import options, output, views
from eunoe.errors import Invalid
from eunoe.files import editing, file_paths, file_search, git_log, inventory
from eunoe.files.visibility import VisibleFiles
from eunoe.system import clock
from eunoe.text import display

_reason = click.option("--reason", "-m", default="", metavar="TEXT", help="Why, for the history.")


@click.group(cls=output.JsonGroup)
def files_command() -> None:
    """Keep what agents should always know, as Markdown in git."""


def _visible_files(*, by_name: bool = False) -> VisibleFiles:
    """Return the memory files in view: this project's, or all with --all-projects or if the user named one."""
    here = options.here()
    return VisibleFiles(here, everywhere=options.only().all_projects or (by_name and here.origin == "user"))


@files_command.command("list")
@options.everywhere
def list_files() -> None:
    """List the files that an agent sees here. A star marks those in every briefing."""
    visible = _visible_files()
    found, folder = inventory.build(visible), file_paths.folder(visible.home)
    rows = []
    for each in found.files:
        about = ("(read-only) " if each.read_only else "") + display.line(each.description, 70)
        rows.append(("*" if each.pinned else "", each.path, f"{each.characters:,}", about))
    lines = [output.table(("", "File", "Characters", "Description"), rows), ""]
    lines += [output.warn(display.line(f"{each.path}: {why}.")) for each in found.files for why in each.problems]
    lines.append(output.dim(f"system/ takes {found.used:,} of its {found.budget:,} bytes here. Files are in {folder}."))
    empty = "No files here yet. Run /memory-init in an agent, or `eunoe files edit system/me.md`."
    output.answer({"folder": folder} | found._asdict(), "\n".join(lines) if rows else empty)


@files_command.command()
@click.argument("path")
@options.in_project
def show(path: str) -> None:
    """Print a file, as an agent would get it."""
    found = _visible_files(by_name=True).read(path)
    facts = output.pick(found.front, "description", "limit", "read_only")
    output.answer({"path": found.path, **facts, "body": found.body, "text": found.text}, display.lines(found.text))


@files_command.command()
@click.argument("path")
@_reason
@options.in_project
def edit(path: str, reason: str) -> None:
    """Open a file, or a new one, in your editor, and commit it."""

    def editor(place: str) -> None:
        try:
            click.edit(filename=place)
        except click.ClickException as error:
            raise Invalid(f"{error.message}. Set VISUAL or EDITOR to an editor that waits.") from error

    edited = editing.open_in_editor(_visible_files(by_name=True), path, editor, reason)
    lines = [f"Committed {edited.commit[:8]}." if edited.commit else "Nothing changed."]
    output.answer(edited, "\n".join(lines + [output.warn(f"{edited.path}: {why}.") for why in edited.problems]))


@files_command.command("log")
@click.argument("path", required=False)
@options.limit(20)
@options.everywhere
def show_log(path: str | None, limit: int) -> None:
    """List the changes, the newest first, with who made each and why."""
    found = git_log.entries(_visible_files(by_name=bool(path)), limit, path)
    rows = [
        (c.commit[:8], clock.ago(c.created_at), c.author, display.line(c.reason, 60), _abridged(c.paths)) for c in found
    ]
    text = output.table(("Commit", "When", "By", "Reason", "Files"), rows) if rows else "No changes yet."
    output.answer({"commits": found}, text)


def _abridged(names: list[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2:,} more" if len(names) > 2 else "")


@files_command.command()
@click.argument("commit", required=False)
@options.everywhere
def diff(commit: str | None) -> None:
    """Show what a commit changed. With none, the latest."""
    visible = _visible_files(by_name=bool(commit))
    if not (found := [git_log.find(visible, commit)] if commit else git_log.entries(visible, 1)):
        output.answer({"commit": None, "diff": ""}, "No changes yet.")
        return
    entry = found[0]
    text = git_log.diff(visible, entry)
    heading = display.line(f"{entry.commit[:8]} {entry.reason} ({entry.author}, {clock.ago(entry.created_at)})")
    output.answer(entry._asdict() | {"diff": text}, "\n".join([output.bold(heading), *output.diff(text)]))


@files_command.command()
@click.argument("commit")
@_reason
@options.in_project
def revert(commit: str, reason: str) -> None:
    """Undo one commit, and keep what came after it."""
    done = editing.revert(options.here(), commit, reason)
    output.answer(done, f"Reverted in {_abridged(done.paths)}. Committed {done.commit[:8]}.")


@files_command.command()
@click.argument("path")
@_reason
@options.in_project
def rm(path: str, reason: str) -> None:
    """Delete a file or a folder. The history keeps it."""
    from eunoe.cli.common.erasure_report import purge_command

    done = editing.remove(options.here(), path, reason)
    steps = f"`{git_log.undo_command(done.commit)}` brings it back, and `{purge_command(path)}` erases it for good."
    output.answer(done, f"Deleted {_abridged(done.paths)}.\n{steps}")


@files_command.command()
@click.argument("path")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing.")
@options.in_project
def purge(path: str, yes: bool) -> None:
    """Erase the earlier versions of a file or a folder, for good. What is there now stays."""
    from eunoe.api.erasure import file_history
    from eunoe.sync import erasure_notices
    from eunoe.sync.engine import file_purge

    def amount(found: file_history.PurgedFiles) -> str:
        return f"{display.count(found.versions, 'earlier version')} of {display.line(_abridged(found.paths), 500)}"

    here = options.here()
    if not yes:
        question = f"Erase {amount(file_history.purge(here, path, apply=False))}, and the reasons given, for good?"
        options.confirm(question, refusal=f"{question} That cannot be undone. Add --yes to go ahead.")
    done = file_purge.purge(here, path)
    lines = [f"Erased {amount(done)}. Later commits have new ids."]
    if done.remaining:
        lines.append(f"The present text stays in {_abridged(done.remaining)}.")
    if done.synced:
        lines.append(output.warn(erasure_notices.GIT_KEEPS.format("them")))
    output.answer(done, "\n".join(lines))


@files_command.command(cls=options.FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@options.limit(10, 100)
@options.everywhere
def search(query: tuple[str, ...], limit: int) -> None:
    """Find files by their words."""
    hits = file_search.search(_visible_files(), " ".join(query), limit)
    output.answer({"results": hits}, "\n\n".join(map(views.file_hit, hits)) or "Nothing found.")


@files_command.command("import")
@click.argument("source", type=click.Path())
@click.option("--into", default="", metavar="FOLDER", help="Such as projects/shop or agents/letta, not the root.")
def import_files(source: str, into: str) -> None:
    """Bring in a Letta Code memory repository, with its history."""
    from eunoe.files import letta_import

    here = options.here()
    with output.progress() as progress:
        done = letta_import.import_repository(here, source, into, progress)
    amounts = f"{display.count(len(done.paths), 'file')} and {display.count(done.commits, 'commit')}"
    lines = [f"Imported {amounts}." if done.commits else "Nothing new to import."]
    if done.redacted:
        lines.append(f"Secrets were redacted in {_abridged(done.redacted)}.")
    notes = [f"Left out {path}: {why}." for path, why in sorted(done.skipped.items())]
    brought = [each for each in inventory.build(VisibleFiles(here, everywhere=True)).files if each.path in done.paths]
    notes += [f"{each.path}: {why}." for each in brought for why in each.problems]
    more = f"And {len(notes) - 20:,} more." if len(notes) > 20 else ""
    output.answer(done, output.lines(*lines, *map(output.warn, notes[:20]), more))
