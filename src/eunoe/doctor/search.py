"""Checks of the search index and of history, and of the model and worker that make their embeddings."""

from collections.abc import Iterator
from contextlib import closing, suppress

from eunoe.api import reindex
from eunoe.doctor.findings import REPAIR, CheckContext, Finding
from eunoe.embeddings import worker_client
from eunoe.errors import Unavailable
from eunoe.history import health, storage
from eunoe.retrieval import index
from eunoe.store import backups, db_copy, integrity, salvage
from eunoe.store.database import BUSY_TIMEOUT, Damaged, Database, QueryFailed
from eunoe.system import jobs, worker_protocol
from eunoe.system.progress import Progress
from eunoe.text import display


def check_index(context: CheckContext) -> Iterator[Finding]:
    db = context.here.db
    with db.snapshot():
        if fault := _index_fault(db):
            yield Finding("error", f"The search index is damaged: {fault}. No memory is lost.", REPAIR)
        elif missing := index.unindexed(db):
            yield Finding("error", f"Search cannot find {display.count(len(missing), 'memory')}.", REPAIR)
        else:
            yield Finding("ok", f"{display.count(index.count_passages(db), 'passage')} indexed.")


def rebuild_index(context: CheckContext, progress: Progress) -> str:
    here = context.here
    integrity.verify(here.home)  # dropping a table whose pages are damaged could free the pages of another
    if _index_fault(here.db):
        index.clear(here.db)
        worker_client.stop(here.home)
    reindex.index_missing(here, progress)
    return f"Rebuilt the search index, with {display.count(index.count_passages(here.db), 'passage')}."


def _index_fault(db: Database) -> str | None:
    return integrity.find_index_fault(db, "SELECT id FROM memories WHERE deleted_at IS NULL")


def check_history(context: CheckContext) -> Iterator[Finding]:
    if storage.exists(context.home):
        storage.connect(context.home).close()  # raises for a cause other than damage, which has its own fix
    if problem := health.find_problem(context.home):
        yield Finding("error", problem.partition(". ")[0].removesuffix(".") + ".", REPAIR)
    else:
        yield Finding("ok", "Whole." if storage.exists(context.home) else "None is kept.")


def rebuild_history(context: CheckContext, progress: Progress) -> str:
    """Rebuild history's search index or, failing that, set the database aside and salvage its readable rows."""
    home = context.home
    with suppress(Damaged, QueryFailed):
        with closing(storage.connect(home)) as db:
            integrity.verify_pages(db)
        health.rebuild(home, progress)
        if not health.find_problem(home):
            return "Rebuilt history's search index."
    with backups.lock(home, BUSY_TIMEOUT):
        aside = db_copy.set_aside(home, "history")
        with closing(storage.connect(home)) as db:
            if aside and not salvage.merge(aside.path, db, storage.MIGRATIONS, progress):
                db.run("DELETE FROM bookmarks; DELETE FROM meta")  # so that transcripts and tombstones are read again
            salvage.remove_orphans(db, storage.MIGRATIONS)
            turns = db.value("SELECT count(*) FROM turns")
    health.rebuild(home, progress)
    return (
        f"Rebuilt history with the {display.count(turns, 'turn')} that could be read; `eunoe history import` reads "
        f"the rest again. The damaged file is kept as {aside and aside.path}."
    )


def check_model(context: CheckContext) -> Iterator[Finding]:
    home, chosen = context.home, context.here.settings
    try:
        found = worker_client.model_for(chosen)
    except Unavailable:
        if chosen.semantic_search:
            yield Finding("warning", "Search is by words only: no model is installed.", "Run `eunoe model install`.")
        else:
            yield Finding("ok", "Search is by words only, as semantic_search is off.")
        return
    is_running = worker_protocol.is_running(home)
    if error := jobs.WORKER.backoff.cause(home):
        yield Finding("warning", f"The worker could not start: {error.removesuffix(REPAIR)}", REPAIR)
    elif is_running and worker_protocol.read_address(home) and not worker_client.status(home):
        yield Finding("warning", "The worker does not answer, so search is by words only.", REPAIR)
    else:
        waiting = index.count_unembedded(context.here.db)
        worker = "is running" if is_running else "starts when it is needed"
        to_do = f", with {display.count(waiting, 'passage')} still to embed" if waiting else ""
        yield Finding("ok", f"{found.name}. The worker {worker}{to_do}.")


def restart_worker(context: CheckContext, progress: Progress) -> str:
    progress("Starting the worker", 0, 0)
    worker_client.stop(context.home)
    worker_client.connect(context.home, context.here.settings, timeout=10, wait=60).finish(op="wake")
    return "Started the worker again."
