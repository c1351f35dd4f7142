"""Writing memories, and changing their standing."""

from collections.abc import Callable
from functools import partial

from starlette.responses import Response

from eunoe import overview
from eunoe.actions import curate, save
from eunoe.errors import EunoeError, NotFound
from eunoe.i18n import _
from eunoe.memories import browse, kinds, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.text.redact import MARK
from eunoe.web import refusals
from eunoe.web.pages.visits import Visit, number

_BLANK = {"title": "", "content": "", "type": kinds.DEFAULT_TYPE, "scope": "project", "topic_key": ""}
_VERBS: dict[str, Callable[[Workspace, int], Memory]] = {
    "pin": curate.pin,
    "unpin": partial(curate.pin, pinned=False),
    "mute": curate.mute,
    "unmute": partial(curate.mute, muted=False),
    "delete": curate.delete,
    "restore": curate.restore,
    "confirm": curate.mark_reviewed,
}


def new_form(visit: Visit) -> Response:
    return visit.show("edit.html", memory=None, typed=_BLANK)


def create(visit: Visit) -> Response:
    typed = _typed(visit, _BLANK)
    try:
        return _saved(visit, save.save(visit.here, **typed))
    except EunoeError as error:  # what was typed must not be lost with it
        return visit.show("edit.html", refusals.status(error), memory=None, typed=typed, problem=str(error))


def edit_form(visit: Visit) -> Response:
    with visit.here.db.snapshot():
        memory, versions = read.get(visit.here, visit.id), browse.versions(visit.here, visit.id)
    return visit.show("edit.html", memory=memory, typed=_fields(memory), version=len(versions))


def edit(visit: Visit) -> Response:
    with visit.here.db.snapshot():
        memory, versions = read.get(visit.here, visit.id), browse.versions(visit.here, visit.id)
    stored, seen = _fields(memory), number(visit.form.get("version", ""))
    typed = _typed(visit, stored)
    again = partial(visit.show, "edit.html", memory=memory, typed=typed, version=len(versions))
    if seen != len(versions):
        began_with = next((each for each in versions if each.number == seen), None)
        return again(409, meanwhile=overview.diff(began_with, versions[0]))
    # Only what differs is written, and the content only in place of the one that was read, so that not even a change
    # made in this instant is undone.
    changes = {name: text for name, text in typed.items() if text != _as_sent(stored[name])}
    if not changes:
        return visit.go(f"/memories/{memory.id}", "unchanged")
    piece = (memory.content, changes.pop("content")) if "content" in changes and memory.content else None
    try:
        return _saved(visit, save.edit(visit.within(memory.project), memory.id, replace=piece, **changes))
    except EunoeError as error:
        return again(refusals.status(error), problem=str(error))


def act(visit: Visit) -> Response:
    if (verb := visit.request.path_params["verb"]) not in _VERBS:
        raise NotFound(_("There is no such page."))
    _VERBS[verb](visit.within(read.get(visit.here, visit.id).project), visit.id)
    return visit.go(f"/memories/{visit.id}", verb)


def _fields(memory: Memory) -> dict[str, str]:
    return {name: getattr(memory, name) or "" for name in _BLANK}


def _typed(visit: Visit, otherwise: dict[str, str]) -> dict[str, str]:
    return {name: _as_sent(visit.form.get(name, text)) for name, text in otherwise.items()}


def _as_sent(text: str) -> str:
    """A browser sends every kind of line end as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _saved(visit: Visit, saved: save.Saved) -> Response:
    is_redacted = any(MARK in note for note in saved.notes)
    return visit.go(f"/memories/{saved.memory.id}", "redacted" if is_redacted else saved.status)
