"""The optional sync of prompts and conversation history. The change log points at each, and holds no text."""

import json
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from eunoe.api.erasure import backup_cleanup, conversations
from eunoe.errors import Invalid
from eunoe.history import recording, storage
from eunoe.history.bookmarks import ReadStep
from eunoe.hosts.said import Said
from eunoe.memories import sessions
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import AMONG, Database, digest
from eunoe.sync.engine import project_sync
from eunoe.sync.engine.channel import Channel, Own
from eunoe.sync.protocol.records import FORMAT, ConversationMessage, ConversationStore
from eunoe.system import clock

_BATCH_SIZE = 500
_ROWS: dict[ConversationStore, str] = {
    "prompts": """SELECT t.id, p.uid, s.id, s.host, '', t.created_at, t.text FROM prompts t
                  JOIN sessions s ON s.id = t.session_id JOIN projects p ON p.id = s.project_id WHERE t.id """,
    "history": """SELECT t.id, s.project_uid, s.name, s.host, t.speaker, t.created_at, t.text FROM turns t
                  JOIN sessions s ON s.id = t.session_id WHERE s.project_uid != '' AND t.id """,
}


def _is_wanted(channel: Channel, store: str) -> bool:
    return isinstance(channel.audience, Own) and bool(getattr(channel.audience, store))


def log_new(channel: Channel) -> None:
    """Add new prompts and history turns to the change log, if they sync. After an erasure, ask for a scrub."""
    db = channel.db
    for store in (each for each in _ROWS if _is_wanted(channel, each)):
        bookmark = db.value("SELECT value FROM meta WHERE name = ?", store)
        last, mark, erased_before = json.loads(bookmark) if bookmark else (0, "", "")
        if last and [each.uid for each in _read(db, store, "= ?", last).values()] != [mark]:
            last = 0  # it has been removed, and its number may have been used again
        # Erasing a session leaves no record in the log.
        erased = db.value("SELECT value FROM meta WHERE name = 'tombstones'") or ""
        if erased != erased_before:
            channel.to_scrub = True
            channel.save()
        while True:
            found = _read(db, store, f"> ? ORDER BY t.id LIMIT {_BATCH_SIZE}", last)
            with db.write(durable=False):
                for id, message in found.items():
                    _log(db, message.uid, json.dumps([store, id]))
                    last, mark = id, message.uid
                db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", store, json.dumps([last, mark, erased]))
            if len(found) < _BATCH_SIZE:
                break


def load(channel: Channel, uid: str, value: str | None) -> ConversationMessage | None:
    """Return the prompt or turn that a row of the change log points at, or None if it is gone or does not sync."""
    store, id = json.loads(value or "[null, 0]")
    found = _read(channel.db, store, "= ?", id).get(id) if store and _is_wanted(channel, store) else None
    return found if found and found.uid == uid else None


def receive(here: Workspace, channel: Channel, arrived: Sequence[ConversationMessage]) -> int:
    """Store received prompts and turns, erase those that arrive without text, and return how many were new."""
    db, wanted = here.db, {each.uid: each for each in arrived if _is_wanted(channel, each.store) and each.project_uid}
    if erased := {each.uid for each in arrived if each.uid in wanted and not each.text}:
        _erase_messages(here, channel, erased)
    new = {uid: each for uid, each in wanted.items() if uid not in erased and not changes.has(db, "talk", uid)}
    _add_turns(here, [each for each in new.values() if each.store == "history"])

    def store(uid: str) -> None:
        if uid in new and new[uid].store == "prompts" and here.settings.capture_prompts:
            with suppress(Invalid):
                _add_prompt(db, new[uid])
        _log(db, uid, None)
        channel.mark_seen("subject = ? AND kind = 'talk'", uid)

    db.for_each(wanted, store)
    return len(new)


def _erase_messages(here: Workspace, channel: Channel, uids: set[str]) -> None:
    log_new(channel)
    db, sql = here.db, f"SELECT subject, value FROM changes WHERE subject {AMONG} AND kind = 'talk'"
    found = list(filter(None, (load(channel, *row) for row in db.run(sql, json.dumps(list(uids))))))
    if turns := {(each.text, each.session) for each in found if each.store == "history"}:
        conversations.erase_quotes(here.home, lambda text, session: (text, session) in turns)
    if prompts := [(each.session, each.text) for each in found if each.store == "prompts"]:
        with db.write():
            db.run_many("DELETE FROM prompts WHERE session_id = ? AND text = ?", prompts)
            db.run_many("UPDATE sessions SET request = NULL WHERE id = ? AND request = ?", prompts)
        backup_cleanup.drop_removed_prompts(here)
        db.truncate_wal()
    channel.to_scrub |= bool(found)


def _add_prompt(db: Database, message: ConversationMessage) -> None:
    id = sessions.clean_id(message.session)
    if not sessions.find(db, id):
        times = dict.fromkeys(("started_at", "active_at", "ended_at", "settled_at"), min(message.at, clock.now()))
        project = project_sync.ensure(db, message.project_uid or "")
        db.insert("sessions", id=id, project_id=project.id, host=message.host, worktree="", branch="", **times)
    sql = "SELECT 1 FROM prompts WHERE session_id = ? AND created_at = ? AND text = ?"
    if not db.value(sql, id, message.at, message.text):
        db.insert("prompts", session_id=id, created_at=message.at, text=message.text)


def _add_turns(here: Workspace, turns: list[ConversationMessage]) -> None:
    for uid in dict.fromkeys(each.project_uid for each in turns):
        with here.db.write():
            there = Workspace(here.db, here.home, project=project_sync.ensure(here.db, uid or "").name)
        its = (each for each in turns if each.project_uid == uid)
        steps = (ReadStep("", 0, [Said(each.session, each.speaker, each.text, each.at, each.uid)]) for each in its)
        with storage.opened(here.home) as db:
            for _ in recording.Recorder(there, db).add_steps(steps):
                pass


def _read(db: Database, store: ConversationStore, condition: str, id: int) -> dict[int, ConversationMessage]:
    if store == "history" and not storage.exists(db.home):
        return {}
    with storage.opened(db.home) if store == "history" else nullcontext(db) as source:
        rows = source.run(_ROWS[store] + condition, id)
    return {
        id: ConversationMessage(
            format=FORMAT, uid=digest(store, session, speaker, at, text), store=store, project_uid=project_uid,
            session=session, host=host, speaker=speaker, at=at, text=text,
        )
        for id, project_uid, session, host, speaker, at, text in rows
    }  # fmt: skip


def _log(db: Database, uid: str, value: str | None) -> None:
    sql = "UPDATE changes SET value = coalesce(?, value) WHERE subject = ? AND kind = 'talk' RETURNING 1"
    if not db.run(sql, value, uid):
        changes.append(db, changes.OWN, "talk", uid, value=value)
