"""Taking a run back. What anyone has changed since is theirs, and stays."""

from contextlib import suppress
from typing import Any, NamedTuple

from eunoe.actions import curate, save
from eunoe.errors import Invalid
from eunoe.memories import read, relations, verdicts
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.reflect import applying, conversations, filing, ledger, locking
from eunoe.reflect.ledger import Proposal


class Undone(NamedTuple):
    undone: list[int]
    left: dict[int, str]  # and why


def undo(here: Workspace, id: int) -> Undone:
    """Its edits that wait are rejected. Doing it again finishes one that was cut short."""
    db = here.db
    filing.write_out(db)
    with locking.turn(db.home, locking.FILING):
        run, done = ledger.get(db, id), Undone([], {})
        conversation = conversations.find(db, run.session)
        if not conversation or not any(each.state in ("applied", "waiting") for each in run.edits):
            why = "has been undone" if run.outcome == "undone" else "has no edit to take back"
            raise Invalid(f"Run {id} {why}. `eunoe reflect log` lists the others.")
        there = conversation.workspace(db)
        there.origin, there.session = here.origin, None
        for proposal in reversed([each for each in run.edits if each.state == "applied"]):
            try:
                _take_back(there, proposal)
                done.undone.append(proposal.id)
            except Invalid as error:
                done.left[proposal.id] = str(error)
        with db.write():
            db.run(
                "UPDATE proposals SET state = 'rejected', why = '' WHERE reflection_id = ? AND state = 'waiting'", id
            )
            db.update("reflections", id, outcome="done" if done.left else "undone")
    client.wake(here.home, here.settings)
    return done


def _take_back(there: Workspace, proposal: Proposal) -> None:
    db = there.db
    digests, how = ledger.notes(db, proposal.id)
    if "commit" in how:
        filing.take_back(there, proposal, how["commit"])
    with applying.transaction(there):
        if id := how.get("added"):
            if any(not each.deleted_at for each in read.many(db, [id])):
                _require_text(there, id, digests)
                curate.delete(there, id)
        elif id := how.get("corrected"):
            _require_text(there, id, digests)
            sql = "SELECT title, content, origin FROM versions WHERE id = ?"
            title, content, origin = db.row(sql, how["version"])
            actor, there.origin = there.origin, origin  # the text is its first author's again
            try:
                save.edit(there, id, title=title, content=content)
            finally:
                there.origin = actor
        elif "pair" in how:
            _reopen(there, how)
        db.update("proposals", proposal.id, state="undone")


def _require_text(there: Workspace, id: int, digests: dict[int, str]) -> None:
    if read.get(there, id).digest != digests[id]:
        raise Invalid(f"#{id} has been edited since. `eunoe show {id} --versions` shows how.")


def _reopen(there: Workspace, how: dict[str, Any]) -> None:
    db, (newer, older) = there.db, how["pair"]
    if not (pair := relations.between(db, newer, older)):
        return
    if relations.get(there, pair).updated_at != how["judged_at"]:
        raise Invalid(f"Pair {pair} has been judged again since.")
    verdicts.record(db, newer, older, relations.PENDING, reason=None, judged_by=None)
    verdicts.settle(db, newer, older)
    for id in how["pinned"]:
        with suppress(Invalid):  # it has been deleted
            curate.pin(there, id, False)
