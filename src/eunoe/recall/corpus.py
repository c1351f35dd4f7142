"""What is searched: memories, or the turns of conversations. Each has its own database, with indexes of one shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol


class Corpus(NamedTuple):
    table: str  # its rows own the passages
    changes: str  # a query whose answer is another once any filter may let other rows through


MEMORIES = Corpus("memories", "SELECT max(id) FROM changes")
TURNS = Corpus("turns", "PRAGMA data_version")


class Condition(Protocol):
    """A filter on a corpus's table, as a tuple of plain values."""

    def sql(self) -> tuple[str, list[Any]]:
        """A condition on that table as `m`, and its values."""

    def __iter__(self) -> Iterator[Any]: ...
