"""Moving guests' data out of the owner's home, where version 0.1.0 kept it.

Each part is copied before it is removed, and copying twice adds nothing, so the next start finishes after a crash.
"""

import json
from contextlib import closing
from itertools import groupby, takewhile
from typing import NamedTuple

from eunoe.api import curate, save
from eunoe.api.erasure import erase
from eunoe.assistant import memory, state, users
from eunoe.assistant.bus import cortex_name
from eunoe.history import recording, storage, turn_tombstones
from eunoe.history.browse import Turn, latest
from eunoe.hosts.said import Said
from eunoe.memories import browse, confidential, read
from eunoe.memories.workspace import Workspace
from eunoe.store import backups
from eunoe.store.database import AMONG, Database, digest
from eunoe.text import display

_BY_CHAT = ("subagents", "outbox", "agenda", "tags")
_COMPARED = 200  # characters of a call, of which history kept 300


class _Exchange(NamedTuple):
    """A user's message and all that the assistant did about it."""

    start: float
    end: float
    calls: str

    def spans(self, moment: float) -> bool:
        return self.start <= moment <= self.end


def move_guests_out(home: str) -> None:
    """Move every guest's state, conversation and memories from the owner's home into their own."""
    with closing(state.connect(home)) as db:
        for user in _guests_in_state(db):
            _move_state(db, user)
    for user in _guests_in_history(home):
        _move_conversation(home, user)


def _guests_in_state(db: Database) -> set[int]:
    chats = {chat for table in (*_BY_CHAT, "summaries") for chat in db.column(f"SELECT chat FROM {table}")}
    actors = db.column("SELECT recipient FROM mail UNION SELECT actor FROM steps")
    chats |= {int(name.removeprefix("cortex-")) for name in actors if name.startswith("cortex-")}
    return chats - {users.OWNER}


def _move_state(db: Database, user: int) -> None:
    subagents = [each.name for each in state.subagents(db) if each.chat == user]
    actors = json.dumps([cortex_name(user), f"dmn-{user}", *subagents])
    theirs: dict[str, tuple[str, object]] = dict.fromkeys(_BY_CHAT, ("chat = ?", user))
    theirs |= {"mail": (f"recipient {AMONG}", actors), "steps": (f"actor {AMONG}", actors)}
    with closing(state.connect(users.prepare_guest_home(db.home, user))) as guest, guest.write():
        # The digests of received messages name nobody, and keep a message from being answered twice.
        for table, (where, value) in (theirs | {"updates": ("?", True)}).items():
            for row in db.run(f"SELECT * FROM {table} WHERE {where}", value):
                guest.run(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' for _ in row)})", *row)
    with db.write():
        for table, (where, value) in theirs.items():
            db.run(f"DELETE FROM {table} WHERE {where}", value)
        db.run("DELETE FROM summaries WHERE chat = ?", user)  # it is made again from the turns
    db.truncate_wal()


def _guests_in_history(home: str) -> set[int]:
    if not storage.exists(home):
        return set()
    sql = "SELECT name FROM sessions s WHERE host = '' AND name GLOB ? AND id IN (SELECT session_id FROM turns)"
    with storage.opened(home) as db:
        numbers = [name.partition("-")[2] for name in db.column(sql, f"{memory.SESSION}-[0-9]*")]
    return {int(number) for number in numbers if number.isdecimal()}


def _move_conversation(home: str, user: int) -> None:
    with memory.open_workspace(home) as here, memory.open_workspace(users.prepare_guest_home(home, user)) as guest:
        turns = latest(here, f"{memory.SESSION}-{user}", 0, -1)
        said = (Said(memory.SESSION, each.speaker, each.text, each.created_at, id=each.source_id) for each in turns)
        recording.add(guest, said)
        _move_memories(here, guest, _exchanges(turns))
    with storage.opened(home) as db:
        marks = db.column(f"SELECT mark FROM turns WHERE id {AMONG}", json.dumps([each.id for each in turns]))
        turn_tombstones.add(home, marks)
        turn_tombstones.apply_new(db)
        db.truncate_wal()
    for copy in backups.listing(home, stem="history"):
        backups.remove(copy.path)


def _move_memories(here: Workspace, guest: Workspace, theirs: list[_Exchange]) -> None:
    """Copy to a guest's home the personal memories saved in their conversation, and erase them from the owner's.

    The guest gets only the text that was written in their own exchanges. A memory that the owner has since rewritten,
    or has had saved in the same words, is the owner's as well, and is not erased.
    """
    owners_calls = "\n".join(each.calls for each in _exchanges(latest(here, memory.SESSION, 0, -1)))
    ids = here.db.column("SELECT id FROM memories WHERE scope = 'personal' AND host = ?", confidential.HOST)
    moved = []
    for each in read.get_many(here.db, ids):
        versions = browse.versions(here, each.id)[::-1]
        call = _saving_call(versions[0].content)
        if not any(exchange.spans(each.created_at) and call in exchange.calls for exchange in theirs):
            continue
        written = takewhile(lambda version: any(one.spans(version.created_at) for one in theirs), versions)
        last = [versions[0], *written][-1]
        if not guest.db.value("SELECT 1 FROM memories WHERE digest = ?", digest(last.title, last.content)):
            copy = save.save(guest, last.title, last.content, type=last.type, scope="personal").memory
            if last.action == "deleted":
                curate.delete(guest, copy.id)
        if (last.title, last.content) == (each.title, each.content) and call not in owners_calls:
            moved.append(each.uid)
    if moved:
        erase.erase_without_quotes(here, moved)


def _exchanges(turns: list[Turn]) -> list[_Exchange]:
    """Group turns into exchanges (a message and its answer), and return those in which tools were called."""
    found = []
    for _, group in groupby(turns, key=lambda turn: (turn.source_id or "").partition("-")[0]):
        exchange = list(group)
        if calls := "\n".join(turn.text for turn in exchange if turn.speaker == "tool calls"):
            found.append(_Exchange(min(turn.created_at for turn in exchange), exchange[-1].created_at, calls))
    return found


def _saving_call(content: str) -> str:
    """Return the start of the `mem_save` call for this content, as version 0.1.0 wrote it into history."""
    return display.line(f'mem_save {{"content": {json.dumps(content, ensure_ascii=False)}')[:_COMPARED]
