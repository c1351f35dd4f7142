"""Rows from any source, loaded as memories: each once, however often it is imported."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from eunoe import clock
from eunoe.errors import Invalid
from eunoe.memories import kinds, read, write
from eunoe.memories.workspace import Workspace
from eunoe.memories.write import Draft
from eunoe.models import client
from eunoe.progress import Progress
from eunoe.recall import index
from eunoe.store import tombstones
from eunoe.store.database import digest
from eunoe.text import display, intake

LONGEST_CONTENT = 10 * intake.CONTENT  # what another tool let through should not be lost on the way in


class Row(NamedTuple):
    where: str  # in its source, for messages
    title: str
    content: str
    source_id: str | None
    type: str | None
    scope: str | None
    topic_key: str | None
    pinned: bool
    created_at: float | None
    updated_at: float | None


class Imported(NamedTuple):
    added: int
    already_there: int
    elsewhere: list[str]  # other projects that some of those went into
    erased_before: int
    unknown_types: list[str]  # of the rows added; each became the default type
    project: str
    applied: bool


def load(here: Workspace, rows: Callable[[], Iterable[Row]], progress: Progress, *, apply: bool = True) -> Imported:
    """The source is read twice: all of it is checked before any is stored, so a bad row changes nothing."""
    db, erased, new, gone, total = here.db, tombstones.read(here.home), set[str](), 0, 0
    unknown_types, holders = set[str](), set[str]()
    for uid, _, row in _prepared(rows()):
        total += 1
        if uid in erased:
            gone += 1
        elif holder := db.row(
            "SELECT name FROM memories m LEFT JOIN projects p ON p.id = project_id WHERE m.uid = ?", uid
        ):
            holders.update(filter(None, holder))
        else:
            new.add(uid)
            if row.type and not kinds.known_type(row.type):
                unknown_types.add(display.line(intake.overhear(row.type), 40))
        progress("Checking", total, 0)
    added = len(new)
    if apply and new:
        importer = Workspace(db, here.place.folder, project=here.project_name, origin="import")
        added = _store(importer, (each for each in _prepared(rows()) if each[0] in new), len(new), progress)
        client.wake(here.home, here.settings)
    return Imported(
        added, total - added - gone, sorted(holders - {here.name}), gone, sorted(unknown_types)[:20], here.name, apply
    )


def _prepared(rows: Iterable[Row]) -> Iterator[tuple[str, Draft, Row]]:
    """A row's uid comes from what it says, so it is the same in every import and on every device."""
    repeats = Counter[str]()
    for row in rows:
        try:
            title, content = row.title or write.title_for(row.content), row.content or row.title
            if len(title) > intake.TITLE:
                title, content = write.title_for(title), f"{title}\n\n{row.content}"
            draft = write.draft(title, content, row.type, row.scope, row.topic_key, limit=LONGEST_CONTENT)
            source_id = row.source_id and intake.accept_line(row.source_id, "id", intake.TITLE)
        except Invalid as error:
            raise Invalid(f"{row.where}: {error}") from error
        identity = digest(source_id, draft.digest, row.created_at)
        repeats[identity] += 1
        yield digest(identity, repeats[identity]), draft, row._replace(source_id=source_id)


def _store(here: Workspace, waiting: Iterator[tuple[str, Draft, Row]], total: int, progress: Progress) -> int:
    db, project_id, added = here.db, here.ensure_project().id, []

    def store(prepared: tuple[str, Draft, Row]) -> None:
        uid, draft, row = prepared
        if not db.value("SELECT 1 FROM memories WHERE uid = ?", uid):  # another import may be running
            created = row.created_at or row.updated_at or clock.now()
            dates = {"created_at": created, "updated_at": max(created, row.updated_at or 0)}
            added.append(id := write.insert(here, draft, project_id, uid=uid, source_id=row.source_id, **dates))
            index.refresh(db, id)
            if row.pinned:
                write.set_pinned(db, read.get(here, id), True)

    for done in db.in_batches(waiting, store):
        progress("Importing", done, total)
    return len(added)
