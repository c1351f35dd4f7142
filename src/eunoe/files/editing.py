"""Changing memory files. A list of edits is validated as a whole, and becomes one commit or nothing."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

import msgspec

from eunoe.errors import Invalid
from eunoe.files import file_paths, front_matter, git_log, inventory, line_edits, repository
from eunoe.files.document import MemoryFile
from eunoe.files.edit_rules import Changeset
from eunoe.files.file_paths import label
from eunoe.files.limits import BUDGET
from eunoe.files.visibility import VisibleFiles
from eunoe.memories import file_origins
from eunoe.memories.workspace import Workspace
from eunoe.store import announcements
from eunoe.system import disk
from eunoe.text import display, encoding, intake
from eunoe.text.redact import redact

EditCommand = Literal["create", "str_replace", "insert", "delete", "rename", "update_description"]
_BLANK = "---\ndescription: \n---\n"
_COMMANDS = get_args(EditCommand)
_MAX_DESCRIPTION, _MAX_REASON, _MAX_EDITS = 300, 1000, 200


class FileEdit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change to a memory file's body or description. The rest of its front matter is only for the user."""

    command: EditCommand
    path: str
    text: str = ""  # create: the body. str_replace: what takes the place of `old`. insert: the new lines
    old: str = ""  # str_replace: text that is there exactly once
    line: int | None = None  # insert: after this line of the body; 0 is the top, and None the end
    description: str = ""  # create, update_description
    new_path: str = ""  # rename


class Committed(NamedTuple):
    """A commit and the paths that it changed."""

    commit: str
    paths: list[str]

    @property
    def announcement(self) -> str:
        """The notice for the user if the commit changed `system/`, or else ""."""
        pinned = [label(path) for path in self.paths if file_paths.is_pinned(path)]
        names = ", ".join(pinned[:3]) + (f" and {len(pinned) - 3} more" if len(pinned) > 3 else "")
        undo = git_log.undo_command(self.commit)
        return f"changed {names}, which agents are always told. Undo: `{undo}`" if pinned else ""


class Edited(NamedTuple):
    """The result of an edit in the user's editor."""

    path: str
    commit: str | None  # None if nothing changed
    problems: list[str]


def validate(here: Workspace, edits: Sequence[FileEdit], *, agent: str | None = None) -> list[str]:
    """Return the paths that these edits would change, or raise what `apply` would. Nothing is written."""
    return sorted(_with_edits(_changeset(here, agent), edits).finish())


def apply(
    here: Workspace, edits: Sequence[FileEdit], reason: str, *, agent: str | None = None, budget: int = BUDGET
) -> Committed:
    """Make edits to memory files as one commit. If an agent changes `system/`, the user gets a notice."""
    reason = intake.accept(reason, "reason", _MAX_REASON)
    if any(file_paths.area(path).kind == file_paths.PROJECTS for edit in edits for path in (edit.path, edit.new_path)):
        here.ensure_project()  # so that the folder's name stays this project's
    with repository.lock(here.home):
        repository.commit_pending(here.home)
        return _commit(here, _with_edits(_changeset(here, agent, budget), edits), reason)


def remove(here: Workspace, typed: str, reason: str = "") -> Committed:
    """Delete the memory file that was named, or else all those in that folder, as one commit."""
    reason = intake.accept(reason, "reason", _MAX_REASON, required=False) or f"Delete {label(typed)}"
    with repository.lock(here.home):
        repository.commit_pending(here.home)
        changeset = _changeset(here)
        if not (found := file_paths.select(changeset.visible.paths, typed)):
            raise changeset.visible.missing(typed.rstrip("/"))
        for path in found:
            _delete(changeset, changeset.changeable(path))
        return _commit(here, changeset, reason)


def revert(here: Workspace, commit: str, reason: str = "", *, agent: str | None = None) -> Committed:
    """Make a commit that undoes an earlier one to memory files. Raise if the same lines have changed since."""
    with repository.lock(here.home):
        changeset = _changeset(here, agent)
        target = git_log.find(changeset.visible, commit)
        changes = git_log.changes(here.home, target.commit)
        if not {change.path for change in changes} <= set(target.paths):
            raise Invalid(f"{target.commit[:8]} also changed files that are out of reach here. Ask the user to do it.")
        for change in sorted(changes, key=lambda change: change.before is not None):
            _revert_file(changeset, change, target.commit)
        if not changeset.changes:
            raise Invalid(f"There is nothing to revert: the files are as they were before {target.commit[:8]}.")
        reason = intake.accept(reason, "reason", _MAX_REASON, required=False) or f'Revert "{target.reason}"'
        return _commit(here, changeset, f"{reason}\n\nThis reverts commit {target.commit}.")


def open_in_editor(visible: VisibleFiles, typed: str, editor: Callable[[str], None], reason: str = "") -> Edited:
    """Call `editor` on a new or existing memory file, and commit the result. No lock is held while it runs."""
    if visible.here.origin != "user":
        raise Invalid("This opens the user's editor. An agent edits memory files with the tool mem_file.")
    reason = intake.accept(reason, "reason", intake.MAX_REASON, required=False)
    path = visible.find(typed) or visible.validate(typed)
    before = repository.commit_pending(visible.home) or repository.ensure(visible.home)
    place, is_new = file_paths.on_disk(visible.home, path), path not in visible.paths
    if is_new:
        Changeset(visible).put(path, b"", None)  # for its checks of the name
        disk.write(place, _BLANK)
    try:
        editor(place)
    finally:
        if is_new and disk.read(place) == _BLANK:
            os.remove(place)
    after = repository.commit_pending(visible.home, reason)
    if after != before:
        file_origins.record(visible.here, [path])
    files = inventory.build(VisibleFiles(visible.here, everywhere=True)).files
    problems = next((each.problems for each in files if each.path == path), [])
    return Edited(path, after if after != before else None, problems)


def _revert_file(changeset: Changeset, change: git_log.FileChange, commit: str) -> None:
    path, before, after = change
    now = changeset.get(path)
    if (now.stored if now and now.path == path else None) == (before and before.stored):
        return
    now = now and changeset.changeable(path)
    if before and not after and not now:
        changeset.put(path, before.raw, None)
    elif after and now and not before and now.text == after.text:
        _delete(changeset, now)
    elif before and after and now and now.raw == after.raw:
        changeset.put(path, before.raw, now)
    elif before and after and now and (text := line_edits.revert_change(before.text, after.text, now.text)) is not None:
        changeset.put(path, line_edits.apply_text(now, text), now)
    else:
        raise Invalid(
            f"What {commit[:8]} did to {label(path)} has been changed again since. Revert the later commits first, or "
            f"edit the file; `eunoe files diff {commit[:8]}` shows what it did."
        )


def _changeset(here: Workspace, agent: str | None = None, budget: int = BUDGET) -> Changeset:
    return Changeset(VisibleFiles(here, agent, budget, everywhere=here.origin == "user"))


def _with_edits(changeset: Changeset, edits: Sequence[FileEdit]) -> Changeset:
    if len(edits) > _MAX_EDITS:
        raise Invalid(f"That is {len(edits):,} edits, and one commit takes {_MAX_EDITS}. Make them in parts.")
    for edit in edits:
        if edit.command not in _COMMANDS:
            raise Invalid(f"There is no command {edit.command[:40]!r}. The edits are: {', '.join(_COMMANDS)}.")
        if edit.command == "create":
            _create(changeset, edit)
            continue
        found = changeset.changeable(edit.path)
        if edit.command == "delete":
            _delete(changeset, found)
        elif edit.command == "rename":
            if not edit.new_path.strip():
                raise Invalid("rename needs new_path.")
            changeset.remove(found.path)
            changeset.put(_require_unused(changeset, edit.new_path), found.raw, found)
        else:
            changeset.put(found.path, line_edits.apply_text(found, redact(_edited_text(found, edit))), found)
    return changeset


def _commit(here: Workspace, changeset: Changeset, message: str) -> Committed:
    changes = changeset.finish()
    author = f"{here.origin} ({here.host})" if here.host and here.origin == "agent" else here.origin
    commit = repository.NewCommit({path: new.stored if new else None for path, new in changes.items()}, message, author)
    written = {path: new.raw if new else None for path, new in changes.items()}
    done = Committed(repository.write_and_commit(here.home, written, [commit], exact=True), sorted(changes))
    file_origins.record(here, [path for path, new in changes.items() if new])
    if done.announcement and not changeset.is_user:
        announcements.post(here.home, f"{'reflection' if author == 'reflection' else 'an agent'} {done.announcement}")
    return done


def _create(changeset: Changeset, edit: FileEdit) -> None:
    path, text = _require_unused(changeset, edit.path), _accept(edit.text).strip("\n")
    text = f"{text}\n" if text else ""
    given = front_matter.parse(text)  # models often write the front matter themselves
    head = front_matter.with_description(given, _description(edit.description or given.description))
    changeset.put(path, redact(head + text[len(given.text) :]).encode(), None)


def _require_unused(changeset: Changeset, typed: str) -> str:
    if found := changeset.get(typed):
        name = label(found.path)
        raise Invalid(f"{name} already exists. Change it with str_replace or insert, or choose a new path.")
    return changeset.visible.validate(typed)


def _delete(changeset: Changeset, found: MemoryFile) -> None:
    if found.has_secrets:
        raise line_edits.hidden_text_error(found)
    changeset.remove(found.path)


def _edited_text(found: MemoryFile, edit: FileEdit) -> str:
    if edit.command == "update_description":
        return front_matter.with_description(found.front, _description(edit.description or edit.text)) + found.body
    body = _replaced_body(found, edit) if edit.command == "str_replace" else _inserted_body(found, edit)
    head = found.front.text and found.front.text.removesuffix("\n") + "\n"
    if front_matter.parse(head + body).text != head:
        raise Invalid(f"That would give {label(found.path)} front matter. Use update_description for it.")
    return head + body


def _replaced_body(found: MemoryFile, edit: FileEdit) -> str:
    old, new = encoding.to_unix_newlines(edit.old), _accept(edit.text)
    if not old:
        raise Invalid("str_replace needs old: the text to replace.")
    if old not in found.body:  # it was shown with its markup defused
        old, new = (each.replace("‹", "<").replace("⟦", "[") for each in (old, new))
    if (times := found.body.count(old)) > 1:
        raise Invalid(f"That text is in {label(found.path)} {times} times. Give more of what is around it.")
    if not times:
        raise Invalid(f"That text is not in the body of {label(found.path)}. View it, and copy what follows the `| `.")
    return found.body.replace(old, new)


def _inserted_body(found: MemoryFile, edit: FileEdit) -> str:
    rows = line_edits.split(found.body)
    at, text = len(rows) if edit.line is None else edit.line, _accept(edit.text)
    if not text.strip():
        raise Invalid("insert needs text.")
    if not 0 <= at <= len(rows):
        raise Invalid(f"line must be from 0 (the top) to {len(rows)} (the end of {label(found.path)}).")
    above = "".join(rows[:at])
    return (above and above.removesuffix("\n") + "\n") + text.removesuffix("\n") + "\n" + "".join(rows[at:])


def _accept(text: str) -> str:
    text = encoding.to_unix_newlines(text)
    if not (kept := intake.accept(text, "text", intake.MAX_CONTENT, required=False)):
        return text if text.isspace() else ""
    return intake.restore_padding(text, kept)


def _description(text: str) -> str:
    return display.line(intake.accept(text, "description", _MAX_DESCRIPTION))
