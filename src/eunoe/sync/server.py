"""The transport through a team server, which keeps an ordered log for each project.

A project that is paused, or that the user may not write, holds up no other. What was due to it is passed over and noted
as owed. Once it is open again, the store is compared with the server anew, which finds all of that.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from eunoe.store.database import Database
from eunoe.sync import owners, records, teammates, wire
from eunoe.sync.calling import Caller
from eunoe.sync.transport import Page, Parcel, Standing, paginate
from eunoe.sync.wire import Grant, Place


class Position(msgspec.Struct):
    """The team channel's stored position: a cursor for each project, and the projects that are owed records."""

    places: dict[str, Place] = {}
    owed: set[str] = set()  # streams

    @classmethod
    def parse(cls, text: str) -> "Position":
        return msgspec.json.decode(text or "{}", type=cls)

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


class TeamRemote:
    """The transport over a team server. The streams in `leaving` are erased here: they only send erasures."""

    def __init__(self, db: Database, caller: Caller, streams: Collection[str], leaving: Collection[str] = ()) -> None:
        self._db, self._caller, self._streams, self._leaving = db, caller, streams, frozenset(leaving)
        self.grants: dict[str, Grant] | None = None  # as the server last told them
        self.refused: dict[str, str] = {}  # why the server would not take a record, by its uid or its memory's
        self.erased: set[str] = set()  # memories whose tombstones it has taken
        self.kept_back = 0  # records that were refused, or are owed

    def open(self, device: str, position: str) -> Standing:
        at = Position.parse(position)
        reply = self._caller.call(wire.STANDING, wire.Ask(at.places), wire.Standing)
        self.grants = {each.stream: each for each in reply.grants if each.stream in self._streams}
        closed = frozenset(each for each in self._streams if not self.is_writable(each))
        return Standing(is_lost=reply.is_lost or any(map(self.is_writable, at.owed)), closed=closed)

    def pull(self, position: str) -> Iterator[Page]:
        at = Position.parse(position)
        grants = [each for each in (self.grants or {}).values() if not each.is_paused]
        streams = [each.stream for each in grants if each.stream not in self._leaving]
        places = {stream: at.places.get(stream, Place()) for stream in streams}
        # An unread project counts as owed: only reading it shows which older memories are shared and must be sent.
        if unread := set(self._streams) - self._leaving - places.keys() - at.places.keys() - at.owed:
            at.owed |= unread
            yield Page([], at.encode())
        has_more = any(each.head > places[each.stream].read for each in grants if each.stream in places)
        while has_more:
            pulled = self._caller.call(wire.PULL, wire.Ask(places), wire.Pulled)
            places, has_more = pulled.places, pulled.has_more and pulled.places != places
            # Save the new stamps first: after a crash within the page, a loss on the server would go unnoticed.
            seen = {stream: replace(new, read=at.places.get(stream, Place()).read) for stream, new in places.items()}
            if at.places | seen != at.places:
                at.places |= seen
                yield Page([], at.encode())
            at.places |= places
            envelopes = [Parcel(each.line, each.stream, each.author, f"record {each.number}") for each in pulled.items]
            yield Page(envelopes, at.encode())

    def push(self, device: str, position: str, envelopes: Sequence[Parcel]) -> str:
        at = Position.parse(position)
        at.owed.update(each.stream for each in envelopes if not self.is_writable(each.stream))
        due = [each for each in envelopes if each.stream not in at.owed]
        self.kept_back += len(envelopes) - len(due)
        for each in due:
            if len(each.line) > wire.LONGEST_LINE:
                self._refuse(each, f"It is over the limit of {wire.LONGEST_LINE:,} bytes. Split it.")
        fitting = [each for each in due if len(each.line) <= wire.LONGEST_LINE]
        for page in paginate(fitting, lambda each: len(each.line), wire.PAGE_BYTES, wire.PAGE_RECORDS):
            places = {each.stream: at.places.get(each.stream, Place()) for each in page}
            sent = [owners.shared(records.decode(each.line)) for each in page]
            memories = {each.memory for each in sent if isinstance(each, records.Version)}
            lines = [(each.stream, records.encode(record)) for each, record in zip(page, sent, strict=True)]
            borrowed = teammates.borrowed(self._db, memories)
            pushed = self._caller.call(wire.PUSH, wire.Push(places, lines, borrowed, self._leaving), wire.Pushed)
            at.places |= pushed.places
            self.erased.update(each.memory for each in sent if isinstance(each, records.Tombstone))
            for n, cause in pushed.refused:
                self._refuse(page[n % len(page)], cause)
        return at.encode()

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Do nothing: the server erases a memory as it accepts the tombstone."""

    def is_writable(self, stream: str) -> bool:
        grant = (self.grants or {}).get(stream)
        return bool(grant and grant.may_write and not grant.is_paused)

    def _refuse(self, envelope: Parcel, cause: str) -> None:
        record = owners.shared(records.decode(envelope.line))
        self.kept_back += 1
        self.refused[getattr(record, "uid", record.memory)] = cause
