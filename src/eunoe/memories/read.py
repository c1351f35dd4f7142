"""Reading memories. Every one comes with its caveats, so that no surface can show it without them."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from eunoe import clock
from eunoe.errors import NotFound
from eunoe.memories import filters
from eunoe.memories.filters import EVERYTHING_HERE, Filter, Only
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database


class Caveat(NamedTuple):
    # `challenged`: a newer memory is close to this one, and nobody has judged the pair yet.
    kind: Literal["superseded", "conflict", "challenged"]
    other_id: int
    other_title: str


class Memory(NamedTuple):
    id: int
    source_id: str | None
    title: str
    content: str
    type: str
    scope: str
    project: str | None
    topic_key: str | None
    origin: str
    pinned: bool
    created_at: float
    updated_at: float
    review_at: float | None
    deleted_at: float | None
    superseded_by: int | None
    session: str | None
    host: str | None
    worktree: str | None
    branch: str | None
    commit: str | None
    subfolder: str | None
    uid: str
    project_id: int | None
    digest: str
    caveats: tuple[Caveat, ...] = ()


class Version(NamedTuple):
    number: int
    action: str
    origin: str
    created_at: float
    type: str
    scope: str
    title: str
    content: str


class Page(NamedTuple):
    memories: list[Memory]
    omitted: int


class Timeline(NamedTuple):
    before: list[Memory]
    focus: Memory
    after: list[Memory]


class Stats(NamedTuple):
    memories: int
    superseded: int
    pinned: int
    deleted: int
    projects: int
    sessions: int
    prompts: int
    by_type: dict[str, int]


_MEMORIES = """
    SELECT m.id, m.source_id, v.title, v.content, m.type, m.scope, p.name, m.topic_key, v.origin, m.pinned,
           m.created_at, m.updated_at, m.review_at, m.deleted_at, m.superseded_by, m.session_id, m.host, m.worktree,
           m.branch, m.commit_id, m.subfolder, m.uid, m.project_id, m.digest
    FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value
    JOIN versions v ON v.id = m.version_id LEFT JOIN projects p ON p.id = m.project_id"""

_CAVEATS = """
    WITH mine AS (SELECT m.* FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value),
    links (id, kind, other_id) AS (
        SELECT id, 'superseded', superseded_by FROM mine
        UNION ALL
        SELECT mine.id, iif(r.verdict = 'pending', 'challenged', 'conflict'), o.id
        FROM mine CROSS JOIN relations r ON r.from_id = mine.id OR r.to_id = mine.id
        CROSS JOIN memories o ON o.id = r.from_id + r.to_id - mine.id
        WHERE o.deleted_at IS NULL AND o.superseded_by IS NULL AND o.reach IN (0, mine.reach)
          AND (+r.verdict = 'conflicts_with'
               OR +r.verdict = 'pending' AND (o.updated_at, o.id) > (mine.updated_at, mine.id)))
    SELECT links.id, kind, o.id, v.title
    FROM links CROSS JOIN memories o ON o.id = other_id JOIN versions v ON v.id = o.version_id
    ORDER BY kind DESC, o.updated_at DESC"""


def many(db: Database, ids: Iterable[int]) -> list[Memory]:
    """Those that exist, in the order asked for."""
    if not (ids := list(ids)):
        return []
    wanted = json.dumps(ids)
    caveats: dict[int, list[Caveat]] = {}
    for id, *caveat in db.run(_CAVEATS, wanted):
        caveats.setdefault(id, []).append(Caveat(*caveat))
    return [
        Memory._make([*row[:9], bool(row[9]), *row[10:], tuple(caveats.get(row[0], ()))])
        for row in db.run(_MEMORIES, wanted)
    ]


def get(here: Workspace, id: int) -> Memory:
    """Any memory of the store, deleted and superseded ones too."""
    if found := many(here.db, [id]):
        return found[0]
    raise NotFound(f"There is no memory #{id}. Search for it to get its number.")


def versions(here: Workspace, id: int) -> list[Version]:
    """Newest first."""
    sql = """SELECT row_number() OVER (ORDER BY id), action, origin, created_at, type, scope, title, content
             FROM versions WHERE memory_id = ? ORDER BY id DESC"""
    return [Version(*row) for row in here.db.run(sql, get(here, id).id)]


def current_ids(db: Database, filter: Filter, limit: int, also: str = "1", *values: Any) -> list[int]:
    """Live memories that nothing supersedes, newest first. `also` is a further condition on `m`."""
    where, known = filter.sql()
    sql = f"SELECT m.id FROM memories m WHERE {where} AND m.superseded_by IS NULL AND {also}"
    return db.column(f"{sql} ORDER BY m.updated_at DESC, m.id DESC LIMIT ?", *known, *values, limit)


def count(db: Database, filter: Filter, also: str = "1", *values: Any) -> int:
    where, known = filter.sql()
    sql = f"SELECT count(*) FROM memories m WHERE {where} AND m.superseded_by IS NULL AND {also}"
    return int(db.value(sql, *known, *values))


def recent(here: Workspace, limit: int = 20, only: Only = EVERYTHING_HERE, *, pinned: bool = False) -> Page:
    return _page(here, only, limit, "m.pinned" if pinned else "1")


def due_for_review(here: Workspace, limit: int = 20, only: Only = EVERYTHING_HERE) -> Page:
    return _page(here, only, limit, "m.review_at <= ?", clock.now())


def deleted(here: Workspace, limit: int = 20, only: Only = EVERYTHING_HERE) -> Page:
    where, values = filters.build(here, only).sql(deleted=True)
    ids = here.db.column(f"SELECT id FROM memories m WHERE {where} ORDER BY deleted_at DESC", *values)
    return Page(many(here.db, ids[:limit]), len(ids[limit:]))


def timeline(here: Workspace, id: int, before: int = 5, after: int = 5) -> Timeline:
    """What was saved around a memory: in its session, or in its project if it has no session."""
    focus = get(here, id)
    among, key = ("session_id", focus.session) if focus.session else ("reach", focus.project_id or 0)
    sql = f"""SELECT id FROM memories WHERE {among} = ? AND deleted_at IS NULL AND superseded_by IS NULL
              AND (created_at, id) {{0}} (?, ?) ORDER BY created_at {{1}}, id {{1}} LIMIT ?"""
    earlier = here.db.column(sql.format("<", "DESC"), key, focus.created_at, id, before)
    later = here.db.column(sql.format(">", "ASC"), key, focus.created_at, id, after)
    return Timeline(many(here.db, reversed(earlier)), focus, many(here.db, later))


def stats(here: Workspace) -> Stats:
    """Of the whole store."""
    db, live = here.db, "FROM memories WHERE deleted_at IS NULL"
    memories, superseded, pinned = db.row(f"SELECT count(*), count(superseded_by), total(pinned) {live}")
    by_type = dict(db.run(f"SELECT type, count(*) {live} GROUP BY 1 ORDER BY 2 DESC"))
    stored, *others = (
        db.value(f"SELECT count(*) FROM {name}") for name in ("memories", "projects", "sessions", "prompts")
    )
    return Stats._make([memories, superseded, int(pinned), stored - memories, *others, by_type])


def _page(here: Workspace, only: Only, limit: int, also: str, *values: Any) -> Page:
    filter = filters.build(here, only)
    with here.db.snapshot():
        ids = current_ids(here.db, filter, limit, also, *values)
        return Page(many(here.db, ids), count(here.db, filter, also, *values) - len(ids))
