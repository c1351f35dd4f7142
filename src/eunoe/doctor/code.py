"""Checks of what is kept about the code: its indexes, and the findings on anchors."""

from collections.abc import Iterator
from contextlib import closing

from eunoe.anchors.records import WORSENING
from eunoe.code import index, storage
from eunoe.doctor.findings import REPAIR, Finding, Patient
from eunoe.progress import Progress
from eunoe.store.database import Damaged, Database, Failed, marks
from eunoe.text import display


def indexes(patient: Patient) -> Iterator[Finding]:
    found = storage.stored(patient.home)
    if damaged := _damaged(patient.home, found):
        whose = damaged[0].repository or damaged[0].file
        yield Finding("error", f"The code index of {whose} is damaged. No memory is lost.", REPAIR)
    else:
        yield Finding("ok", f"{len(found):,} kept, and whole." if found else "No code is indexed.")


def remove_damaged(patient: Patient, progress: Progress) -> str:
    for each in (damaged := _damaged(patient.home, storage.stored(patient.home))):
        storage.forget(patient.home, each.file)
    return f"Removed {len(damaged):,} damaged. The next question about that code indexes it again."


def _damaged(home: str, found: list[storage.Stored]) -> list[storage.Stored]:
    return [each for each in found if not _is_whole(home, each.file)]


def _is_whole(home: str, file: str) -> bool:
    try:
        with closing(Database(home, file=file, migrations=[index.SCHEMA])) as db, db.snapshot():
            return db.has_its_tables() and db.value("PRAGMA integrity_check(1)") == "ok"
    except (Damaged, Failed):
        return False


def anchors(patient: Patient) -> Iterator[Finding]:
    """The anchors themselves are part of the store, and are checked and salvaged with it."""
    db = patient.here.db
    stamped = "iif(json_valid(stamps), json_type(stamps), '') = 'object'"
    if db.row(f"SELECT 1 FROM findings WHERE NOT ({stamped} AND state IN ({marks(WORSENING)})) LIMIT 1", *WORSENING):
        yield Finding("error", "What was last found of the cited code is garbled. No memory is lost.", REPAIR)
    else:
        yield Finding("ok", f"{display.count(db.value('SELECT count(*) FROM anchors'), 'anchor')} in the code.")


def clear_findings(patient: Patient, progress: Progress) -> str:
    patient.here.db.run("DELETE FROM findings")
    return "Cleared what was found. Each memory is checked against the code again when it is next shown."
