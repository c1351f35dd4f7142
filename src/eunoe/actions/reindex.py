"""Bringing the derived indexes up to date, and waiting until they are."""

import time
from typing import NamedTuple

from eunoe.errors import Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.progress import Progress
from eunoe.recall import index


class Indexed(NamedTuple):
    passages: int
    words_only: str | None  # why there are no vectors


def reindex(here: Workspace, progress: Progress, *, rebuild: bool = False) -> Indexed:
    db = here.db
    if rebuild:
        index.clear(db)
        client.stop(here.home)
    missing = index.unindexed(db)
    for done in db.in_batches(missing, lambda id: index.refresh(db, id)):
        progress("Indexing words", done, len(missing))
    db.flush_log()  # finishes an erasure that a reader held up
    try:
        client.model_for(here.settings)
    except Unavailable as reason:
        return Indexed(index.size(db), str(reason))
    client.record_attempt(here.home, None)  # a person is waiting, so earlier failures are no reason not to try
    most = 0
    while True:
        try:
            # The worker queues everything again for a new model before it answers, so ask first and count after.
            client.connect(here.home, here.settings, timeout=10, wait=60).finish(op="hurry")
        except Unavailable as error:
            if client.attempt(here.home).tries:
                raise Unavailable(f"Memories cannot be embedded: {error}. Search by words still works.") from error
            continue
        most = max(most, left := index.backlog(db))
        progress("Embedding", most - left, most)
        if not left and not db.value("SELECT 1 FROM memories WHERE unpaired"):
            return Indexed(index.size(db), None)
        time.sleep(0.05 if left < 20 else 0.3)
