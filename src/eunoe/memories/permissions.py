"""Who may do what: only the user erases or publishes, and nobody changes another project's memory by its id alone."""

from eunoe.errors import Invalid
from eunoe.hosts import callers
from eunoe.memories import read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace

ERASE = "erase anything for good"


def require_user(here: Workspace | None, action: str, *, refusal: str = "") -> None:
    """Raise `Invalid` unless the user is acting, and not an agent. `here` is None for a command with no store."""
    # The environment counts too, since an agent's script can claim any origin.
    if callers.is_run_by_agent() or (here is not None and here.origin != "user"):
        # The message names no command, because the agent that reads it would try that next.
        usual = f"Only the user can {action}, in a terminal of their own. Tell them what you wanted to do."
        raise Invalid(refusal or usual)


def require_changeable(here: Workspace, id: int, *, deleted: bool = False) -> Memory:
    """Return a memory, or raise `Invalid` if it is another project's, or is deleted and `deleted` is not set."""
    memory = read.get(here, id)
    if memory.project_id and memory.project_id not in here.visible_projects():
        raise Invalid(
            f"#{id} belongs to the project {memory.project}, not {here.name}. "
            "To change it from here, name that project (--project, or a tool's expected_project)."
        )
    if memory.deleted_at and not deleted:
        raise Invalid(f"#{id} is deleted. `eunoe restore {id}` brings it back.")
    return memory
