"""Checking anchors against the code again, when their cached status is out of date."""

import json
from contextlib import suppress
from functools import cache

from eunoe.anchors import status_cache, storage
from eunoe.anchors.checker import Checker
from eunoe.anchors.status_cache import CachedStatus
from eunoe.anchors.storage import Anchor
from eunoe.anchors.working_tree import WorkingTree
from eunoe.errors import EunoeError, Unavailable
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.system.progress import Progress


def run(
    here: Workspace, memories: dict[int, Memory], outdated: list[CachedStatus], deadline: float, progress: Progress
) -> dict[int, CachedStatus]:
    """Return new statuses by anchor id, and cache them if the store is free."""
    tree, signatures = WorkingTree(here.place, deadline, is_in_hook=bool(here.deadline)), dict[str, int]()
    branch = here.place.branch
    found = {each.anchor_id: _unchecked(each) for each in outdated}
    made: list[CachedStatus] = []

    @cache
    def load_checker(memory_id: int) -> tuple[Checker, dict[int, Anchor]]:
        (anchors, origin), memory = storage.load(here.db, memory_id), memories[memory_id]
        return Checker(tree, f"{memory.title}\n{memory.content}", list(anchors.values()), origin), anchors

    # File by file, so that each is parsed once.
    for done, old in enumerate(sorted(outdated, key=lambda each: each.verdict.path)):
        progress("Checking", done, len(outdated))
        with suppress(TimeoutError):  # there may be time for a smaller file still
            tree.check_deadline()
            is_same_commit = old.tree and (old.branch, old.head) == (branch, tree.head)
            if is_same_commit and old.has_same_files(tree.root, signatures) and old.tree == tree.uncommitted:
                found[old.anchor_id] = old
                continue
            checker, anchors = load_checker(old.memory_id)
            if anchor := anchors.get(old.anchor_id):
                try:
                    status = checker.check(anchor)
                except Unavailable as error:  # a parser that does not load must not keep the memory from being shown
                    found[old.anchor_id] = _unchecked(old, str(error))
                    continue
                read = {path: tree.signature(path) for each in (anchor.path, status.path) if (path := each.rstrip("/"))}
                whole = tree.uncommitted if status.state in ("gone", "elsewhere") else ""
                made.append(
                    CachedStatus(old.anchor_id, old.memory_id, status, json.dumps(read), branch, tree.head, whole)
                )
    with suppress(EunoeError), here.db.busy_timeout(0.2), here.db.write(durable=False):
        status_cache.store(here.db, tree.root, made)
    return found | {each.anchor_id: each for each in made}


def _unchecked(old: CachedStatus, why: str = "there was no time to check it") -> CachedStatus:
    return old._replace(verdict=old.verdict._replace(state="unchecked", evidence=why))
