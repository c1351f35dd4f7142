"""A turn of a conversation, in a form that is the same for every host."""

from typing import NamedTuple

USER, AGENT = ROLES = "user", "agent"


class Said(NamedTuple):
    """One turn of a conversation, as its source gives it."""

    session: str
    speaker: str  # one of the roles, or a name
    text: str
    created_at: float | None = None
    id: str | None = None
    host: str = ""
    folder: str = ""
