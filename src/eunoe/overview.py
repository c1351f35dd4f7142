"""What the terminal UI and the web page show, gathered once for both. Each stays quick however large the store is."""

import difflib
import time
from collections import Counter
from typing import Literal, NamedTuple

from eunoe import anchors, clock
from eunoe.actions import check
from eunoe.anchors import verdicts
from eunoe.anchors.records import DRIFTED, Verdict
from eunoe.memories import browse, filters, read, relations
from eunoe.memories.browse import Page, Version
from eunoe.memories.filters import EVERYTHING_HERE, Only
from eunoe.memories.read import Memory
from eunoe.memories.relations import Relation
from eunoe.memories.workspace import Workspace

Shelf = Literal["current", "pinned", "muted", "deleted"]


class Detail(NamedTuple):
    memory: Memory
    versions: list[Version]  # newest first
    relations: list[Relation]
    anchors: list[Verdict]


class Day(NamedTuple):
    date: str  # local, as 2026-03-31
    saved: int  # memories
    told: int  # times that an agent was told something


class Dashboard(NamedTuple):
    memories: int
    by_type: dict[str, int]
    pinned: int
    conflicts: int  # pairs that wait for a verdict
    drifted: int  # when last checked
    days: list[Day]  # oldest first


class Line(NamedTuple):
    sign: Literal["+", "-", " ", "…"]  # the last stands for lines that are the same
    text: str


def listing(
    here: Workspace,
    only: Only = EVERYTHING_HERE,
    *,
    shelf: Shelf = "current",
    session: str | None = None,
    limit: int = 50,
    offset: int = 0,
) -> Page:
    """Newest first. `omitted` counts those after the page."""
    where, values = filters.build(here, only).sql(deleted=shelf == "deleted")
    where += {"pinned": " AND m.pinned = 1", "muted": " AND m.muted = 1"}.get(shelf, "")
    where += " AND m.superseded_by IS NULL" * (shelf != "deleted") + " AND m.session_id = ?" * bool(session)
    values += [session] * bool(session)
    sql = f"SELECT m.id FROM memories m WHERE {where} ORDER BY m.updated_at DESC, m.id DESC LIMIT ? OFFSET ?"
    ids = here.db.column(sql, *values, limit, offset)
    total = here.db.value(f"SELECT count(*) FROM memories m WHERE {where}", *values)
    return Page(anchors.checked(here, read.many(here.db, ids)), max(0, total - offset - len(ids)))


def detail(here: Workspace, id: int) -> Detail:
    memory = check.get(here, id)
    cited = verdicts.of(here, [memory]).get(id, [])
    return Detail(memory, browse.versions(here, id), relations.of(here, id), cited)


def drifted(here: Workspace, limit: int = 50) -> Page:
    """Those that had drifted when last checked, and still have. `actions.check.check` looks at all the others."""
    ids = _last_seen_drifted(here)
    memories = anchors.checked(here, read.many(here.db, ids[:limit]))
    return Page([each for each in memories if each.state in (*DRIFTED, "unchecked")], len(ids[limit:]))


def dashboard(here: Workspace, only: Only = EVERYTHING_HERE, days: int = 30) -> Dashboard:
    db, filter, start = here.db, filters.build(here, only), clock.now() - days * clock.DAY
    where, values = filter.sql()
    current = f"FROM memories m WHERE {where} AND m.superseded_by IS NULL"
    by_type = dict(db.run(f"SELECT m.type, count(*) {current} GROUP BY 1 ORDER BY 2 DESC, 1", *values))
    # By the quarter of an hour, which every time zone's midnight falls on.
    saved = db.run(
        f"SELECT CAST(m.updated_at / 900 AS INTEGER), count(*) {current} AND m.updated_at > ? GROUP BY 1",
        *values,
        start,
    )
    told = db.run(
        """SELECT CAST(told_at / 900 AS INTEGER), count(*) FROM tellings t JOIN sessions s ON s.id = t.session_id
           WHERE told_at > ? AND (? OR s.project_id = ?) GROUP BY 1""",
        start,
        only.all_projects,
        here.project and here.project.id,
    )
    saves, tellings = _by_day(saved), _by_day(told)
    dates = sorted({_date(at) for at in range(int(start), int(clock.now()) + 1, clock.HOUR)} | {_date(clock.now())})[
        -days:
    ]
    return Dashboard(
        sum(by_type.values()),
        by_type,
        read.count(db, filter, "m.pinned = 1"),
        relations.counts(here, only)[relations.PENDING],
        len(_last_seen_drifted(here)),
        [Day(date, saves[date], tellings[date]) for date in dates],
    )


def diff(earlier: Version | None, version: Version, context: int = 2) -> list[Line]:
    """What a version changed. The first line of each is its title, type and scope."""

    def lines(each: Version | None) -> list[str]:
        return f"{each.title} [{each.type}, {each.scope}]\n{each.content}".split("\n") if each else []

    found = list(difflib.unified_diff(lines(earlier), lines(version), n=context, lineterm=""))[3:]
    signs: dict[str, Literal["+", "-", " "]] = {"+": "+", "-": "-", " ": " "}
    return [Line(signs[each[0]], each[1:]) if each[0] in signs else Line("…", "") for each in found]


def _last_seen_drifted(here: Workspace) -> list[int]:
    return here.db.column(
        """SELECT DISTINCT m.id FROM findings f CROSS JOIN anchors a ON a.id = f.anchor_id
           CROSS JOIN memories m ON m.id = a.memory_id
           WHERE f.state != 'fresh' AND f.state IN ('changed', 'gone') AND f.root = ? AND m.project_id = ?
             AND m.deleted_at IS NULL AND m.superseded_by IS NULL ORDER BY m.updated_at DESC""",
        here.place.root,
        here.project and here.project.id,
    )


def _by_day(quarters: list[tuple[int, int]]) -> Counter[str]:
    days = Counter[str]()
    for quarter, count in quarters:
        days[_date(quarter * 900)] += count
    return days


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))
