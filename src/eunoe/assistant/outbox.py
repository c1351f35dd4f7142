"""The durable queue of messages to a user. A reply goes at once; a notice (unasked for) is rate-limited."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from eunoe.assistant import config, state
from eunoe.assistant.bus import Bus
from eunoe.errors import Invalid, Unavailable
from eunoe.store import faults
from eunoe.store.database import Database
from eunoe.system import clock
from eunoe.text import intake

NOTICES_A_DAY, BETWEEN_NOTICES, NOTICE_EXPIRY = 4, clock.HOUR, 6 * clock.HOUR
_MAX_WAIT, _LOGGED_AT = 60, 16  # seconds between two tries: the longest, and the wait at which a fault is logged


class Frontend(Protocol):
    """The connection to the user: Telegram or a terminal."""

    def senders(self, chat: int, text: str) -> list[Callable[[], Awaitable[None]]]:
        """Split a message, and return a function that sends each part. It raises `Unavailable` if a retry may help."""

    async def send_file(self, chat: int, path: Path, caption: str) -> None: ...

    async def approve(self, chat: int, command: str) -> bool: ...

    async def show_typing(self, chat: int) -> None:
        """Show that a reply is being written, until cancelled."""


class OutboundMessage(NamedTuple):
    """A queued message, as a row of the `outbox` table."""

    id: int
    chat: int
    is_notice: bool
    text: str
    parts_sent: int
    created_at: float


class Outbox:
    """Queues messages on disk, and delivers them in order with retries."""

    def __init__(self, db: Database, bus: Bus) -> None:
        self._db, self._bus = db, bus
        self._unredacted: dict[int, str] = {}  # kept off the disk: the user may have asked for a new password

    def put(self, chat: int, text: str, *, is_notice: bool = False) -> None:
        """Queue a message to the user. Joins the caller's transaction, if there is one."""
        stored = state.redact(text)
        with self._db.write():
            id = self._db.insert("outbox", chat=chat, is_notice=is_notice, text=stored, created_at=clock.now())
        self._unredacted[id] = intake.normalize(config.redact_own_keys(text))
        self._bus.notify()

    def next(self, chat: int) -> OutboundMessage | None:
        """Return the queued message that may be sent now, if any. Replies go before unasked, rate-limited notices."""
        now, sent = clock.now(), self._notices_sent(chat)
        may_notify = len(sent) < NOTICES_A_DAY and now - max(sent, default=0) >= BETWEEN_NOTICES
        sql = """SELECT * FROM outbox WHERE chat = ? AND (NOT is_notice OR ? AND created_at > ?)
                 ORDER BY is_notice, id LIMIT 1"""
        row = self._db.row(sql, chat, may_notify, now - NOTICE_EXPIRY)
        return OutboundMessage._make(row) if row else None

    async def deliver(self, frontend: Frontend, chat: int) -> None:
        """Send a chat's queued messages until cancelled, backing off while the frontend is unavailable."""
        wait, newest = 1, partial(self._db.value, "SELECT max(id) FROM outbox WHERE chat = ?", chat)
        while True:
            stale = "DELETE FROM outbox WHERE is_notice AND created_at <= ? RETURNING id"
            for id in self._db.column(stale, clock.now() - NOTICE_EXPIRY):
                self._unredacted.pop(id, None)
            if not await self._bus.wait_for(lambda: self.next(chat), _MAX_WAIT):
                continue
            try:
                await self.send_next(frontend, chat)
                wait = 1
            except Unavailable as error:
                if wait == _LOGGED_AT:
                    faults.record(self._db.home, "assistant", error)
                await self._bus.wait_for_change(newest, wait)  # a new reply suggests that the user is reachable again
                wait = min(wait * 2, _MAX_WAIT)

    async def send_next(self, frontend: Frontend, chat: int) -> None:
        """Send the unsent parts of the next message, and take it out of the queue."""
        if not (message := self.next(chat)):
            return
        text = self._unredacted.get(message.id, "")
        if state.redact(text) != message.text:  # it is from before a restart, or has been erased since
            text = message.text
        for number, send in list(enumerate(frontend.senders(chat, text), 1))[message.parts_sent :]:
            try:
                await send()
            except Invalid as error:  # the other parts are still sent
                faults.record(self._db.home, "assistant", error)
                message = message._replace(is_notice=False)
            self._db.update("outbox", message.id, parts_sent=number)
        with self._db.write():
            self._db.run("DELETE FROM outbox WHERE id = ?", message.id)
            if message.is_notice:  # counted only now, or one that could not be sent would hold up the next
                state.set_mark(self._db, f"notices {chat}", [*self._notices_sent(chat), clock.now()])
        self._unredacted.pop(message.id, None)
        self._bus.notify()

    def _notices_sent(self, chat: int) -> list[float]:
        return [at for at in state.get_mark(self._db, f"notices {chat}", []) if at > clock.now() - clock.DAY]
