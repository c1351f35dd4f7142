"""Everything on its way to a user. A reply goes at once; a notice, which nobody asked for, is rationed."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from eunoe import clock
from eunoe.assistant import config, state
from eunoe.assistant.bus import Bus
from eunoe.errors import Invalid, Unavailable
from eunoe.store import faults
from eunoe.store.database import Database
from eunoe.text import intake

NOTICES_A_DAY, BETWEEN_NOTICES, NOTICE_LASTS = 4, clock.HOUR, 6 * clock.HOUR
_LONGEST_WAIT, _LOGGED_AT = 60, 16  # seconds between two tries


class Line(Protocol):
    """The way to the user: Telegram or a terminal."""

    def parts(self, chat: int, text: str) -> list[Callable[[], Awaitable[None]]]:
        """Each sends one piece. `Invalid` means that it never can, and `Unavailable` that it may later."""

    async def send_file(self, chat: int, path: Path, caption: str) -> None: ...

    async def approve(self, chat: int, command: str) -> bool: ...

    async def show_typing(self, chat: int) -> None:
        """Until it is cancelled."""


class Letter(NamedTuple):
    id: int
    chat: int
    is_notice: bool
    text: str
    parts_sent: int
    created_at: float


class Outbox:
    def __init__(self, db: Database, bus: Bus) -> None:
        self._db, self._bus = db, bus
        self._whole: dict[int, str] = {}  # the disk has it redacted, but the user may have asked for a new password

    def put(self, chat: int, text: str, *, is_notice: bool = False) -> None:
        """Part of the caller's transaction, if there is one."""
        with self._db.write():
            id = self._db.insert(
                "outbox", chat=chat, is_notice=is_notice, text=state.kept(text), created_at=clock.now()
            )
        self._whole[id] = intake.tidy(config.scrub(text))
        self._bus.stir()

    def next(self, chat: int) -> Letter | None:
        now, sent = clock.now(), self._notices_sent(chat)
        may_notify = len(sent) < NOTICES_A_DAY and now - max(sent, default=0) >= BETWEEN_NOTICES
        sql = """SELECT * FROM outbox WHERE chat = ? AND (NOT is_notice OR ? AND created_at > ?)
                 ORDER BY is_notice, id LIMIT 1"""
        row = self._db.row(sql, chat, may_notify, now - NOTICE_LASTS)
        return Letter._make(row) if row else None

    async def deliver(self, line: Line, chat: int) -> None:
        wait = 1
        while True:
            stale = "DELETE FROM outbox WHERE is_notice AND created_at <= ? RETURNING id"
            for id in self._db.column(stale, clock.now() - NOTICE_LASTS):
                self._whole.pop(id, None)
            if not await self._bus.until(lambda: self.next(chat), _LONGEST_WAIT):
                continue
            try:
                await self.send_next(line, chat)
                wait = 1
            except Unavailable as error:
                if wait == _LOGGED_AT:
                    faults.record(self._db.home, "assistant", error)
                await self._rest(chat, wait)
                wait = min(wait * 2, _LONGEST_WAIT)

    async def _rest(self, chat: int, seconds: float) -> None:
        """A new letter ends it, since that may be the answer to a user who can now be reached."""
        newest = partial(self._db.value, "SELECT max(id) FROM outbox WHERE chat = ?", chat)
        known = newest()
        await self._bus.until(lambda: newest() != known, seconds)

    async def send_next(self, line: Line, chat: int) -> None:
        if not (letter := self.next(chat)):
            return
        whole = self._whole.get(letter.id, "")
        text = whole if state.kept(whole) == letter.text else letter.text  # it may have been erased since
        for number, send in list(enumerate(line.parts(chat, text), 1))[letter.parts_sent :]:
            try:
                await send()
            except Invalid as error:  # it costs no other piece
                faults.record(self._db.home, "assistant", error)
                letter = letter._replace(is_notice=False)
            self._db.update("outbox", letter.id, parts_sent=number)
        with self._db.write():
            self._db.run("DELETE FROM outbox WHERE id = ?", letter.id)
            if letter.is_notice:  # counted only now, or one that could not be sent would hold up the next
                state.set_mark(self._db, f"notices {chat}", [*self._notices_sent(chat), clock.now()])
        self._whole.pop(letter.id, None)
        self._bus.stir()

    def _notices_sent(self, chat: int) -> list[float]:
        return [at for at in state.mark(self._db, f"notices {chat}", []) if at > clock.now() - clock.DAY]
