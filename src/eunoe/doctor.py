"""Checks of the store and what surrounds it. They change nothing, and each finding names its fix."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from typing import NamedTuple

from eunoe import clock, settings, switch
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.models import client
from eunoe.recall import index
from eunoe.store import faults, spool
from eunoe.store.database import Database
from eunoe.text import display

Opener = Callable[[], Database]  # the store may be what is broken, and the other checks must still run


class Check(NamedTuple):
    code: str
    severity: str  # ok, warning or error
    detail: str


def _store(home: str, db: Opener) -> tuple[str, str]:
    if (problem := db().value("PRAGMA quick_check(1)")) != "ok":
        return (
            "error",
            f"{display.line(problem, 200)}. Keep a copy of {db().path}, then try `eunoe index --rebuild`.",
        )
    with db().write():
        return "ok", "The store is whole, and can be written."


def _index(home: str, db: Opener) -> tuple[str, str]:
    if missing := index.unindexed(db()):
        return "error", f"Search cannot find {display.count(len(missing), 'memory')}. Run `eunoe index`."
    return "ok", f"{display.count(index.size(db()), 'passage')} indexed."


def _model(home: str, db: Opener) -> tuple[str, str]:
    try:
        model = client.model_for(settings.load(home))
    except Unavailable as reason:
        return "warning" if settings.load(home).semantic_search else "ok", f"Search is by words only: {reason}."
    if error := client.attempt(home).error:
        return "warning", f"The worker could not start: {error}"
    return "ok", f"{model.name}, with {display.count(index.backlog(db()), 'passage')} still to embed."


def _settings(home: str, db: Opener) -> tuple[str, str]:
    problems = settings.examine(home)[1]
    return ("warning", " ".join(problems)) if problems else ("ok", "Every setting is valid.")


def _switch(home: str, db: Opener) -> tuple[str, str]:
    if reason := switch.off_by(home, "."):
        return "warning", f"Eunoe is off here ({reason}). Unset that variable, or run `eunoe on` in that folder."
    return "ok", "Eunoe is on in this folder."


def _spool(home: str, db: Opener) -> tuple[str, str]:
    if waiting := spool.waiting(home):
        return "warning", f"{display.count(len(waiting), 'event')} found the store busy. The next hook stores them."
    return "ok", "No event is waiting."


def _faults(home: str, db: Opener) -> tuple[str, str]:
    if recent := [line for line in faults.recent(home) if line >= clock.iso(clock.now() - clock.DAY)]:
        return (
            "warning",
            f"{display.count(len(recent), 'fault')} in the last day; see faults.log. The last: {recent[-1]}",
        )
    return "ok", "No hook has failed in the last day."


CHECKS: dict[str, Callable[[str, Opener], tuple[str, str]]] = {
    "store": _store,
    "index": _index,
    "model": _model,
    "settings": _settings,
    "switch": _switch,
    "spool": _spool,
    "faults": _faults,
}


def examine(home: str, only: str | None = None) -> list[Check]:
    if only and only not in CHECKS:
        raise Invalid(f"There is no check {only[:40]!r}. The checks are: {', '.join(CHECKS)}.")
    found = []
    with ExitStack() as stack:
        opener = cache(lambda: stack.enter_context(closing(Database(home))))
        for code in [only] if only else CHECKS:
            try:
                found.append(Check(code, *CHECKS[code](home, opener)))
            except (EunoeError, OSError) as error:
                is_repeat = any(str(error) in check.detail for check in found)
                found.append(Check(code, "error", "Could not be checked." if is_repeat else str(error)))
    return found
