"""Prompts and history, for those who ask for them. The change log points at each, and holds none of their text."""

import json
from collections.abc import Sequence
from contextlib import suppress

from eunoe import clock
from eunoe.actions import upkeep
from eunoe.errors import Invalid
from eunoe.history import archive, erasure, recording
from eunoe.history.bookmarks import Step
from eunoe.hosts.said import Said
from eunoe.memories import sessions
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import AMONG, Database, digest
from eunoe.sync import joining
from eunoe.sync.channel import Channel, Own
from eunoe.sync.records import FORMAT, Talk, TalkStore

_AT_ONCE = 500
_ROWS: dict[TalkStore, str] = {
    "prompts": """SELECT t.id, p.uid, s.id, s.host, '', t.created_at, t.text FROM prompts t
                  JOIN sessions s ON s.id = t.session_id JOIN projects p ON p.id = s.project_id WHERE t.id """,
    "history": """SELECT t.id, s.project_uid, s.name, s.host, t.speaker, t.created_at, t.text FROM turns t
                  JOIN sessions s ON s.id = t.session_id WHERE s.project_uid != '' AND t.id """,
}


def is_wanted(channel: Channel, store: str) -> bool:
    return isinstance(channel.audience, Own) and bool(getattr(channel.audience, store))


def note(channel: Channel) -> None:
    """Log what has been said since the last cycle. Hooks, which record it, have no time to."""
    db = channel.db
    for store in (each for each in _ROWS if is_wanted(channel, each)):
        last, mark, erased = json.loads(db.value("SELECT value FROM meta WHERE name = ?", store) or '[0, "", ""]')
        if last and [each.uid for each in _read(db, store, "= ?", last).values()] != [mark]:
            last = 0  # it has been removed, and its number may have been used again
        # Erasing a session leaves no record in the log.
        if erased != (erased := db.value("SELECT value FROM meta WHERE name = 'tombstones'") or ""):
            channel.to_scrub = True
            channel.save()
        while True:
            found = _read(db, store, f"> ? ORDER BY t.id LIMIT {_AT_ONCE}", last)
            with db.write(durable=False):
                for id, said in found.items():
                    _log(db, said.uid, json.dumps([store, id]))
                    last, mark = id, said.uid
                db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", store, json.dumps([last, mark, erased]))
            if len(found) < _AT_ONCE:
                break


def record(channel: Channel, uid: str, value: str | None) -> Talk | None:
    """None once it has been removed or blanked here."""
    store, id = json.loads(value or "[null, 0]")
    found = _read(channel.db, store, "= ?", id).get(id) if store and is_wanted(channel, store) else None
    return found if found and found.uid == uid else None


def take(here: Workspace, channel: Channel, arrived: Sequence[Talk]) -> int:
    """Returns how many were news. One that was removed here keeps its row in the log, and so does not come back."""
    db, wanted = here.db, {each.uid: each for each in arrived if is_wanted(channel, each.store) and each.project_uid}
    if erased := {each.uid for each in arrived if each.uid in wanted and not each.text}:
        _remove(here, channel, erased)
    news = {uid: each for uid, each in wanted.items() if uid not in erased and not changes.has(db, "talk", uid)}
    _add_turns(here, [each for each in news.values() if each.store == "history"])

    def store(uid: str) -> None:
        if uid in news and news[uid].store == "prompts" and here.settings.capture_prompts:
            with suppress(Invalid):
                _add_prompt(db, news[uid])
        _log(db, uid, None)
        channel.hold("subject = ? AND kind = 'talk'", uid)

    for _ in db.in_batches(wanted, store):
        pass
    return len(news)


def _remove(here: Workspace, channel: Channel, uids: set[str]) -> None:
    note(channel)
    db, sql = here.db, f"SELECT subject, value FROM changes WHERE subject {AMONG} AND kind = 'talk'"
    found = [said for row in db.run(sql, json.dumps(list(uids))) if (said := record(channel, *row))]
    if turns := {(each.text, each.session) for each in found if each.store == "history"}:
        erasure.blank(here.home, lambda *said: said in turns)
    if prompts := [(each.session, each.text) for each in found if each.store == "prompts"]:
        with db.write():
            db.run_many("DELETE FROM prompts WHERE session_id = ? AND text = ?", prompts)
            db.run_many("UPDATE sessions SET request = NULL WHERE id = ? AND request = ?", prompts)
        upkeep.follow_prompts(here)
        db.flush_log()
    channel.to_scrub |= bool(found)


def _add_prompt(db: Database, said: Talk) -> None:
    if not sessions.find(db, id := sessions.clean_id(said.session)):
        times = dict.fromkeys(("started_at", "active_at", "ended_at", "settled_at"), min(said.at, clock.now()))
        project = joining.project_for(db, said.project_uid or "")
        db.insert("sessions", id=id, project_id=project.id, host=said.host, worktree="", branch="", **times)
    if not db.value(
        "SELECT 1 FROM prompts WHERE session_id = ? AND created_at = ? AND text = ?", id, said.at, said.text
    ):
        db.insert("prompts", session_id=id, created_at=said.at, text=said.text)


def _add_turns(here: Workspace, turns: list[Talk]) -> None:
    for uid in dict.fromkeys(each.project_uid for each in turns):
        with here.db.write():
            there = Workspace(here.db, here.home, project=joining.project_for(here.db, uid or "").name)
        its = (each for each in turns if each.project_uid == uid)
        steps = (Step("", 0, [Said(each.session, each.speaker, each.text, each.at, each.uid)]) for each in its)
        with archive.opened(here.home) as db:
            for _ in recording.Recorder(there, db).take_all(steps):
                pass


def _read(db: Database, store: TalkStore, test: str, id: int) -> dict[int, Talk]:
    if store == "prompts":
        rows = db.run(_ROWS[store] + test, id)
    elif archive.exists(db.home):
        with archive.opened(db.home) as history:
            rows = history.run(_ROWS[store] + test, id)
    else:
        rows = []
    return {
        id: Talk(
            format=FORMAT, uid=digest(store, session, speaker, at, text), store=store, project_uid=project_uid,
            session=session, host=host, speaker=speaker, at=at, text=text,
        )
        for id, project_uid, session, host, speaker, at, text in rows
    }  # fmt: skip


def _log(db: Database, uid: str, value: str | None) -> None:
    if not db.run(
        "UPDATE changes SET value = coalesce(?, value) WHERE subject = ? AND kind = 'talk' RETURNING 1", value, uid
    ):
        changes.append(db, changes.OWN, "talk", uid, value=value)
