"""Anchors tie a memory to the code that it cites, so that it can be checked against that code, and found from it.

Every hook loads this file. It loads the rest only for memories that have something to check.
"""

from eunoe.memories import read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace


def with_status(here: Workspace, memories: list[Memory], *, as_of_now: bool = False) -> list[Memory]:
    """Return memories with `state` and `drift` set from this checkout's code. Anchors new ones, and caches statuses."""
    if not any(memory.state == "unchecked" for memory in memories):
        return memories
    from eunoe.anchors import staleness

    found = staleness.check(here, memories, as_of_now=as_of_now)
    return [staleness.annotate(memory, found[memory.id]) if memory.id in found else memory for memory in memories]


def anchor_pending(here: Workspace) -> None:
    """Anchor the project's memories that have no anchors yet: a few within a hook's deadline, else in a job."""
    if (project := here.project_on_disk) and (ids := read.ids_to_anchor(here.db, project.id, 100)):
        from eunoe.anchors import pending

        pending.anchor_or_defer(here, ids)
