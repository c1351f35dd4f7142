"""The part of `Database` that the modules below it use, since opening a database calls them to migrate it."""

from contextlib import AbstractContextManager
from typing import Any, Protocol


class DatabaseProtocol(Protocol):
    """An open `Database`."""

    home: str
    file: str
    path: str
    timeout: float
    is_store: bool

    def run(self, sql: str, *values: Any) -> list[Any]: ...
    def value(self, sql: str, *values: Any) -> Any: ...
    def write(self) -> AbstractContextManager[None]: ...
