"""The transport through a team server, which keeps an ordered log for each project.

A project that is paused, or that the user may not write, holds up no other. What was due to it is passed over and noted
as owed. Once it is open again, the store is compared with the server anew, which finds all of that.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from eunoe.store.database import Database
from eunoe.sync.engine import teammates
from eunoe.sync.protocol import owners, records, wire
from eunoe.sync.protocol.transport import Envelope, PulledPage, RemoteState, paginate
from eunoe.sync.protocol.wire import Cursor, Grant
from eunoe.sync.team.client import TeamClient


class Position(msgspec.Struct):
    """How far a device has synced with its team: a cursor for each project, and those it still owes records."""

    places: dict[str, Cursor] = {}
    owed: set[str] = set()  # streams

    @classmethod
    def parse(cls, text: str) -> "Position":
        return msgspec.json.decode(text or "{}", type=cls)

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


class TeamTransport:
    """The transport over a team server. `leaving` names projects erased here, for which only erasures are sent."""

    def __init__(self, db: Database, client: TeamClient, streams: Iterable[str], leaving: Iterable[str] = ()) -> None:
        self._db, self._client, self._streams, self._leaving = db, client, set(streams), frozenset(leaving)
        self.grants: dict[str, Grant] | None = None  # from the last handshake
        self.refused: dict[str, str] = {}  # why the server would not take a record, by its uid or its memory's
        self.erased: set[str] = set()  # memories whose tombstones the server has accepted
        self.undelivered = 0  # records that were refused, or are owed

    def open(self, device: str, position: str) -> RemoteState:
        state = Position.parse(position)
        reply = self._client.call(wire.HANDSHAKE, wire.ReadRequest(state.places), wire.Handshake)
        self.grants = {each.stream: each for each in reply.grants if each.stream in self._streams}
        closed = frozenset(each for each in self._streams if not self.is_writable(each))
        return RemoteState(is_lost=reply.is_lost or any(map(self.is_writable, state.owed)), closed=closed)

    def pull(self, position: str) -> Iterator[PulledPage]:
        state = Position.parse(position)
        grants = [each for each in (self.grants or {}).values() if not each.is_paused]
        streams = [each.stream for each in grants if each.stream not in self._leaving]
        places = {stream: state.places.get(stream, Cursor()) for stream in streams}
        # An unread project counts as owed: only reading it shows which older memories are shared and must be sent.
        if unread := self._streams - self._leaving - places.keys() - state.places.keys() - state.owed:
            state.owed |= unread
            yield PulledPage([], state.encode())
        has_more = any(each.head > places[each.stream].read for each in grants if each.stream in places)
        while has_more:
            pulled = self._client.call(wire.PULL, wire.ReadRequest(places), wire.PullResponse)
            places, has_more = pulled.places, pulled.has_more and pulled.places != places
            # Save the new stamps first: after a crash within the page, a loss on the server would go unnoticed.
            seen = {key: replace(new, read=state.places.get(key, Cursor()).read) for key, new in places.items()}
            if state.places | seen != state.places:
                state.places |= seen
                yield PulledPage([], state.encode())
            state.places |= places
            envelopes = [Envelope(r.line, r.stream, r.author, f"record {r.number}") for r in pulled.items]
            yield PulledPage(envelopes, state.encode())

    def push(self, device: str, position: str, envelopes: Sequence[Envelope]) -> str:
        state = Position.parse(position)
        state.owed.update(each.stream for each in envelopes if not self.is_writable(each.stream))
        due = [each for each in envelopes if each.stream not in state.owed]
        self.undelivered += len(envelopes) - len(due)
        for each in due:
            if len(each.line) > wire.MAX_LINE_BYTES:
                self._refuse(each, f"It is over the limit of {wire.MAX_LINE_BYTES:,} bytes. Split it.")
        fitting = [each for each in due if len(each.line) <= wire.MAX_LINE_BYTES]
        for page in paginate(fitting, lambda each: len(each.line), wire.PAGE_BYTES, wire.PAGE_RECORDS):
            places = {each.stream: state.places.get(each.stream, Cursor()) for each in page}
            sent = [owners.for_team(records.decode(each.line)) for each in page]
            memories = {each.memory for each in sent if isinstance(each, records.Version)}
            lines = [(each.stream, records.encode(record)) for each, record in zip(page, sent, strict=True)]
            request = wire.PushRequest(places, lines, teammates.begun_by_teammates(self._db, memories), self._leaving)
            pushed = self._client.call(wire.PUSH, request, wire.PushResponse)
            state.places |= pushed.places
            self.erased.update(each.memory for each in sent if isinstance(each, records.Tombstone))
            for n, cause in pushed.refused:
                self._refuse(page[n % len(page)], cause)
        return state.encode()

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Do nothing: the server erases a memory as it accepts the tombstone."""

    def is_writable(self, stream: str) -> bool:
        grant = (self.grants or {}).get(stream)
        return bool(grant and grant.may_write and not grant.is_paused)

    def _refuse(self, envelope: Envelope, cause: str) -> None:
        record = owners.for_team(records.decode(envelope.line))
        self.undelivered += 1
        self.refused[getattr(record, "uid", record.memory)] = cause
