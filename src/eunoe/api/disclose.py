"""Sharing with coding agents a memory that the assistant keeps in confidence."""

from eunoe.api import save
from eunoe.errors import Invalid
from eunoe.memories import confidential, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace


def share(here: Workspace, id: int) -> Memory:
    """Make a confidential memory global, so that every coding agent sees its present text."""
    memory = read.get(here, id)
    if not confidential.is_confidential(here.db, memory.uid):
        raise Invalid(f"#{id} is not kept in confidence: coding agents already see it.")
    return save.edit(Workspace(here.db, here.place.folder, project=memory.project), id, scope="global").memory
