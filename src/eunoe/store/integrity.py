"""Checking a store, or a copy of one, for damage; and a search index, whether the store's or history's."""

from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

from eunoe.store import schema
from eunoe.store.database import Damaged, Database, QueryFailed, digest, in_memory
from eunoe.text import display

# Faults of a search index that SQLite's own check does not find, each with the query that does.
_INDEX_FAULTS = {
    "it has passages of what is gone": "SELECT 1 FROM passages WHERE memory_id NOT IN ({owner_ids})",
    "some passages have no terms": "SELECT 1 FROM passages WHERE id NOT IN (SELECT id FROM passage_terms_content)",
    "some terms have no passage": "SELECT 1 FROM passage_terms_content WHERE id NOT IN (SELECT id FROM passages)",
    "some passages will never get a vector": """
        SELECT 1 FROM passages
        WHERE id NOT IN (SELECT passage_id FROM vectors) AND id NOT IN (SELECT passage_id FROM unembedded)""",
    "it waits for vectors of no passage": "SELECT 1 FROM unembedded WHERE passage_id NOT IN (SELECT id FROM passages)",
    # Each vector is scaled so that its largest number is 127 or -127.
    "some vectors are garbled": """
        SELECT 1 FROM vectors WHERE length(vector) != (SELECT max(length(vector)) FROM vectors)
            OR NOT (instr(vector, x'7f') OR instr(vector, x'81')) OR instr(vector, x'80')""",
    "its list of words is gone": """
        SELECT 1 FROM passage_terms_content
        WHERE NOT EXISTS (SELECT 1 FROM vocabulary) AND c0 GLOB '* [a-z][a-z][a-z][a-z] *'""",
}


class Column(NamedTuple):
    """A table's column, as `pragma_table_xinfo` describes it."""

    name: str
    type: str
    required: bool
    default: str | None
    key: int  # its place in the primary key
    generated: int


@cache
def tables(*migrations: str) -> dict[str, list[Column]]:
    """Return the columns of each table that these migrations create, leaving out the search index's."""
    with closing(in_memory(migrations)) as model:
        names = model.execute("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        return {
            name: [Column(*row[1:]) for row in model.execute("SELECT * FROM pragma_table_xinfo(?)", [name])]
            for (name,) in sorted(names)
            if name not in schema.DERIVED_TABLES
        }


def statements(*migrations: str) -> set[str]:
    """Return the SQL of every table, index and trigger that these migrations create."""
    with closing(in_memory(migrations)) as model:
        return {sql for (sql,) in model.execute("SELECT sql FROM sqlite_schema WHERE sql NOTNULL")}


def verify(home: str, file: str = "eunoe.db") -> None:
    """Read every page and row of a store, and raise `Damaged` at the first fault."""
    with closing(Database(home, file=file, migrations=None)) as db, db.snapshot():
        verify_pages(db)
        if problem := _find_problem(db):
            raise db.damaged(problem)


def verify_pages(db: Database) -> None:
    """Run SQLite's integrity check, and raise `Damaged` if it fails. It unloads the connection's full-text search."""
    db.ignore_full_text()
    if (report := db.value("PRAGMA integrity_check(1)")) != "ok":
        raise db.damaged(display.line(report.removeprefix("*** in database main ***"), 160))


def is_intact(home: str, file: str) -> bool:
    with suppress(Damaged):
        verify(home, file)
        return True
    return False


def garbled_memories(db: Database) -> list[int]:
    """Return the ids of memories whose text is missing or differs from its digest, which SQLite cannot detect."""
    sql = "SELECT m.id, m.digest, title, content FROM memories m LEFT JOIN versions v ON v.id = m.version_id"
    return [id for id, saved, *text in db.each(sql) if saved != digest(*text)]


def find_index_fault(db: Database, owner_ids: str) -> str | None:
    """Describe the first fault in a search index, or return None. `owner_ids` is SQL for the ids of what it indexes."""
    tables = db.column("SELECT name FROM sqlite_schema")
    if missing := [table for table in (*schema.DERIVED_TABLES, "passage_terms") if table not in tables]:
        return f"its table {missing[0]} is missing"
    with suppress(Damaged, QueryFailed):
        if db.value("PRAGMA integrity_check(passage_terms)") == "ok":
            queries = {fault: sql.format(owner_ids=owner_ids) for fault, sql in _INDEX_FAULTS.items()}
            return next((fault for fault, sql in queries.items() if db.row(f"{sql} LIMIT 1")), None)
    return "its terms cannot be read"


def _find_problem(db: Database) -> str | None:
    if (version := db.value("PRAGMA user_version")) <= 0:
        return "it holds no store"
    for name, columns in tables(*schema.MIGRATIONS[:version]).items():
        for _ in db.each(f"SELECT {', '.join(column.name for column in columns)} FROM {name}"):
            pass  # a missing table or column, and text that is not UTF-8, show only when they are read
    if not db.value("SELECT value FROM meta WHERE name = 'device'"):
        return "its device id is missing"
    if table := db.value("PRAGMA foreign_key_check"):
        return f"a row of {table} belongs to one that is missing"
    if ids := garbled_memories(db):
        return f"the text of {display.count(len(ids), 'memory')} is not what was saved (#{ids[0]} is the first)"
    return None
