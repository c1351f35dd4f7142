"""The errors Eunoe expects. Each message names the cause and the next step; each surface maps the family once."""


class EunoeError(Exception):
    """The base of every expected failure. `code` names its kind in JSON output."""

    code = "error"


class Invalid(EunoeError):
    """The request was refused, and nothing changed."""

    code = "invalid"


class NotFound(Invalid):
    """What the request names does not exist."""

    code = "not_found"


class Busy(EunoeError):
    """Another process held the store for too long. The same request may work later."""

    code = "store_busy"


class UpgradeNeeded(Busy):
    """The store needs a migration that would take longer than the caller's timeout allows."""


class Unavailable(EunoeError):
    """Something Eunoe needs cannot be read, written or fetched."""

    code = "unavailable"
