"""Reading the part of the store that an export covers, as archive records. Use it within one snapshot."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from eunoe.memories import archive, confidences, projects
from eunoe.memories.archive import Record
from eunoe.memories.filters import Filter
from eunoe.store.database import Database


class Note(NamedTuple):
    """A live memory with its current version, for the readable formats."""

    memory: archive.Memory
    current: archive.Version
    project: str | None
    superseded_by: str | None  # a uid
    links: list[tuple[str, str]]  # each verdict, and the other memory's uid


class Selection:
    """The memories that match a filter, with their projects, pairs and sessions."""

    def __init__(self, db: Database, filter: Filter) -> None:
        self._db, self._reach = db, filter.reach
        (live, values), (deleted, _) = filter.sql(), filter.sql(deleted=True)
        self._is_whole = filter._replace(reach=None, hides_confidences=False) == Filter()  # only a project narrows it
        self.ids: list[int] = db.column(f"SELECT id FROM memories m WHERE {live} OR {deleted} ORDER BY id", *values * 2)

    def memories(self) -> Iterator[archive.Memory]:
        for id in self.ids:
            yield self._memory(id, confidences.visible_version(self._db))

    def notes(self, ids: list[int]) -> Iterator[Note]:
        names, links = dict(self._db.run("SELECT uid, name FROM projects")), defaultdict(list)
        for relation in self.relations(ids):
            links[relation.from_uid].append((relation.verdict, relation.to_uid))
        sql = """SELECT m.id, winner.uid FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value
                 LEFT JOIN memories winner ON winner.id = m.superseded_by WHERE m.deleted_at IS NULL"""
        for id, winner in self._db.run(sql, json.dumps(ids)):
            memory = self._memory(id, "id = (SELECT version_id FROM memories WHERE id = ?1)")
            current = memory.versions[-1]
            yield Note(memory, current, names.get(current.project_uid), winner, links[memory.uid])

    def relations(self, ids: list[int]) -> Iterator[archive.Relation]:
        """Yield the pairs of which both memories are among these."""
        wanted, uid = set(ids), "(SELECT uid FROM memories WHERE id = {})"
        ends = {"from_uid": uid.format("from_id"), "to_uid": uid.format("to_id")}
        for id, start, end in self._db.run("SELECT id, from_id, to_id FROM relations ORDER BY id"):
            if start in wanted and end in wanted:
                yield from self._records(archive.Relation, "relations WHERE id = ?", id, ends)

    def projects(self) -> Iterator[archive.Project]:
        visible = confidences.visible_project(self._db, "p")
        for id in self._db.column(f"SELECT id FROM projects p WHERE {visible} ORDER BY id"):
            if self._reach is None or id in self._reach:
                folders = tuple(self._records(archive.Folder, "folders WHERE project_id = ? ORDER BY path", id))
                aliases = tuple(projects.stored_aliases(self._db, id))
                yield from self._records(archive.Project, "projects WHERE id = ?", id, aliases=aliases, folders=folders)

    def sessions(self) -> Iterator[archive.Session]:
        """Yield the sessions, or none if the filter narrows by more than the project."""
        project = {"project_uid": "(SELECT uid FROM projects WHERE id = project_id)"}
        for id, project_id in self._db.run("SELECT id, project_id FROM sessions ORDER BY started_at, id"):
            if self._is_whole and (self._reach is None or project_id in self._reach):
                prompts = self._records(archive.Prompt, "prompts WHERE session_id = ? ORDER BY id", id)
                edits = self._records(archive.Edit, "edits WHERE session_id = ? ORDER BY path", id)
                source = "sessions WHERE id = ?"
                yield from self._records(archive.Session, source, id, project, prompts=prompts, edits=edits)

    def _memory(self, id: int, which: str) -> archive.Memory:
        order = "id = (SELECT version_id FROM memories WHERE id = ?1), id"
        versions = self._records(archive.Version, f"versions WHERE memory_id = ?1 AND {which} ORDER BY {order}", id)
        # After a sync, the current text may have another device's uid for its project, or another version's labels.
        sql = """SELECT p.uid, scope, type, topic_key, deleted_at FROM memories m
                 LEFT JOIN projects p ON p.id = project_id WHERE m.id = ?"""
        now = versions[-1]
        now.project_uid, now.scope, now.type, now.topic_key, deleted_at = self._db.row(sql, id)
        now.deleted = deleted_at is not None
        return self._records(archive.Memory, "memories WHERE id = ?", id, versions=versions)[0]

    def _records(
        self, record: type[Record], source: str, key: object, computed: dict[str, str] | None = None, **lists: Any
    ) -> list[Record]:
        """Read rows as archive records. `computed` gives the SQL of further fields."""
        fields = {name: name for name in archive.COLUMNS[record]} | (computed or {})
        rows = self._db.run(f"SELECT {', '.join(fields.values())} FROM {source}", key)
        return [archive.of_row(record, dict(zip(fields, row, strict=True)) | lists) for row in rows]
