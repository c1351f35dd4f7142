"""Checking memories and manuals against the code, and listing the memories that need review."""

import os
from typing import TYPE_CHECKING, NamedTuple

from eunoe import anchors
from eunoe.anchors import pending, staleness, status_cache
from eunoe.anchors.statuses import AnchorStatus
from eunoe.errors import Invalid
from eunoe.memories import browse, filters, places, read
from eunoe.memories.browse import MemoryPage
from eunoe.memories.filters import EVERYTHING_HERE, Only
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.system import disk
from eunoe.system.progress import Progress, no_progress

if TYPE_CHECKING:
    from eunoe.anchors.manuals import Claim

MAX_MANUAL_BYTES = 2 << 20
_REVIEW_TIMEOUT = 20.0  # seconds


class Checked(NamedTuple):
    """A memory with the status of each of its anchors."""

    memory: Memory
    anchors: list[AnchorStatus]


def check(here: Workspace, since: str | None = None, progress: Progress = no_progress) -> list[Checked]:
    """Check this project's current memories against the code: all, or those touched by changes `since` a revision."""
    if here.project and here.project != here.project_on_disk:
        raise Invalid(f"The code of {here.name} is not in this folder. Run the check in a checkout of it.")
    pending.anchor_all(here, progress)
    found = _check(here, read.current_ids(here.db, filters.build(here), -1), float("inf"), progress)
    with here.db.write(durable=False):
        status_cache.prune(here.db)
    if since is None:
        return found
    from eunoe.anchors import changed_since  # it loads the parsers

    touched = set(changed_since.touched_since(here, since, [each.memory.id for each in found if each.anchors]))
    return [each for each in found if each.memory.id in touched]


def check_file(path: str, progress: Progress = no_progress) -> list["Claim"]:
    """Check a Markdown file's claims against the repository that it lies in, or else against the current one."""
    from eunoe.anchors import manuals
    from eunoe.anchors.working_tree import WorkingTree
    from eunoe.code import source_redaction

    if not os.path.isfile(path := os.path.realpath(path)):
        raise Invalid(f"There is no file {path}. Name a Markdown file, such as AGENTS.md.")
    if os.path.getsize(path) > MAX_MANUAL_BYTES:
        raise Invalid(f"{path} is over the limit of 2 MiB. Split it.")
    if "\0" in (text := disk.read(path)):
        raise Invalid(f"{path} is not text in UTF-8. Save it as that.")
    own = places.locate(os.path.dirname(path))
    place = own if own.checkout else places.locate(".")
    redacted = source_redaction.redact_source(text, None)[0]
    return manuals.check(WorkingTree(place), redacted, place.relative(path), progress)


def to_review(here: Workspace, limit: int = 20, only: Only = EVERYTHING_HERE) -> MemoryPage:
    """Return the memories that need review: those whose cited code has changed or gone, then those due by age."""
    checked = _check(here, staleness.possibly_drifted(here), _REVIEW_TIMEOUT, no_progress)
    drifted = [memory for memory, _ in checked if memory.state in ("changed", "gone")]
    due = browse.due_for_review(here, 1000, only)
    drifted_ids = {each.id for each in drifted}
    both = drifted + [each for each in due.memories if each.id not in drifted_ids]
    return MemoryPage(anchors.with_status(here, both[:limit]), len(both[limit:]) + due.omitted)


def _check(here: Workspace, ids: list[int], timeout: float, progress: Progress) -> list[Checked]:
    memories = read.get_many(here.db, ids)
    found = staleness.check(here, memories, timeout=timeout, progress=progress)
    annotated = (staleness.annotate(each, found[each.id]) if each.id in found else each for each in memories)
    return [Checked(each, found.get(each.id, [])) for each in annotated]
