"""Importing from Engram and Leteo, whose databases and exports share their columns. Older versions lack some."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from eunoe.errors import Invalid
from eunoe.transfer.importers.fields import Fields, parse, read_object
from eunoe.transfer.importers.file_reading import read_text
from eunoe.transfer.importers.source import Source, SourceLink, SourceProject, SourcePrompt, SourceRow, SourceSession
from eunoe.transfer.importers.sqlite import Tables

Table = Callable[[str], Iterable[Fields]]

_ENTITIES = {"session": "sessions", "observation": "observations", "prompt": "prompts", "relation": "relations"}
_BOOKKEEPING = (
    "tool_name normalized_hash revision_count duplicate_count last_seen_at expires_at embedding embedding_model "
    "embedding_created_at prompt_sync_id status ownership_mode declared runtime_lease_expires_at "
    "local_creation_project deleted"
)


def read_database(source: Source, tables: Tables) -> None:
    source.format = "Leteo" if "prompts" in tables.names else "Engram"
    _read(source, tables.rows)


def read_export(source: Source, export: Fields) -> None:
    def table(name: str) -> Iterator[Fields]:
        name = "relations" if name == "memory_relations" else name
        for number, record in enumerate(export.items(name), 1):
            where = f"{name}, item {number}"
            with source.reading(where):
                yield Fields(where, record)

    source.format = source.format or "Engram or Leteo"
    _read(source, table)
    source.note_unread(export, known="version exported_at")


def read_chunks(source: Source, folder: Path) -> None:
    """Add the memories and sessions of a repository's `.engram` folder to the source. Later chunks amend earlier."""
    source.format = "Engram"
    listed = (Fields("", each) for each in read_object(folder / "manifest.json").items("chunks") if type(each) is dict)
    order = {f"{each.text('id')}.jsonl.gz": number for number, each in enumerate(listed)}
    files = sorted((folder / "chunks").glob("*.jsonl.gz"), key=lambda file: (order.get(file.name, len(order)), file))
    for name in sorted(order.keys() - {file.name for file in files}):
        source.left_out.add("A chunk that the manifest names is missing. Pull, and import again.", name)
    latest: dict[str, dict[str, Any]] = {table: {} for table in _ENTITIES.values()}
    for file in files:
        with source.reading(file.name):
            chunk = Fields(file.name, parse(read_text(file)))
            for table, records in latest.items():
                records.update((_key(Fields(file.name, record)), record) for record in chunk.items(table))
            for mutation in chunk.items("mutations"):
                _apply_mutation(source, latest, Fields(file.name, mutation))
    read_export(source, Fields("", {table: list(records.values()) for table, records in latest.items()}))
    # The repository that holds the chunks identifies the project better than a path from another machine.
    names = {row.project.name for row in source.rows if row.project}
    if len(names) == 1:
        project = SourceProject(names.pop(), str(folder.parent))
        source.rows = [row._replace(project=row.project and project) for row in source.rows]


def _apply_mutation(source: Source, latest: dict[str, dict[str, Any]], mutation: Fields) -> None:
    """Apply an Engram chunk's logged insert, update or deletion to `latest`, the records so far by table and key."""
    if not (table := _ENTITIES.get(mutation.text("entity"))):
        return
    payload = mutation.raw("payload")
    payload = (parse(payload) if isinstance(payload, str) else payload) or {}
    fields, records = Fields(mutation.where, payload), latest[table]
    key = mutation.text("entity_key") or _key(fields)
    if mutation.text("op") != "delete":
        records[key] = records.get(key, {}) | payload
    elif table == "observations" and key in records and not fields.flag("hard_delete"):
        records[key] |= {"deleted_at": fields.text("deleted_at") or mutation.text("occurred_at"), "deleted": True}
    else:
        records.pop(key, None)
        source.removed.add(key)


def _key(fields: Fields) -> str:
    """Return the key that identifies a row across imports: its `sync_id`, or in early versions several fields."""
    if not fields.has("session_id"):
        return fields.text("sync_id", "id")
    return fields.text("sync_id") or " ".join(fields.text(name) for name in ("id", "session_id", "created_at"))


def _read(source: Source, table: Table) -> None:
    sessions, earlier = dict[str, SourceSession](), _versions(source, table)
    for fields in table("sessions"):
        with source.reading(fields.where):
            project = SourceProject(fields.text("project"), fields.text("directory"), fields.text("remote"))
            times = source.time(fields, "started_at"), source.time(fields, "ended_at")
            id = fields.text("id")
            sessions[id] = SourceSession(id, project, *times, summary=fields.text("summary"))
            source.note_unread(fields, "sessions", _BOOKKEEPING)
    source.sessions += sessions.values()
    for fields in table("observations"):
        with source.reading(fields.where):
            source.add(_row(source, fields, _project(fields, sessions), earlier))
    for name in ("observation_deletions", "prompt_deletions", "prompt_tombstones", "sync_delete_tombstones"):
        in_force = (each for each in table(name) if each.flag("active") or not each.has("active"))
        source.removed.update(filter(None, (each.text("sync_id", "entity_key") for each in in_force)))
    for fields in (*table("user_prompts"), *table("prompts")):
        with source.reading(fields.where):
            if fields.text("sync_id") not in source.removed:
                text, created_at = fields.text("content"), source.time(fields, "created_at")
                id, project = fields.text("session_id"), _project(fields, sessions)
                source.prompts.append(SourcePrompt(fields.where, id, project, text, created_at))
    for fields in table("memory_relations"):
        with source.reading(fields.where):
            source.links.append(_link(source, fields))


def _row(source: Source, fields: Fields, project: SourceProject, earlier: dict[str, list[SourceRow]]) -> SourceRow:
    key, id = _key(fields), fields.text("id")
    updated_at = source.time(fields, "updated_at")
    deleted_at = None
    if fields.text("deleted_at") or fields.flag("deleted"):  # deleted, even if nothing says when
        deleted_at = source.time(fields, "deleted_at") or updated_at or source.path.stat().st_mtime
    if successor := fields.text("superseded_by_sync_id"):
        source.links.append(SourceLink(fields.where, successor, key, "supersedes", updated_at=updated_at))
    row = source.plain_row(fields)._replace(
        source_id=fields.text("sync_id") or id or None,
        updated_at=updated_at,
        deleted_at=deleted_at,
        review_at=source.time(fields, "review_after"),
        project=project,
        session=fields.text("session_id"),
        earlier=tuple(earlier.pop(key, []) or earlier.pop(id, ())),
        key=key,
        names=(key,),
    )
    source.note_unread(fields, "observations", _BOOKKEEPING)
    return row


def _project(fields: Fields, sessions: dict[str, SourceSession]) -> SourceProject:
    """Return a row's project. It has the folder of the row's session only if that session was in the same project."""
    session = sessions.get(fields.text("session_id"))
    default = (session and session.project) or SourceProject("")
    name, folder = fields.text("project") or default.name, fields.text("directory")
    if name.lower() != default.name.lower():
        return SourceProject(name, folder)
    return default._replace(folder=folder) if os.path.isabs(folder) else default


def _versions(source: Source, table: Table) -> dict[str, list[SourceRow]]:
    """Return memories' earlier versions, oldest first, by the memory's sync id or else its local id."""
    found = defaultdict[str, list[tuple[int, SourceRow]]](list)
    for fields in table("observation_versions"):
        with source.reading(fields.where):
            number = fields.text("revision", "version", "revision_count")
            replaced_at = source.time(fields, "replaced_at", "captured_at", "created_at")
            key = fields.text("observation_sync_id", "observation_id")
            version = SourceRow(fields.where, fields.text("title"), fields.text("content"), updated_at=replaced_at)
            found[key].append((int(number[:9]) if number.isdecimal() else 0, version))
    return {key: [each for _, each in sorted(pairs, key=lambda pair: pair[0])] for key, pairs in found.items() if key}


def _link(source: Source, fields: Fields) -> SourceLink:
    status, verdict = fields.text("judgment_status").lower(), fields.text("relation")
    if status not in ("judged", "") or verdict.lower() == "pending":
        raise Invalid("The pair had no verdict. `eunoe conflicts scan` looks for close memories afresh.")
    if fields.text("superseded_at", "superseded_by_relation_id", "superseded_by_relation_sync_id"):
        raise Invalid("A later verdict replaced this one.")
    confidence = None
    with suppress(ValueError):
        confidence = float(fields.text("confidence"))
    start, end, reason, evidence = map(fields.text, ("source_id", "target_id", "reason", "evidence"))
    updated_at = source.time(fields, "updated_at", "created_at")
    return SourceLink(fields.where, start, end, verdict, reason, evidence, confidence, updated_at)
