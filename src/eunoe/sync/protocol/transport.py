"""The interface between the sync engine and a remote. A transport carries lines, and never merges them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from eunoe.errors import Busy

Item = TypeVar("Item")


class PushConflict(Busy):
    """Another device changed the remote since it was read. Pulling and then pushing again will work."""


class Envelope(NamedTuple):
    """One encoded record, with where it goes or where it came from."""

    line: bytes  # one record
    stream: str  # for a team, the enrolled project that it belongs to
    author: str | None = None  # on arrival: the teammate whom the remote vouches for, or None for the user
    source: str = ""  # on arrival: where a person would find it on the remote


class PulledPage(NamedTuple):
    """One page of pulled records."""

    envelopes: Sequence[Envelope]
    position: str  # where to resume, once they are stored


class RemoteState(NamedTuple):
    """What a transport found out about the remote at the start of a cycle."""

    is_lost: bool = False  # the remote may no longer have all that it had at the position
    is_shared: bool = False  # another home writes under this device's id
    closed: frozenset[str] = frozenset()  # streams that it refuses for now


class Transport(Protocol):
    """A way to pull records from one remote and push records to it. A failure is an `EunoeError`.

    A position is the transport's own note of how far a device has read and written; at first it is empty. Records may
    be repeated. Between a user's own devices they may come in any order; a team's come in the order of their pushes.
    """

    def open(self, device: str, position: str) -> RemoteState:
        """Contact the remote to begin a sync, and report whether it has lost records since the position."""

    def pull(self, position: str) -> Iterator[PulledPage]:
        """Yield all records past the position, which may include the device's own."""

    def push(self, device: str, position: str, envelopes: Sequence[Envelope]) -> str:
        """Store records on the remote, and return a position from which `open` would notice their loss."""

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Replace each line on the remote by what `clean` returns, or drop it for None, to remove erased text."""


def paginate(items: Iterable[Item], size: Callable[[Item], int], limit: int, count: int = 0) -> Iterator[list[Item]]:
    """Group items into pages. A page ends with the item that brings it to `limit` in size, or to `count` items."""
    page, total = list[Item](), 0
    for item in items:
        page.append(item)
        total += size(item)
        if total >= limit or len(page) == count:
            yield page
            page, total = [], 0
    if page:
        yield page
