"""Which memories a caller may change, so that an id from a search of all projects changes no other by mistake."""

from eunoe.errors import Invalid
from eunoe.memories import read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace


def require_changeable(here: Workspace, id: int, *, deleted: bool = False) -> Memory:
    """Return a memory, or raise if it is another project's or is deleted. Call it inside the write transaction."""
    memory = read.get(here, id)
    if memory.project_id and memory.project_id not in here.visible_projects():
        raise Invalid(
            f"#{id} belongs to the project {memory.project}, not {here.name}. "
            "To change it from here, name that project (--project, or a tool's expected_project)."
        )
    if memory.deleted_at and not deleted:
        raise Invalid(f"#{id} is deleted. `eunoe restore {id}` brings it back.")
    return memory
