"""What is searched: memories, or the turns of conversations. Each has its own database, with indexes of one shape."""

from collections.abc import Iterator
from typing import Any, Protocol


class Corpus:
    def __init__(self, table: str, changes: str) -> None:
        self.table = table  # its rows own the passages
        self.changes = changes  # a query whose answer is another once any filter may let other rows through


MEMORIES = Corpus("memories", "SELECT max(id) FROM changes")
TURNS = Corpus("turns", "PRAGMA data_version")


class Condition(Protocol):
    """A filter on a corpus's table, as a tuple of plain values."""

    def sql(self) -> tuple[str, list[Any]]:
        """A condition on that table as `m`, and its values."""

    def __iter__(self) -> Iterator[Any]: ...
