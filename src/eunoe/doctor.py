"""Checks of the store and what surrounds it. They change nothing, and each finding names its fix."""

from collections.abc import Callable
from typing import NamedTuple

from eunoe import clock, settings
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.recall import index
from eunoe.store import faults, spool
from eunoe.text import display


class Check(NamedTuple):
    code: str
    severity: str  # ok, warning or error
    detail: str


def _store(here: Workspace) -> tuple[str, str]:
    if (problem := here.db.value("PRAGMA quick_check(1)")) != "ok":
        return (
            "error",
            f"{display.line(problem, 200)}. Keep a copy of {here.db.path}, then try `eunoe index --rebuild`.",
        )
    with here.db.write():
        return "ok", "The store is whole, and can be written."


def _index(here: Workspace) -> tuple[str, str]:
    if missing := index.unindexed(here.db):
        return "error", f"Search cannot find {display.count(len(missing), 'memory')}. Run `eunoe index`."
    return "ok", f"{display.count(index.size(here.db), 'passage')} indexed."


def _model(here: Workspace) -> tuple[str, str]:
    try:
        model = client.model_for(here.settings)
    except Unavailable as reason:
        return "warning" if here.settings.semantic_search else "ok", f"Search is by words only: {reason}."
    if error := client.attempt(here.home).error:
        return "warning", f"The worker could not start: {error}"
    return "ok", f"{model.name}, with {display.count(index.backlog(here.db), 'passage')} still to embed."


def _settings(here: Workspace) -> tuple[str, str]:
    problems = settings.examine(here.home)[1]
    return ("warning", " ".join(problems)) if problems else ("ok", "Every setting is valid.")


def _spool(here: Workspace) -> tuple[str, str]:
    if waiting := spool.waiting(here.home):
        return "warning", f"{display.count(len(waiting), 'event')} found the store busy. The next hook stores them."
    return "ok", "No event is waiting."


def _faults(here: Workspace) -> tuple[str, str]:
    if recent := [line for line in faults.recent(here.home) if line >= clock.iso(clock.now() - clock.DAY)]:
        return (
            "warning",
            f"{display.count(len(recent), 'fault')} in the last day; see faults.log. The last: {recent[-1]}",
        )
    return "ok", "No hook has failed in the last day."


CHECKS: dict[str, Callable[[Workspace], tuple[str, str]]] = {
    "store": _store,
    "index": _index,
    "model": _model,
    "settings": _settings,
    "spool": _spool,
    "faults": _faults,
}


def examine(here: Workspace, only: str | None = None) -> list[Check]:
    if only and only not in CHECKS:
        raise Invalid(f"There is no check {only[:40]!r}. The checks are: {', '.join(CHECKS)}.")
    found = []
    for code in [only] if only else CHECKS:
        try:
            found.append(Check(code, *CHECKS[code](here)))
        except (EunoeError, OSError) as error:
            found.append(Check(code, "error", f"Could not be checked: {error}"))
    return found
