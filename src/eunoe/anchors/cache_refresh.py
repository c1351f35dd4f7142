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
    """Check anchors against the code again, and cache their new statuses if the store is free. Return those by id."""
    tree = WorkingTree(here.place, deadline, is_in_hook=bool(here.deadline))
    found, to_cache = {}, []

    @cache
    def load_checker(memory_id: int) -> tuple[Checker, dict[int, Anchor]]:
        (anchors, origin), memory = storage.load(here.db, memory_id), memories[memory_id]
        return Checker(tree, f"{memory.title}\n{memory.content}", list(anchors.values()), origin), anchors

    for done, old in enumerate(sorted(outdated, key=lambda each: each.status.path)):  # so that a file is parsed once
        progress("Checking", done, len(outdated))
        try:
            tree.check_deadline()
            is_same_commit = old.tree and (old.branch, old.head) == (tree.branch, tree.head)
            if is_same_commit and old.has_same_files(tree.signature) and old.tree == tree.uncommitted:
                continue
            checker, anchors = load_checker(old.memory_id)
            if old.anchor_id not in anchors:
                raise Unavailable("it was changed while it was being checked")
            found[old.anchor_id] = _check(tree, checker, anchors[old.anchor_id], old)
            to_cache.append(found[old.anchor_id])
        except (TimeoutError, Unavailable) as error:  # git or a parser failed, or there is time only for a smaller file
            why = "there was no time to check it" if isinstance(error, TimeoutError) else str(error)
            found[old.anchor_id] = old._replace(status=old.status._replace(state="unchecked", evidence=why))
    with suppress(EunoeError), here.db.busy_timeout(0.2), here.db.write(durable=False):
        status_cache.store(here.db, tree.root, to_cache)
    return found


def _check(tree: WorkingTree, checker: Checker, anchor: Anchor, old: CachedStatus) -> CachedStatus:
    """Check one anchor, and return its status with the file signatures and the commit that it depends on."""
    status = checker.check(anchor)
    read = {path: tree.signature(path) for each in (anchor.path, status.path) if (path := each.rstrip("/"))}
    whole = tree.uncommitted if status.state in ("gone", "elsewhere") else ""
    return old._replace(status=status, signatures=json.dumps(read), branch=tree.branch, head=tree.head, tree=whole)
