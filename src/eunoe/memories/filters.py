"""Filters that limit a listing or a search by project, type, scope and date."""

from typing import TYPE_CHECKING, Any, NamedTuple

from eunoe.errors import Invalid
from eunoe.memories import confidential, kinds
from eunoe.store.database import placeholders

if TYPE_CHECKING:  # hooks load this module
    from eunoe.memories.workspace_protocol import WorkspaceLike

_DELETED = {False: "m.deleted_at IS NULL", True: "m.deleted_at IS NOT NULL", None: "1"}


class Only(NamedTuple):
    """A filter as a person or an agent gives it. A blank field is no filter."""

    type: str | None = None
    scope: str | None = None
    since: str | None = None
    until: str | None = None
    all_projects: bool = False


EVERYTHING_HERE = Only()


class Filter(NamedTuple):
    """A validated filter, in plain values that can be sent to the worker."""

    reach: tuple[int, ...] | None = None  # project ids, and 0 for what is seen everywhere; None for all
    type: str | None = None
    scope: str | None = None
    since: float | None = None
    until: float | None = None
    hides_confidential: bool = False

    def sql(self, *, deleted: bool | None = False) -> tuple[str, list[Any]]:
        """Return the filter as a SQL condition on `memories m`, and its values. `deleted=None` admits deleted too."""
        conditions, values = [_DELETED[deleted]], list[Any]()
        if self.reach is not None:
            conditions.append(f"m.reach IN ({placeholders(self.reach)})")
            values += self.reach
        tests = ("m.type = ?", "m.scope = ?", "m.updated_at >= ?", "m.updated_at < ?")
        for test, value in zip(tests, (self.type, self.scope, self.since, self.until), strict=True):
            if value is not None:
                conditions.append(test)
                values.append(value)
        if self.hides_confidential:
            conditions.append(confidential.EXCLUDED_SQL)
        return " AND ".join(conditions), values


ANYWHERE = Filter()


def build(here: "WorkspaceLike", only: Only = EVERYTHING_HERE) -> Filter:
    """Validate a caller's filter, and resolve it to the projects that this workspace sees."""
    type, scope, since, until = (str(field or "").strip() for field in (only.type, only.scope, only.since, only.until))
    if type and not kinds.lookup_type(type):
        raise Invalid(f"There is no type {type[:40]!r}. The types are: {', '.join(kinds.TYPES)}.")
    reach = None if only.all_projects else (0, *here.visible_projects())
    labels = kinds.lookup_type(type) if type else None, kinds.parse_scope(scope) if scope else None
    start = end = None
    if since or until:
        from eunoe.system.date_parsing import parse_bound  # imported late, since hooks filter by no date

        start, end = parse_bound(since) if since else None, parse_bound(until, end=True) if until else None
    return Filter(reach, *labels, start, end, here.db.is_for_coding_agent)
