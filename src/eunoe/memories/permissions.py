"""Who may do what: only the user erases for good, or publishes what is private."""

from eunoe.errors import Invalid
from eunoe.hosts import callers
from eunoe.memories.workspace import Workspace

ERASE = "erase anything for good"


def require_user(here: Workspace | None, action: str, *, refusal: str = "") -> None:
    """Raise `Invalid` unless the user is acting. `here` is None for a command that opens no store.

    The environment counts as well as the origin, since a script that an agent runs can claim any origin.
    The message names no command, because the agent that reads it would try that command next.
    """
    if callers.is_run_by_agent() or (here is not None and here.origin != "user"):
        usual = f"Only the user can {action}, in a terminal of their own. Tell them what you wanted to do."
        raise Invalid(refusal or usual)
