"""What is searched: memories, or the turns of conversations. Each has its own database, with indexes of one shape."""

from collections.abc import Iterator
from typing import Any, Protocol


class Corpus:
    """A table whose rows are indexed for search."""

    def __init__(self, table: str, changes: str) -> None:
        self.table = table  # its rows own the passages
        self.changes = changes  # a query whose result changes whenever a filter may match other rows


MEMORIES = Corpus("memories", "SELECT max(id) FROM changes")
TURNS = Corpus("turns", "PRAGMA data_version")


class SqlFilter(Protocol):
    """A filter on a corpus's table, as a tuple of plain values."""

    def sql(self) -> tuple[str, list[Any]]:
        """Return a condition on that table as `m`, and its values."""

    def __iter__(self) -> Iterator[Any]: ...
