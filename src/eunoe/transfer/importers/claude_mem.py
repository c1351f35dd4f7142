"""Importing from claude-mem's SQLite database."""

from eunoe.errors import Invalid
from eunoe.memories import kinds
from eunoe.transfer.importers.fields import Fields, parse
from eunoe.transfer.importers.source import Source, SourceProject, SourcePrompt, SourceRow, SourceSession
from eunoe.transfer.importers.sqlite import Tables

_HOSTS = {"claude": "claude-code", "": "claude-code", "gemini": "gemini-cli"}
_OWN_PROJECT = "observer-sessions"
_SUMMARY_PARTS = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_LISTS = {
    "files_modified": "Files changed",
    "files_edited": "Files changed",
    "files_touched": "Files changed",
    "files_read": "Files read",
    "concepts": "Concepts",
    "keywords": "Keywords",
}
_BOOKKEEPING = (
    "prompt_number discovery_tokens content_hash generated_by_model relevance_count agent_type agent_id synced_at "
    "origin_device_id origin_local_id sync_rev created_at_epoch document_id archive_basename origin"
)


def read(source: Source, tables: Tables) -> None:
    """Add the database's sessions, observations, summaries and prompts to the source."""
    source.format = "claude-mem"
    by_number, by_memory_id, by_own_id = (dict[str, SourceSession]() for _ in range(3))
    for fields in tables.rows("sdk_sessions"):
        with source.reading(fields.where):
            id, host = fields.text("content_session_id", "claude_session_id"), fields.text("platform_source")
            session = SourceSession(
                f"{id}-{host}" if id in by_own_id else id,  # two hosts can use one id
                _project(fields),
                source.time(fields, "started_at", "started_at_epoch"),
                source.time(fields, "completed_at", "completed_at_epoch"),
                _HOSTS.get(host, host),
            )
            source.sessions.append(session)
            by_number[fields.text("id")] = by_own_id[session.id] = session
            by_memory_id[fields.text("memory_session_id", "sdk_session_id") or session.id] = session
            if "user_prompts" not in tables.names:  # early versions kept only a session's first
                text = fields.text("user_prompt")
                source.prompts.append(SourcePrompt(fields.where, session.id, session.project, text, session.started_at))
    # The last two tables are those of version 3.
    for table in ("observations", "session_summaries", "memories", "overviews"):
        for fields in tables.rows(table):
            with source.reading(fields.where):
                source.add(_row(source, table, fields, by_memory_id))
    for fields in tables.rows("user_prompts"):
        with source.reading(fields.where):
            id = fields.text("content_session_id", "claude_session_id")
            if not (owner := by_number.get(fields.text("session_db_id")) or by_own_id.get(id)):
                raise Invalid("The prompt's session is not there.")
            text, created_at = fields.text("prompt_text"), source.time(fields, "created_at", "created_at_epoch")
            source.prompts.append(SourcePrompt(fields.where, owner.id, owner.project, text, created_at))


def _row(source: Source, table: str, fields: Fields, sessions: dict[str, SourceSession]) -> SourceRow:
    session = sessions.get(fields.text("memory_session_id", "sdk_session_id", "session_id"))
    is_summary = table in ("session_summaries", "overviews")
    prose = dict.fromkeys(fields.text(name) for name in ("subtitle", "narrative", "text", "content"))
    facts = [fact for fact in _list(fields, "facts") if fact not in prose]
    summary = {name.replace("_", " ").capitalize(): fields.text(name) for name in _SUMMARY_PARTS}
    parts = [
        *prose,
        *(f"## {heading}\n{text}" for heading, text in summary.items() if text),
        "\n".join(f"- {fact}" for fact in facts),
        "\n".join(f"{label}: {', '.join(items)}" for name, label in _LISTS.items() if (items := _list(fields, name))),
    ]
    id, created_at = fields.text("id"), source.time(fields, "created_at", "created_at_epoch")
    project = _project(fields)
    row = SourceRow(
        fields.where,
        fields.text("title"),
        "\n\n".join(filter(None, parts)),
        source_id=id if table == "observations" else f"{table}/{id}",
        type=kinds.SUMMARY if is_summary else fields.text("type"),
        created_at=created_at,
        project=project if project.name or not session else session.project,
        session=session.id if session else None,
        # claude-mem's sync renumbers a row on each device, and keeps the first number in `origin_local_id`.
        key=f"claude-mem {table} {fields.text('origin_local_id') or id} {created_at}",
    )
    source.note_unread(fields, table, _BOOKKEEPING)
    return row


def _project(fields: Fields) -> SourceProject:
    """Return a row's project, without any `/worktree` suffix. Raise `Invalid` for claude-mem's internal project."""
    name = fields.text("merged_into_project", "project").strip("/").partition("/")[0]
    if name == _OWN_PROJECT:
        raise Invalid("It belongs to claude-mem's own observer.")
    return SourceProject(name)


def _list(fields: Fields, name: str) -> list[str]:
    """Return the items of a column that holds a JSON list, or in some rows plain text."""
    text = fields.text(name)
    if not isinstance(items := parse(text), list):
        return [text] if text and text != "null" else []
    return [each for item in items if item is not None and (each := str(item).strip())]
