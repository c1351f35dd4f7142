"""Making the store's tables show what the merge rule makes of the records that it has."""

import json
from typing import Any

from eunoe.memories import relations, verdicts, write
from eunoe.recall import index
from eunoe.store import announcements, changes
from eunoe.store.database import Database
from eunoe.sync import joining, rule, stored
from eunoe.sync.records import Version

_OF_MEMORY = ("created_at", "source_id", "session_id", "host", "branch", "commit_id", "subfolder")
_MARKED = {"pin": "pinned", "mute": "muted", "review": "reviewed_at"}


def add_memory(db: Database, version: Version, held: int, *, unpaired: bool) -> int:
    """As its only version has it. The caller indexes it."""
    fields = {name: getattr(version, name) for name in _OF_MEMORY} | _columns(db, version, version)
    deleted_at = version.at if version.deleted else None
    id = db.insert("memories", uid=version.memory, deleted_at=deleted_at, unpaired=unpaired, **fields)
    db.update("memories", id, version_id=add_version(db, id, version, held))
    _pair_by_topic(db, id, fields)
    return id


def add_version(db: Database, memory_id: int, version: Version, held: int) -> int:
    id = db.insert("versions", memory_id=memory_id, session_id=version.session_id, **_row(version))
    _log(db, id, version, held)
    return id


def replace_version(db: Database, id: int, version: Version, held: int) -> None:
    db.update("versions", id, **_row(version))
    db.run("UPDATE memories SET created_at = min(created_at, ?) WHERE uid = ?", version.created_at, version.memory)
    db.run(
        "UPDATE changes SET kind = 'stub', version_id = NULL WHERE subject = ? AND version_id = ?", version.memory, id
    )
    _log(db, id, version, held)


def settle(db: Database, id: int, erased: set[str], *, may_fork: bool = False) -> list[int]:
    """Returns the forks that it made. Those wait for the end of a pull, since the rest may show there is no rival."""
    sql = "SELECT uid, digest, topic_key, project_id, deleted_at NOTNULL, reviewed_at FROM memories WHERE id = ?"
    uid, *before, reviewed_at = db.row(sql, id)
    state = rule.resolve([*stored.versions(db, "v.memory_id = ?", id), *stored.withdrawals(db, uid)])
    assert state
    forks = {each.uid: rule.fork(each) for each in state.rivals}
    forks = {rival: new for rival, new in forks.items() if not _is_known(db, new.memory, erased)}
    # An edit made before the fork is must not follow its rival, or that would never be seen.
    heads = [each for each in dict.fromkeys([*state.heads, state.text.uid]) if may_fork or each not in forks]
    fields = _columns(db, state.text, state.filing, reviewed_at)
    current = db.value("SELECT id FROM versions WHERE uid = ?", state.text.uid)
    db.update("memories", id, version_id=current, deleted_at=state.deleted_at, heads=" ".join(heads), **fields)
    after = [fields["digest"], fields["topic_key"], fields["project_id"], state.deleted_at is not None]
    if after != before or not db.value("SELECT 1 FROM passages WHERE memory_id = ?", id):
        index.refresh(db, id)
        _pair_by_topic(db, id, fields)
    if after != before and state.deleted_at and not state.text.deleted and state.text.uid in state.heads:
        told = f"#{id} was deleted on one machine and edited on another. `eunoe restore {id}` brings back the edit."
        announcements.post(db.home, told)
    if fields["project_id"] != before[2]:
        db.update("memories", id, anchored=False)
    verdicts.settle(db, id)
    is_open = bool(forks) and not may_fork
    db.run("UPDATE changes SET waiting = ?1 WHERE subject = ?2 AND kind = 'version' AND waiting != ?1", is_open, uid)
    return [_fork(db, id, new) for new in forks.values()] if may_fork else []


def show_mark(db: Database, change: int) -> None:
    """One whose memories have not arrived goes on waiting."""
    if not (row := db.row("SELECT kind, subject, value FROM changes WHERE id = ? AND waiting", change)):
        return
    kind, subject, value = row[0], row[1], json.loads(row[2])
    if kind == "relation":
        a, b = (stored.memory_id(db, uid) for uid in value[:2])
        if a and b:
            db.update("changes", change, waiting=False, value=json.dumps(value[: stored.RULING]))
            _show_verdict(db, a, b, *value[2:])
    elif id := stored.memory_id(db, subject):
        db.update("changes", change, waiting=False)
        db.update("memories", id, **{_MARKED[kind]: (value or None) if kind == "review" else bool(value)})
        if kind == "review" and value:
            type, due = db.row("SELECT type, review_at FROM memories WHERE id = ?", id)
            db.update("memories", id, review_at=_next_review(type, due, value))


def _show_verdict(db: Database, a: int, b: int, verdict: str, *grounds: Any) -> None:
    id = relations.between(db, a, b) or relations.propose(db, a, b)
    if verdict == relations.PENDING or not id:
        return
    fields = dict(zip(("confidence", "judged_by", "updated_at", "reason", "evidence"), grounds, strict=True))
    db.update("relations", id, from_id=a, to_id=b, verdict="conflicts_with", **fields)
    if verdict == "supersedes" and a in verdicts.chain(db, b):
        verdicts.log(db, id)  # verdicts from several devices would close a circle, and hide all that is in it
    else:
        db.update("relations", id, verdict=verdict)
    verdicts.settle(db, a, b)


def _is_known(db: Database, memory: str, erased: set[str]) -> bool:
    return memory in erased or changes.has(db, "tombstone", memory) or bool(stored.memory_id(db, memory))


def _fork(db: Database, winner: int, version: Version) -> int:
    id = add_memory(db, version, 0, unpaired=False)
    index.add(db, [id])
    pair = relations.between(db, winner, id) or relations.propose(db, winner, id)
    if pair and not changes.has(db, "relation", db.value("SELECT uid FROM relations WHERE id = ?", pair)):
        verdicts.log(db, pair, 0)  # the one question that travels: a device that meets no conflict gets the fork too
    return id


def _pair_by_topic(db: Database, id: int, fields: dict[str, Any]) -> None:
    """Two devices may each have begun a memory with one topic key."""
    if fields["topic_key"]:
        sql = """SELECT id FROM memories WHERE topic_key = ? AND +reach = ? AND scope = ? AND id != ?
                 AND deleted_at IS NULL AND superseded_by IS NULL AND digest != ? ORDER BY id DESC LIMIT 1"""
        place = fields["topic_key"], fields["project_id"] or 0, fields["scope"]
        for holder in db.column(sql, *place, id, fields["digest"]):
            relations.propose(db, id, holder)


def _columns(db: Database, text: Version, filing: Version, reviewed_at: float | None = None) -> dict[str, Any]:
    project_id = joining.project_for(db, filing.project_uid).id if filing.project_uid else None
    draft = write.Draft(text.title, text.content, filing.type, filing.scope, filing.topic_key)
    due = (text if text.type == filing.type else filing).review_at
    dates = {"updated_at": text.updated_at, "review_at": _next_review(filing.type, due, reviewed_at)}
    return write.current_columns(draft, project_id) | dates


def _next_review(type: str, due: float | None, reviewed_at: float | None) -> float | None:
    renewed = write.review_date(type, reviewed_at) if reviewed_at else None
    return max(due or 0, renewed) if renewed else due


def _row(version: Version) -> dict[str, Any]:
    same = "uid action origin author project_uid scope type topic_key deleted updated_at review_at title content"
    fields = {name: getattr(version, name) for name in same.split()}
    return fields | {"parents": " ".join(version.parents), "created_at": version.at, "made_by": version.by}


def _log(db: Database, id: int, version: Version, held: int) -> None:
    stream = write.stream(version.project_uid, version.type)
    changes.append(db, stream, "version", version.memory, id, author=version.by, held=held)
