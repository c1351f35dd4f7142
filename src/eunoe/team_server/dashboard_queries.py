"""The dashboard's queries of a project's current memories: list, search and show one."""

from typing import NamedTuple

from eunoe.errors import Invalid, NotFound
from eunoe.sync.protocol.merge_rule import MergedMemory
from eunoe.team_server.database import Connection, rows
from eunoe.text import intake, terms

PAGE = 30
_MAX_LINKS = 100

_COLUMNS = "uid, title, {}, type, topic_key, author, branch, created_at, updated_at"
# As on a device, a memory is hidden if a live one supersedes it, directly or through others.
_CURRENT = """WITH RECURSIVE hidden (uid) AS (
                  SELECT other FROM verdicts v JOIN memories m ON m.uid = v.memory AND m.project_id = v.project_id
                  WHERE v.project_id = %(project)s AND verdict = 'supersedes'
                  UNION SELECT other FROM hidden JOIN verdicts ON memory = uid
                  WHERE project_id = %(project)s AND verdict = 'supersedes')
              SELECT {} FROM memories m
              WHERE project_id = %(project)s AND NOT EXISTS (SELECT FROM hidden WHERE uid = m.uid)"""


class Memory(NamedTuple):
    """A memory as the dashboard shows it."""

    uid: str
    title: str
    content: str
    type: str
    topic_key: str | None
    author: str
    branch: str | None
    created_at: float
    updated_at: float


class Page(NamedTuple):
    """One page of a list of memories."""

    memories: list[Memory]  # with the start of their content
    skipped: int
    omitted: int


class Link(NamedTuple):
    """A verdict that ties a memory to another."""

    verdict: str
    uid: str
    title: str


def table_row(state: MergedMemory, author: str, now: float) -> tuple[object, ...]:
    """Build the row of the table `memories`, with search terms, from a merged memory. Future dates become `now`."""
    text, meta = state.text, state.metadata
    dates = min(text.created_at, now), min(text.updated_at, now)
    memory = Memory(text.memory, text.title, text.content, meta.type, meta.topic_key, author, text.branch, *dates)
    title = set(terms.stems(terms.words(text.title)))
    rest = terms.stems(terms.words(f"{meta.topic_key or ''} {author} {text.content[: intake.MAX_CONTENT]}"))
    return *memory, list(title), list(title.union(rest))


def count(db: Connection, project_id: int) -> int:
    """Count a project's current memories: those that are neither deleted nor superseded."""
    return int(db.execute(_CURRENT.format("count(*)"), {"project": project_id}).fetchall()[0][0])


def page(db: Connection, project_id: int, number: int, query: str = "", type: str = "") -> Page:
    """Return a page of memories, newest first. A search needs all its words, and puts matches in the title first."""
    if len(query) > intake.MAX_QUERY:
        raise Invalid(f"The search is over the limit of {intake.MAX_QUERY:,} characters. Shorten it.")
    words = terms.words(intake.normalize(query), query=True)
    wanted, skipped = terms.stems(terms.without_stopwords(words) or words), (number - 1) * PAGE
    if query and not wanted:
        return Page([], 0, 0)
    values = {"project": project_id, "terms": wanted, "type": intake.normalize(type), "skipped": skipped}
    where, order = " AND type = %(type)s" if type else "", "updated_at DESC, uid"
    if wanted:
        where += " AND terms @> %(terms)s::text[]"
        order = f"title_terms @> %(terms)s::text[] DESC, {order}"
    listing = f"{_CURRENT.format(_COLUMNS.format('left(content, 600)'))}{where} ORDER BY {order}"
    found = [Memory(*each) for each in db.execute(f"{listing} LIMIT {PAGE} OFFSET %(skipped)s", values)]
    total = db.execute(_CURRENT.format("count(*)") + where, values).fetchall()[0][0]
    return Page(found, skipped, max(0, total - skipped - len(found)))


def with_links(db: Connection, project_id: int, uid: str) -> tuple[Memory, list[Link]]:
    """Return a memory and the verdicts that link it to others, or raise NotFound."""
    uid = intake.normalize(uid)
    sql = f"SELECT {_COLUMNS.format('content')} FROM memories WHERE uid = %s AND project_id = %s"
    if not (found := rows(db, sql, uid, project_id)):
        raise NotFound("")
    links = f"""SELECT CASE WHEN verdict = 'supersedes' AND other = %(uid)s THEN 'superseded' ELSE verdict END,
                       uid, title
                FROM verdicts v JOIN memories m ON m.project_id = v.project_id
                     AND uid = CASE WHEN memory = %(uid)s THEN other ELSE memory END
                WHERE v.project_id = %(project)s AND %(uid)s IN (memory, other) AND verdict != 'not_conflict'
                ORDER BY number DESC LIMIT {_MAX_LINKS}"""
    return Memory(*found[0]), [Link(*each) for each in db.execute(links, {"uid": uid, "project": project_id})]
