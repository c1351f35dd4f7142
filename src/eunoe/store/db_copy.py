"""Copying the store, setting it aside and replacing it. Callers hold `backups.lock`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from eunoe.errors import Unavailable
from eunoe.store import backups, changes, integrity, migrate, schema
from eunoe.store.database import STORE, Damaged, Database, QueryFailed
from eunoe.system import disk, jobs


@contextmanager
def draft(home: str, name: str, source: str | None = None, version: int | None = None) -> Iterator[Database]:
    """Open a temporary database in the backups folder: a copy of `source` or an empty store, migrated to `version`."""
    path = backups.draft_path(home, name)
    backups.remove(path)
    disk.touch(path)
    if source:
        with open_as_is(home, source) as original:
            original.run("VACUUM INTO ?", path)
    with closing(Database(home, file=path, migrations=schema.MIGRATIONS[:version])) as db:
        db.run("PRAGMA journal_mode = DELETE")  # one file, which can be renamed or copied by itself
        yield db


def back_up(home: str, reason: backups.Reason) -> backups.Backup:
    """Make a verified backup of the store, without its search index, and clear any recorded backup failure."""
    with draft(home, backups.COPY) as copy:
        copy.run("PRAGMA foreign_keys = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
        try:
            copy.run("ATTACH ? AS live", os.path.join(home, STORE))
            with copy.snapshot(), without_triggers(copy):
                for table in [*integrity.tables(*schema.MIGRATIONS), "sqlite_sequence"]:
                    sql = "SELECT name FROM pragma_table_xinfo(?, 'main') WHERE NOT hidden"
                    columns = ", ".join(copy.column(sql, table))
                    copy.run(f"DELETE FROM main.{table}")
                    copy.run(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM live.{table}")
            integrity.verify(home, copy.path)
        except (Damaged, QueryFailed):
            integrity.verify(home)  # if the store itself is damaged, report that instead
            raise
    jobs.BACKUP.backoff.clear(home)
    return backups.commit_draft(home, reason)


@contextmanager
def without_triggers(db: Database) -> Iterator[None]:
    """Drop a database's SQL triggers for the block, then recreate them. On an error, only a rollback restores them."""
    triggers = db.run("SELECT name, sql FROM main.sqlite_schema WHERE type = 'trigger'")
    for name, _ in triggers:
        db.run(f"DROP TRIGGER main.{name}")
    yield
    for _, sql in triggers:
        db.run(sql)


def set_aside(home: str, stem: str = "eunoe") -> backups.Backup | None:
    """Move a damaged database's files into the folder `damaged/`, and return it as moved; None if it is absent."""
    path, aside = os.path.join(home, f"{stem}.db"), backups.next_path(home, backups.DAMAGED, "damaged", stem)
    if not (suffixes := [each for each in backups.FILE_SUFFIXES if os.path.exists(path + each)]):
        return None
    disk.touch(aside)  # the write-ahead log may be all that is left
    for suffix in suffixes:
        os.replace(path + suffix, aside + suffix)
    with suppress(Unavailable), open_as_is(home, aside) as db, db.write():
        pass  # taking the write lock waits for a save that was under way
    return backups.listing(home, backups.DAMAGED, stem)[0]


def open_as_is(home: str, path: str) -> closing[Database]:
    """Open a backup or a damaged store without migrating it. Reading it changes none of its bytes."""
    return closing(Database(home, file=path, migrations=None))


def install_next_store(home: str) -> None:
    """Move the rebuilt temporary database into place as the store, deleting whatever is there."""
    with closing(Database(home, file=backups.draft_path(home, backups.NEXT))) as db:
        migrate.set_journal_mode(db)
    backups.remove(os.path.join(home, STORE))  # a stray log would be read as the new file's
    backups.move(db.path, os.path.join(home, STORE))


def resume_numbering(db: Database, numbers: dict[str, int]) -> None:
    """Make a restored store continue from each table's last id in `numbers`, and reset its device id and sync state."""
    with db.write():
        for table, last in numbers.items():
            own = db.column("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", table)
            db.run("INSERT INTO sqlite_sequence VALUES (?, ?)", table, max([last, *own]))
        changes.reset_sync_state(db)
