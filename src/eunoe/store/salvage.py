"""Salvaging a damaged store: copying every row that can still be read over a backup of it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from eunoe.store import db_copy, integrity, raw_pages, schema
from eunoe.store.database import Damaged, Database, QueryFailed, placeholders
from eunoe.system.progress import Progress

_TYPES = {"INTEGER": (int,), "REAL": (int, float), "TEXT": (str,), "BLOB": (bytes,)}
_WITH_ROWIDS = "SELECT name FROM pragma_table_list WHERE NOT wr"
_KEPT_FROM_BACKUP = ("memories", "versions")  # a row that only the backup has was lost, or has a tombstone
_SCHEMA_KINDS = ("table", "index", "trigger", "view")  # the first of the five columns of `sqlite_schema`


def schema_version(home: str, path: str) -> int:
    """Return how many migrations the damaged store has had: all, unless its header or its schema shows otherwise."""
    latest = len(schema.MIGRATIONS)
    with suppress(Damaged), db_copy.open_as_is(home, path) as db:
        if 0 < (found := int(db.value("PRAGMA user_version"))) <= latest:
            return found
    # The header is lost. An older store must still be known as one, or its rows would skip the later migrations.
    schema_rows = (row for _, row in raw_pages.rows(path) if len(row) == 5 and row[0] in _SCHEMA_KINDS)
    statements = {sql for *_, sql in schema_rows if isinstance(sql, str)}
    return next((n for n in range(latest, 0, -1) if statements == integrity.statements(*schema.MIGRATIONS[:n])), latest)


def merge(path: str, into: Database, migrations: list[str], progress: Progress) -> bool:
    """Copy a damaged database's readable rows over those of another database. Returns whether all could be read."""
    tables = integrity.tables(*migrations)
    incomplete = dict(tables)
    # The pages yield rows of these only. Any other table would be given the search index's rows that happen to fit it.
    with_rowids = {name: tables[name] for name in into.column(_WITH_ROWIDS) if name in tables}
    into.run("PRAGMA foreign_keys = OFF; PRAGMA cache_size = -32000")
    with into.write(), db_copy.without_triggers(into):
        for done, (name, columns) in enumerate(tables.items()):
            progress("Reading the damaged store", done, len(tables) + 1)
            with suppress(Damaged), db_copy.open_as_is(into.home, path) as db:
                _copy_table(db, into, name, columns)
                del incomplete[name]
        for rowid, values in raw_pages.rows(path) if incomplete else ():
            # A page does not name its table, but the types of a row's values tell them apart.
            fitting = [(name, row) for name, columns in with_rowids.items() if (row := _as_row(columns, rowid, values))]
            if len(fitting) == 1 and fitting[0][0] in incomplete:
                _insert(into, *fitting[0])
    return not incomplete


def remove_orphans(db: Database, migrations: list[str]) -> None:
    """Delete the rows whose foreign keys point at rows that were lost."""
    for table in integrity.tables(*migrations):
        for parent, column in db.run('SELECT "table", "from" FROM pragma_foreign_key_list(?)', table):
            db.run(f"DELETE FROM {table} WHERE {column} IS NOT NULL AND {column} NOT IN (SELECT id FROM {parent})")


def last_ids(home: str, path: str) -> dict[str, int]:
    """Return the last id that each table of a damaged store handed out, as far as that can be read."""
    with suppress(Damaged), db_copy.open_as_is(home, path) as db:
        return dict(db.run("SELECT name, seq FROM sqlite_sequence WHERE typeof(seq) = 'integer' AND seq < 1e12"))
    return {}


def _copy_table(db: Database, into: Database, name: str, columns: list[integrity.Column]) -> None:
    """Copy a table's rows from a damaged store, mostly replacing the backup's. Raises `Damaged` if it is not intact."""
    names = [column.name for column in columns if not column.generated]
    select, is_intact = f"SELECT {', '.join(names)} FROM {name} NOT INDEXED", False
    with suppress(Damaged):
        for _ in db.each(select):
            pass  # garbled text shows only when it is read
        is_intact = db.value(f"PRAGMA integrity_check({name})") == "ok"
    if is_intact and name not in _KEPT_FROM_BACKUP:
        into.run(f"DELETE FROM {name}")
    for values in db.each(select):
        _insert(into, name, dict(zip(names, values, strict=True)))
    if not is_intact:
        raise db.damaged(f"{name} is not whole")


def _insert(db: Database, table: str, row: dict[str, Any]) -> None:
    verb = "IGNORE" if table == "versions" else "REPLACE"  # a version never changes, so the backup's is the right one
    with suppress(QueryFailed):  # the table's own constraints reject what is garbled
        db.run(f"INSERT OR {verb} INTO {table} ({', '.join(row)}) VALUES ({placeholders(row)})", *row.values())


def _as_row(columns: list[integrity.Column], rowid: int, values: Sequence[Any]) -> dict[str, Any] | None:
    """Map raw values from a page to a table's column names, or return None if their number or types do not fit."""
    if len(values) > len(columns) or any(each.required and each.default is None for each in columns[len(values) :]):
        return None
    row = {}
    for column, value in zip(columns, values, strict=False):
        if column.key and column.type == "INTEGER" and value is None:
            value = rowid
        fits = not column.required if value is None else isinstance(value, _TYPES.get(column.type, object))
        if not fits:
            return None
        if not column.generated:
            row[column.name] = value
    return row
