"""The store's record of one remote: its audience, which decides what may be sent, and how far sync has got."""

from collections.abc import Sequence
from typing import NamedTuple

from eunoe.memories import kinds, projects
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database, digest
from eunoe.sync.protocol import records

_MAX_EXAMPLES = 20
_ADD_STUBS = """INSERT INTO changes (stream, kind, subject, held)
                SELECT ?1, 'stub', subject, ?2 FROM changes JOIN memories ON uid = subject
                WHERE held & ?2 AND created_at < ?3 GROUP BY subject HAVING NOT max(kind = 'stub')"""


class LeftOut(NamedTuple):
    """A project that is not synced, by uid, name and aliases, so that it stays out if it is made again."""

    uid: str
    name: str
    aliases: tuple[str, ...] = ()


class Own(NamedTuple):
    """The audience of a git remote, the user's other devices, with the choices of what they are sent."""

    left_out: tuple[LeftOut, ...] = ()
    prompts: bool = False
    history: bool = False


class Enrolment(NamedTuple):
    """A local project that is shared as one of the team's."""

    project_uid: str  # on this device
    stream: str  # what the team calls it: 32 hexadecimal digits
    since: float = 0  # memories from before then stay here


class Team(NamedTuple):
    """The audience of a team server: the members of the enrolled projects."""

    enrolled: tuple[Enrolment, ...]


class Channel:
    """The sync state of one remote during a cycle: how far it has got, and which projects may go there."""

    def __init__(self, db: Database, name: str, address: str, audience: Own | Team) -> None:
        self.db, self.audience, self.is_team = db, audience, isinstance(audience, Team)
        self.recipient = address if self.is_team else changes.OWN  # as the table `recipients` names it
        self.closed: frozenset[str] = frozenset()  # streams that the remote refuses for now
        # This is stored, and made from the audience's repr: renaming its classes or fields makes devices start over.
        self._terms = digest(records.FORMAT, address, audience)
        self._enrolled = audience.enrolled if isinstance(audience, Team) else ()
        self.left_out = audience.left_out if isinstance(audience, Own) else ()
        self._streams: dict[str | None, str | None] = {}
        if not (row := db.row("SELECT id, terms, position, sent, to_scrub FROM channels WHERE name = ?", name)):
            with db.write():
                free = min(set(range(1, 63)) - set(db.column("SELECT id FROM channels")))  # its bit must fit
                row = db.insert("channels", id=free, name=name, terms="", position="", sent=0, to_scrub=0), "", "", 0, 0
        self.id, terms, self.position, self.sent, self.to_scrub = row
        self.bit = 1 << self.id
        if terms != self._terms:
            self.start_over(is_same_remote=False)

    def start_over(self, *, is_same_remote: bool = True) -> None:
        """Forget how far sync has got and what the remote has, so that all is read again and what it lacks is sent."""
        with self.db.write():
            since, sparing = max((each.since for each in self._enrolled), default=0), ""
            if is_same_remote and since:
                # A memory from before the enrolment is shared only because the team has had it. A stub remembers that.
                self.db.run(_ADD_STUBS, changes.OWN, self.bit, since)
                sparing = " AND kind != 'stub'"
            self.db.run(f"UPDATE changes SET held = held & ~?1 WHERE held & ?1{sparing}", self.bit)
            self.db.run("DELETE FROM set_aside WHERE channel_id = ?", self.id)
            self.db.update("channels", self.id, terms=self._terms)
            self.position, self.sent = "", 0
            self.save()

    def save(self) -> None:
        """Save how far this remote has been read and sent to, unless a restore has replaced the store meanwhile."""
        with self.db.write():
            sql = "UPDATE channels SET position = ?, sent = ?, to_scrub = ? WHERE id = ? AND terms = ?"
            self.db.run(sql, self.position, self.sent, self.to_scrub, self.id, self._terms)

    def mark_seen(self, where: str, *values: object) -> None:
        """Record that the remote has the changes that match `where`."""
        self.db.run(f"UPDATE changes SET held = held | {self.bit} WHERE {where}", *values)

    def clear_stream_cache(self) -> None:
        """Forget which project goes to which stream. Call it after projects are made or merged."""
        self._streams.clear()

    def stream(self, project_uid: str | None, type: str = "") -> str | None:
        """Return the remote's stream for a memory of this project and type, or None if it may not be sent there."""
        if self.is_team and (not project_uid or type in kinds.NEVER_SHARED):
            return None
        if project_uid not in self._streams:
            self._streams[project_uid] = self._find_stream(project_uid)
        return self._streams[project_uid]

    def enrolment(self, stream: str) -> Enrolment | None:
        return next((each for each in self._enrolled if each.stream == stream), None)

    def _find_stream(self, uid: str | None) -> str | None:
        project = projects.by_uid(self.db, uid) if uid else None
        if not self.is_team:
            is_named = any(each.uid == uid for each in self.left_out)
            return None if is_named or (project and is_left_out(self.db, project, self.left_out)) else changes.OWN
        for each in self._enrolled:
            if each.project_uid == uid or (project and project == projects.by_uid(self.db, each.project_uid)):
                return each.stream
        return None


class SetAside(NamedTuple):
    """A record on the remote that could not be used: where it is, and why."""

    source: str
    cause: str


class ChannelProgress(NamedTuple):
    """How far sync with one remote has got, and how many of its records could not be used."""

    bit: int
    sent: int
    position: str
    synced_at: float | None
    set_aside: int  # invalid records
    too_new: int  # records of a newer release
    examples: tuple[SetAside, ...]


def read_progress(db: Database, name: str) -> ChannelProgress:
    """Return how far sync has got with the remote of this name, without contacting it."""
    sql = "SELECT id, sent, position, synced_at FROM channels WHERE name = ?"
    id, sent, position, synced_at = db.row(sql, name) or (0, 0, "", None)
    total, too_new = db.row("SELECT count(*), coalesce(sum(is_newer), 0) FROM set_aside WHERE channel_id = ?", id)
    sql = f"SELECT source, cause FROM set_aside WHERE channel_id = ? AND NOT is_newer LIMIT {_MAX_EXAMPLES}"
    examples = tuple(map(SetAside._make, db.run(sql, id)))
    return ChannelProgress(1 << id, sent, position, synced_at, total - too_new, too_new, examples)


def left_out_entry(db: Database, project: Project) -> LeftOut:
    """Return the entry for git sync's config that leaves a project out."""
    return LeftOut(project.uid, project.name, tuple(projects.stored_aliases(db, project.id)))


def is_left_out(db: Database, project: Project, left_out: Sequence[LeftOut]) -> bool:
    """Return whether a project is among those left out of git sync, by uid, alias or name."""
    return project in (
        projects.by_uid(db, uid) or projects.by_aliases(db, list(aliases)) or projects.by_name(db, name)
        for uid, name, aliases in left_out
    )
