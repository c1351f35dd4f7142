"""The interface of `Database` for the modules that it imports itself, such as `migrate`. It avoids an import cycle."""

from contextlib import AbstractContextManager
from typing import Any, Protocol


class DatabaseProtocol(Protocol):
    """The attributes and methods of an open `Database` that migrations and backups use."""

    home: str
    file: str
    path: str
    timeout: float
    is_store: bool

    def run(self, sql: str, *values: Any) -> list[Any]: ...
    def value(self, sql: str, *values: Any) -> Any: ...
    def write(self) -> AbstractContextManager[None]: ...
