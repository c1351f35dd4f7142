"""The queue of conversations for reflection: where each transcript is, and how far it has been read."""

import json
from typing import Any, NamedTuple

from eunoe.memories import reflection_queue, sessions
from eunoe.memories.workspace import Workspace
from eunoe.settings import opt_out
from eunoe.store.database import Database
from eunoe.system import clock

_RECENT = 3 * clock.DAY  # a Monday reaches back to Friday


class Conversation(NamedTuple):
    """A session, its transcript, and how far reflection has read it."""

    session: str
    host: str
    project: str | None
    folder: str
    transcript: str
    bookmark: str
    moves: int  # how often the bookmark has moved
    reason: str | None  # why it is in the inbox, if it is
    waiting_at: float
    failures: int
    dropped_at: float
    started_at: float  # when a hook first saw it

    @property
    def name(self) -> str:
        """The host's id for the session, which is the same in every project that it worked in."""
        return sessions.base_id(self.session)

    def workspace(self, db: Database) -> Workspace:
        """Return a workspace in the conversation's own project, whichever one the process was started for."""
        workspace = Workspace(db, self.folder, origin="reflection", host=self.host, session=self.session)
        workspace.project_name = self.project
        return workspace

    def is_readable(self, here: Workspace) -> bool:
        """Return whether reflection may read it: prompts are captured, and Eunoe is on in its folder."""
        return here.settings.capture_prompts and not opt_out.off_reason(here.home, self.folder)


def find(db: Database, session: str | None) -> Conversation | None:
    return next(iter(_select(db, "c.session_id = ?", session)), None)


def waiting(here: Workspace, *, everywhere: bool = False) -> list[Conversation]:
    """Return the conversations in the inbox, oldest first, with those that reflection has failed on at the end."""
    where = f"{reflection_queue.OPEN} AND reason NOTNULL AND active_at > ? AND (? OR project_id = ?)"
    return _select(here.db, where, clock.now() - reflection_queue.KEPT, everywhere, here.project and here.project.id)


def add_recent(here: Workspace, *, everywhere: bool) -> list[Conversation]:
    """Start tracking this project's recent sessions (or all projects'). Return those unread or in the inbox."""
    own = "active_at > ? AND host != '' AND (? OR project_id = ?)"
    values = clock.now() - _RECENT, everywhere, here.project and here.project.id
    with here.db.write(durable=False):
        here.db.run(f"INSERT OR IGNORE INTO conversations (session_id) SELECT id FROM sessions WHERE {own}", *values)
    recent = _select(here.db, f"{own} AND reason IS NULL AND active_at > read_at", *values)
    return sorted([*waiting(here, everywhere=everywhere), *recent], key=lambda each: (each.failures, each.waiting_at))


def advance(db: Database, conversation: Conversation, bookmark: object, marks: list[str], until: float | None) -> None:
    """Store how far a conversation has been read, mark the turns `marks` as read, and reset its failure count.

    `until` is when reading began, if it reached the end. Unless it was queued later, it then leaves the inbox.
    """
    db.run_many("INSERT OR IGNORE INTO reflected VALUES (?, ?)", [(mark, clock.now()) for mark in marks])
    sql = """UPDATE conversations SET bookmark = ?2, moves = moves + 1, failures = 0, read_at = coalesce(?3, read_at),
                 reason = iif(?3 >= waiting_at, NULL, reason),
                 steps = iif(?3 >= (SELECT active_at FROM sessions WHERE id = ?1), 0, steps)
             WHERE session_id = ?1"""
    db.run(sql, conversation.session, json.dumps(bookmark), until)


def drop(db: Database, conversation: Conversation) -> None:
    """Take a conversation out of the inbox, so that what was said so far is never reflected on."""
    now = clock.now()
    with db.write():
        advance(db, conversation, json.loads(conversation.bookmark), [], now)
        db.run("UPDATE conversations SET dropped_at = ? WHERE session_id = ?", now, conversation.session)


def count_failure(db: Database, conversation: Conversation) -> None:
    """Count a failed reflection against a conversation, and put it in the inbox."""
    sql = """UPDATE conversations SET failures = failures + 1, reason = coalesce(reason, 'failure'),
                 waiting_at = coalesce(waiting_at, ?) WHERE session_id = ?"""
    db.run(sql, clock.now(), conversation.session)


def _select(db: Database, where: str, *values: Any) -> list[Conversation]:
    sql = f"""SELECT s.id, host, p.name, worktree, transcript, bookmark, moves, reason,
                     coalesce(waiting_at, active_at), failures, dropped_at, started_at
              FROM conversations c JOIN sessions s ON s.id = c.session_id LEFT JOIN projects p ON p.id = project_id
              WHERE {where} ORDER BY failures, active_at"""
    return list(map(Conversation._make, db.run(sql, *values)))
