"""Confidential memories: what the assistant saved about the user, and its reflections. No coding agent sees them.

The test reads only what every copy of a memory carries, so it also holds for one that arrives by sync, from an export
or from a backup, whichever release wrote it. Making such a memory global shares it.
"""

from eunoe.store.database import Database

HOST = "assistant"
PROJECT = "eunoe-assistant"  # holds the assistant's conversation and its reflections


def set_reader(db: Database, origin: str, host: str) -> None:
    """Hide confidential memories from a connection if a coding agent or reflection acts, or mark it the assistant's."""
    if host == HOST and db.reader == "user":
        db.reader = "assistant"
    elif origin in ("agent", "reflection"):
        db.restrict_to_coding_agent()


def condition_sql(table: str) -> str:
    """Return SQL that is true for a confidential row of `memories`, under the alias `table`."""
    origins = f"(SELECT origin FROM versions WHERE memory_id = {table}.id)"
    # A reflection stays confidential when its project is renamed or merged, and when it was imported without its host.
    return f"""({table}.host = '{HOST}'
                AND ({table}.scope = 'personal' OR {table}.scope = 'project' AND 'reflection' IN {origins})
                OR {table}.reach = (SELECT id FROM projects WHERE name = '{PROJECT}')
                AND ({table}.host = '{HOST}' OR {table}.host IS NULL AND 'import' IN {origins}))"""


# For listings and counts, which can then go on reading an index alone.
EXCLUDED_SQL = f"m.id NOT IN (SELECT kept.id FROM memories kept WHERE {condition_sql('kept')})"


def visible_sql(db: Database, table: str) -> str:
    """Return SQL that is true for the rows of `memories` that this connection's reader may see."""
    return f"{condition_sql(table)} IS NOT TRUE" if db.is_for_coding_agent else "1"


def visible_version_sql(db: Database) -> str:
    """Return SQL that hides from coding agents the versions that an assistant's memory had before it was shared."""
    if not db.is_for_coding_agent:
        return "1"
    return f"""NOT EXISTS (SELECT 1 FROM memories m WHERE m.id = versions.memory_id AND m.host = '{HOST}'
                           AND m.scope != versions.scope AND m.version_id != versions.id)"""


def visible_project_sql(db: Database, table: str) -> str:
    """Return SQL that is true for the rows of `projects` that this connection's reader may see."""
    return f"{table}.name != '{PROJECT}'" if db.is_for_coding_agent else "1"


def is_confidential(db: Database, uid: str) -> bool:
    """Return whether this memory is confidential."""
    return bool(db.value(f"SELECT 1 FROM memories m WHERE m.uid = ? AND {condition_sql('m')}", uid))
