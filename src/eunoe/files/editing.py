"""Changing memory files. A list of edits is validated as a whole, and becomes one commit or nothing."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import msgspec

from eunoe.errors import Invalid
from eunoe.files import document, front, lines, log, paths, repository
from eunoe.files.document import Document
from eunoe.files.draft import Draft
from eunoe.files.paths import label
from eunoe.files.shelf import BUDGET, Shelf
from eunoe.memories import file_origins
from eunoe.memories.workspace import Workspace
from eunoe.store import announcements
from eunoe.text import display, intake
from eunoe.text.redact import redact

Command = Literal["create", "str_replace", "insert", "delete", "rename", "update_description"]
_MAX_DESCRIPTION, _MAX_REASON, _MAX_EDITS = 300, 1000, 200


class Edit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change to a memory file's body or description. The rest of its front matter is only for the user."""

    command: Command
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
        pinned = [label(path) for path in self.paths if paths.is_pinned(path)]
        names = ", ".join(pinned[:3]) + (f" and {len(pinned) - 3} more" if len(pinned) > 3 else "")
        return f"changed {names}, which agents are always told. Undo: `{log.undo(self.commit)}`" if pinned else ""


def check(here: Workspace, edits: Sequence[Edit], *, agent: str | None = None, budget: int = BUDGET) -> list[str]:
    """Return the paths that these edits would change, or raise what `apply` would. Nothing is written."""
    return sorted(_with_edits(here, edits, agent, budget).finish())


def apply(
    here: Workspace, edits: Sequence[Edit], reason: str, *, agent: str | None = None, budget: int = BUDGET
) -> Committed:
    """Make the edits as one commit. Unless the user makes them, limits apply and a change to `system/` is announced."""
    reason = intake.accept(reason, "reason", _MAX_REASON)
    if any(paths.area(path).kind == paths.PROJECTS for edit in edits for path in (edit.path, edit.new_path)):
        here.ensure_project()  # so that the folder's name stays this project's
    with repository.held(here.home):
        repository.settle(here.home)
        return _commit(here, _with_edits(here, edits, agent, budget), reason)


def remove(here: Workspace, typed: str, reason: str = "") -> Committed:
    """Delete a file, or else all the files in a folder, as one commit."""
    reason = intake.accept(reason, "reason", _MAX_REASON, required=False) or f"Delete {label(typed)}"
    with repository.held(here.home):
        repository.settle(here.home)
        changeset = _changeset(here, None, BUDGET)
        if not (found := paths.meant(changeset.visible.paths, typed)):
            raise changeset.visible.missing(typed.rstrip("/"))
        for path in found:
            _delete(changeset, changeset.changeable(path))
        return _commit(here, changeset, reason)


def revert(
    here: Workspace, commit: str, reason: str = "", *, agent: str | None = None, budget: int = BUDGET
) -> Committed:
    """Undo what one commit did, and keep what came after it. Refused if the same lines have changed since."""
    with repository.held(here.home):
        changeset = _changeset(here, agent, budget)
        target = log.find(changeset.visible, commit)
        changes = log.changes(here.home, target.commit)
        if not {change.path for change in changes} <= set(target.paths):
            raise Invalid(f"{target.commit[:8]} also changed files that are out of reach here. Ask the user to do it.")
        for path, before, after in sorted(changes, key=lambda change: change.before is not None):
            now = changeset.get(path)
            if (now.stored if now and now.path == path else None) != (before and before.stored):
                _revert_file(changeset, path, before, after, target.commit)
        if not changeset.changes:
            raise Invalid(f"There is nothing to revert: the files are as they were before {target.commit[:8]}.")
        reason = intake.accept(reason, "reason", _MAX_REASON, required=False) or f'Revert "{target.reason}"'
        return _commit(here, changeset, f"{reason}\n\nThis reverts commit {target.commit}.")


def _revert_file(changeset: Draft, path: str, before: Document | None, after: Document | None, commit: str) -> None:
    now = changeset.get(path) and changeset.changeable(path)
    if before and not after and not now:
        changeset.put(path, before.raw, None)
    elif after and now and not before and now.text == after.text:
        _delete(changeset, now)
    elif before and after and now and now.raw == after.raw:
        changeset.put(path, before.raw, now)
    elif before and after and now and (text := lines.undone(before.text, after.text, now.text)) is not None:
        changeset.put(path, lines.rewritten(now, text), now)
    else:
        raise Invalid(
            f"What {commit[:8]} did to {label(path)} has been changed again since. Revert the later commits first, or "
            f"edit the file; `eunoe files diff {commit[:8]}` shows what it did."
        )


def _changeset(here: Workspace, agent: str | None, budget: int) -> Draft:
    return Draft(Shelf(here, agent, budget, everywhere=here.origin == "user"))


def _with_edits(here: Workspace, edits: Sequence[Edit], agent: str | None, budget: int) -> Draft:
    if len(edits) > _MAX_EDITS:
        raise Invalid(f"That is {len(edits):,} edits, and one commit takes {_MAX_EDITS}. Make them in parts.")
    changeset = _changeset(here, agent, budget)
    for edit in edits:
        if edit.command not in get_args(Command):
            raise Invalid(f"There is no command {edit.command[:40]!r}. The edits are: {', '.join(get_args(Command))}.")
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
            changeset.put(found.path, lines.rewritten(found, redact(_edited(found, edit))), found)
    return changeset


def _commit(here: Workspace, changeset: Draft, message: str) -> Committed:
    changes = changeset.finish()
    author = f"{here.origin} ({here.host})" if here.host and here.origin == "agent" else here.origin
    step = repository.Step({path: new.stored if new else None for path, new in changes.items()}, message, author)
    written = {path: new.raw if new else None for path, new in changes.items()}
    done = Committed(repository.record(here.home, written, [step], exact=True), sorted(changes))
    file_origins.note(here, [path for path, new in changes.items() if new])
    if done.announcement and not changeset.is_user:
        announcements.post(here.home, f"{'reflection' if author == 'reflection' else 'an agent'} {done.announcement}")
    return done


def _create(changeset: Draft, edit: Edit) -> None:
    path, text = _require_unused(changeset, edit.path), _accept(edit.text).strip("\n")
    text = f"{text}\n" if text else ""
    given = front.read(text)  # models often write the front matter themselves
    head = front.described(given, _description(edit.description or given.description))
    changeset.put(path, redact(head + text[len(given.text) :]).encode(), None)


def _require_unused(changeset: Draft, typed: str) -> str:
    if found := changeset.get(typed):
        name = label(found.path)
        raise Invalid(f"{name} already exists. Change it with str_replace or insert, or choose a new path.")
    return changeset.visible.admit(typed)


def _delete(changeset: Draft, found: Document) -> None:
    if found.has_secrets:
        raise lines.hides_something(found)
    changeset.remove(found.path)


def _edited(found: Document, edit: Edit) -> str:
    if edit.command == "update_description":
        return front.described(found.front, _description(edit.description or edit.text)) + found.body
    body = _replaced(found, edit) if edit.command == "str_replace" else _inserted(found, edit)
    head = found.front.text and found.front.text.removesuffix("\n") + "\n"
    if front.read(head + body).text != head:
        raise Invalid(f"That would give {label(found.path)} front matter. Use update_description for it.")
    return head + body


def _replaced(found: Document, edit: Edit) -> str:
    old, new = document.unix(edit.old), _accept(edit.text)
    if not old:
        raise Invalid("str_replace needs old: the text to replace.")
    if old not in found.body:  # it was shown with its markup defused
        old, new = (each.replace("‹", "<").replace("⟦", "[") for each in (old, new))
    if (times := found.body.count(old)) > 1:
        raise Invalid(f"That text is in {label(found.path)} {times} times. Give more of what is around it.")
    if not times:
        raise Invalid(f"That text is not in the body of {label(found.path)}. View it, and copy what follows the `| `.")
    return found.body.replace(old, new)


def _inserted(found: Document, edit: Edit) -> str:
    rows = lines.split(found.body)
    at, text = len(rows) if edit.line is None else edit.line, _accept(edit.text)
    if not text.strip():
        raise Invalid("insert needs text.")
    if not 0 <= at <= len(rows):
        raise Invalid(f"line must be from 0 (the top) to {len(rows)} (the end of {label(found.path)}).")
    above = "".join(rows[:at])
    return (above and above.removesuffix("\n") + "\n") + text.removesuffix("\n") + "\n" + "".join(rows[at:])


def _accept(text: str) -> str:
    text = document.unix(text)
    if not (kept := intake.accept(text, "text", intake.CONTENT, required=False)):
        return text if text.isspace() else ""
    return intake.spaced_like(text, kept)


def _description(text: str) -> str:
    return display.line(intake.accept(text, "description", _MAX_DESCRIPTION))
