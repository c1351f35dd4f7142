"""Checks of the code indexes, and of the cached anchor statuses."""

from collections.abc import Iterator
from contextlib import closing

from eunoe.anchors.records import WORSENING
from eunoe.code import index, storage
from eunoe.doctor.findings import REPAIR, Finding, Patient
from eunoe.progress import Progress
from eunoe.store.database import Damaged, Database, Failed, marks
from eunoe.text import display


def check_code_indexes(context: Patient) -> Iterator[Finding]:
    found = storage.stored(context.home)
    if damaged := _damaged(context.home):
        whose = damaged[0].repository or damaged[0].file
        yield Finding("error", f"The code index of {whose} is damaged. No memory is lost.", REPAIR)
    else:
        yield Finding("ok", f"{len(found):,} kept, and whole." if found else "No code is indexed.")


def remove_damaged_indexes(context: Patient, progress: Progress) -> str:
    damaged = _damaged(context.home)
    for each in damaged:
        storage.forget(context.home, each.file)
    return f"Removed {len(damaged):,} damaged. The next question about that code indexes it again."


def _damaged(home: str) -> list[storage.Stored]:
    return [each for each in storage.stored(home) if not _is_intact(home, each.file)]


def _is_intact(home: str, file: str) -> bool:
    try:
        with closing(Database(home, file=file, migrations=[index.SCHEMA])) as db, db.snapshot():
            return db.has_its_tables() and db.value("PRAGMA integrity_check(1)") == "ok"
    except (Damaged, Failed):
        return False


def check_anchors(context: Patient) -> Iterator[Finding]:
    """Check the cached anchor statuses. The anchors themselves are checked and salvaged with the store."""
    db = context.here.db
    is_valid = "iif(json_valid(stamps), json_type(stamps), '') = 'object'"
    if db.row(f"SELECT 1 FROM findings WHERE NOT ({is_valid} AND state IN ({marks(WORSENING)})) LIMIT 1", *WORSENING):
        yield Finding("error", "What was last found of the cited code is garbled. No memory is lost.", REPAIR)
    else:
        yield Finding("ok", f"{display.count(db.value('SELECT count(*) FROM anchors'), 'anchor')} in the code.")


def clear_anchor_statuses(context: Patient, progress: Progress) -> str:
    context.here.db.run("DELETE FROM findings")
    return "Cleared what was found. Each memory is checked against the code again when it is next shown."
