"""The log of reflection's runs, and of the edits that each proposed."""

import json
from collections import Counter
from typing import Any, NamedTuple

from eunoe.errors import NotFound
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.system import clock

_KEPT = 90 * clock.DAY
_MAX_EDITS, _MAX_RUNS = 5000, 5000
_HERE = "(? OR session_id IN (SELECT id FROM sessions WHERE project_id = ?))"  # takes `everywhere`, and a project


class Proposal(NamedTuple):
    """An edit that a run proposed, and what became of it."""

    id: int
    run: int
    session: str
    created_at: float
    state: str
    why: str
    speaker: str
    edit: dict[str, Any] | None  # None if it was malformed, or its text has been erased
    memories: list[int]


class Run(NamedTuple):
    """One reflection on one batch of turns, with its cost and its proposals."""

    id: int
    session: str | None
    started_at: float
    model: str
    turns: int
    input_tokens: int
    output_tokens: int
    outcome: str
    failure: str | None
    edits: list[Proposal]

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def begin(db: Database, session: str, model: str, turns: int, input_tokens: int = 0, output_tokens: int = 0) -> int:
    """Record that a run has started, and return its id."""
    fields = {"model": model, "turns": turns, "input_tokens": input_tokens, "output_tokens": output_tokens}
    with db.write():
        known = db.value("SELECT id FROM sessions WHERE id = ?", session)  # it may just have been forgotten
        return db.insert("reflections", session_id=known, started_at=clock.now(), outcome="running", **fields)


def get(db: Database, id: int) -> Run:
    if found := _runs(db, "id = ?", id):
        return found[0]
    raise NotFound(f"There is no run {id}. `eunoe reflect log` lists those of the last {_KEPT // clock.DAY} days.")


def latest(here: Workspace, limit: int, *, everywhere: bool = False) -> list[Run]:
    return _runs(here.db, f"{_HERE} ORDER BY id DESC LIMIT ?", everywhere, here.project and here.project.id, limit)


def waiting(here: Workspace, *, everywhere: bool = False) -> list[Proposal]:
    return proposals(here.db, f"state = 'waiting' AND {_HERE}", everywhere, here.project and here.project.id)


def proposals(db: Database, where: str, *values: Any) -> list[Proposal]:
    """Return the proposals that match an SQL condition, oldest first."""
    sql = f"""SELECT id, reflection_id, session_id, created_at, state, why, speaker, edit, memories
              FROM proposals WHERE {where} ORDER BY id"""
    return [
        Proposal._make([*row, json.loads(edit or "null"), list(map(int, json.loads(memories)))])
        for *row, edit, memories in db.run(sql, *values)
    ]


def undo_data(db: Database, id: int) -> tuple[dict[int, str], dict[str, Any]]:
    """Return the text digest of each memory that a proposed edit touches, by id, and the data for undoing the edit."""
    memories, undoing = db.row("SELECT memories, undoing FROM proposals WHERE id = ?", id) or ("{}", "{}")
    return {int(number): digest for number, digest in json.loads(memories).items()}, json.loads(undoing)


def tally(run: Run) -> str:
    """Format how many of a run's edits are in each state."""
    counts = Counter(each.state for each in run.edits)
    return ", ".join(f"{count} {state}" for state, count in counts.items()) or "nothing to keep"


def prune(db: Database) -> None:
    """Delete old runs and proposals, even those that wait for approval, and take old conversations off the queue."""
    oldest = clock.now() - _KEPT
    with db.write(durable=False):
        sql = "DELETE FROM reflections WHERE started_at < ? OR id <= (SELECT max(id) FROM reflections) - ?"
        db.run(sql, oldest, _MAX_RUNS)
        db.run("DELETE FROM proposals WHERE id <= (SELECT max(id) FROM proposals) - ?", _MAX_EDITS)
        db.run("DELETE FROM reflected WHERE read_at < ?", oldest)
        sql = """UPDATE conversations AS c SET reason = NULL, steps = 0 WHERE (c.reason IS NOT NULL OR c.steps > 0)
                 AND (SELECT active_at FROM sessions WHERE id = c.session_id) < ?"""
        db.run(sql, oldest)


def _runs(db: Database, where: str, *values: Any) -> list[Run]:
    sql = f"""SELECT id, session_id, started_at, model, turns, input_tokens, output_tokens, outcome, failure
              FROM reflections WHERE {where}"""
    return [Run._make([*row, proposals(db, "reflection_id = ?", row[0])]) for row in db.run(sql, *values)]
