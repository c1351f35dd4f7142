"""Writing memories, and changing their standing."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.responses import Response

from eunoe import overview
from eunoe.actions import amend, curate, save
from eunoe.actions.amend import Fields
from eunoe.errors import EunoeError, NotFound
from eunoe.i18n import _
from eunoe.memories import browse, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.text.redact import MARK
from eunoe.web import refusals
from eunoe.web.pages.visits import Visit, number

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
    return visit.show("edit.html", memory=None, typed=amend.BLANK)


def create(visit: Visit) -> Response:
    typed = amend.BLANK | _typed(visit)
    try:
        saved = save.save(visit.here, **typed)
    except EunoeError as error:  # what was typed must not be lost with it
        return visit.show("edit.html", refusals.status(error), memory=None, typed=typed, problem=str(error))
    return _saved(visit, saved, "same_key" if saved.status == "revised" else saved.status)


def edit_form(visit: Visit) -> Response:
    memory, versions = _current(visit)
    return _form(visit, memory, {}, amend.digests(amend.fields(memory)), len(versions))


def edit(visit: Visit) -> Response:
    memory, typed = read.get(visit.here, visit.id), _typed(visit)
    seen, version = (
        {name: visit.form.get(f"seen_{name}", "") for name in amend.BLANK},
        number(visit.form.get("version", "")),
    )
    changes = {name: typed[name] for name, digest in amend.digests(typed).items() if digest != seen[name]}
    if not changes:
        return visit.go(f"/memories/{memory.id}", "unchanged")
    try:
        outcome = amend.amend(visit.within(memory.project), memory.id, changes, seen)
    except EunoeError as error:
        return _form(visit, memory, typed, seen, version, status=refusals.status(error), problem=str(error))
    if isinstance(outcome, save.Saved):
        return _saved(visit, outcome, outcome.status)
    memory, versions = _current(visit)
    now = amend.digests(amend.fields(memory))
    meanwhile = overview.diff(next((each for each in versions if each.number == version), None), versions[0])
    if now["topic_key"] != seen["topic_key"]:  # which a version's text leaves out
        meanwhile.append(overview.Line("+", f"[{memory.topic_key or ''}]"))
    return _form(visit, memory, changes, now, len(versions), status=409, meanwhile=meanwhile)


def act(visit: Visit) -> Response:
    if (verb := visit.request.path_params["verb"]) not in _VERBS:
        raise NotFound(_("There is no such page."))
    _VERBS[verb](visit.within(read.get(visit.here, visit.id).project), visit.id)
    return visit.go(f"/memories/{visit.id}", verb, visit.id)


def _current(visit: Visit) -> tuple[Memory, list[browse.Version]]:
    with visit.here.db.snapshot():
        return read.get(visit.here, visit.id), browse.versions(visit.here, visit.id)


def _form(visit: Visit, memory: Memory, typed: Fields, seen: Fields, version: int, **more: Any) -> Response:
    return visit.show(
        "edit.html", memory=memory, typed=amend.fields(memory) | typed, seen=seen, version=version, **more
    )


def _typed(visit: Visit) -> Fields:
    """A browser sends every kind of line end as CRLF."""
    return {name: text.replace("\r\n", "\n") for name, text in visit.form.items() if name in amend.BLANK}


def _saved(visit: Visit, saved: save.Saved, done: str) -> Response:
    is_redacted = any(MARK in note for note in saved.notes)
    return visit.go(f"/memories/{saved.memory.id}", "redacted" if is_redacted else done, saved.memory.id)
