"""Rows from any source, loaded as memories: each once, however often it is imported."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from eunoe import clock
from eunoe.errors import Invalid
from eunoe.memories import read, write
from eunoe.memories.workspace import Workspace
from eunoe.memories.write import Draft
from eunoe.models import client
from eunoe.recall import index
from eunoe.recall.index import Progress
from eunoe.store import tombstones
from eunoe.store.database import digest
from eunoe.text import intake

LONGEST_CONTENT = 10 * intake.CONTENT  # what another tool let through should not be lost on the way in
_BATCH_SECONDS = 0.15  # of holding the write lock, which is less than a hook will wait for it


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
    erased_before: int
    project: str
    applied: bool


def load(here: Workspace, rows: Callable[[], Iterable[Row]], progress: Progress, *, apply: bool = True) -> Imported:
    """The source is read twice: all of it is checked before any is stored, so a bad row changes nothing."""
    db, erased, new, gone, total = here.db, tombstones.read(here.home), set[str](), 0, 0
    for uid, _, _ in _prepared(rows()):
        total += 1
        if uid in erased:
            gone += 1
        elif not db.value("SELECT 1 FROM memories WHERE uid = ?", uid):
            new.add(uid)
        progress("Checking", total, 0)
    added = len(new)
    if apply and new:
        importer = Workspace(db, here.place.folder, project=here.project_name, origin="import")
        added = _store(importer, (each for each in _prepared(rows()) if each[0] in new), len(new), progress)
        client.wake(here.home, here.settings)
    return Imported(added, total - added - gone, gone, here.name, apply)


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
    db, project_id, added, following = here.db, here.ensure_project().id, 0, next(waiting, None)
    while following:
        with db.write():
            deadline = time.monotonic() + _BATCH_SECONDS
            while following and time.monotonic() < deadline:
                uid, draft, row = following
                if not db.value("SELECT 1 FROM memories WHERE uid = ?", uid):  # another import may be running
                    created = row.created_at or row.updated_at or clock.now()
                    dates = {"created_at": created, "updated_at": max(created, row.updated_at or 0)}
                    id = write.insert(here, draft, project_id, uid=uid, source_id=row.source_id, **dates)
                    index.refresh(db, id)
                    if row.pinned:
                        write.set_pinned(db, read.get(here, id), True)
                    added += 1
                following = next(waiting, None)
        progress("Importing", added, total)
        time.sleep(0.005)  # long enough for a waiting writer to get in
    return added
