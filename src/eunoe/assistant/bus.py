"""The durable message bus between actors. Sender and channel are fields, so no text can pass for another's."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from eunoe.assistant import state
from eunoe.store.database import Database
from eunoe.system import clock

Channel = Literal["user", "message", "task_update", "user_notify", "note"]
FOREIGN = "foreign"  # the kind of a note that may quote foreign text
_MAX_NOTES = 20  # that wait for a user who does not write


class Mail(NamedTuple):
    """A message to an actor, as a row of the `mail` table."""

    recipient: str
    sender: str
    channel: Channel
    text: str
    kind: str = ""
    picture: str = ""  # its path
    wakes: bool = True  # otherwise it is read with the next that does
    created_at: float = 0
    id: int = 0


def cortex_name(chat: int) -> str:
    return f"cortex-{chat}" if chat else "cortex"


class Bus:
    """Queues messages between actors on disk, and lets tasks wait for a change of state."""

    def __init__(self, db: Database) -> None:
        self._db, self._changed = db, asyncio.Event()

    def post(self, mail: Mail) -> None:
        """Queue a redacted message for an actor, delete its oldest notes if it has too many, and wake waiting tasks."""
        fields = mail._replace(text=state.redact(mail.text), created_at=mail.created_at or clock.now())._asdict()
        del fields["id"]
        with self._db.write():
            self._db.insert("mail", **fields)
            older = "SELECT id FROM mail WHERE recipient = ? AND channel = 'note' ORDER BY id DESC LIMIT -1 OFFSET ?"
            self._db.run(f"DELETE FROM mail WHERE id IN ({older})", mail.recipient, _MAX_NOTES)
        self.notify()

    def waiting(self, recipient: str) -> list[Mail]:
        sql = f"SELECT {', '.join(Mail._fields)} FROM mail WHERE recipient = ? ORDER BY id"
        return list(map(Mail._make, self._db.run(sql, recipient)))

    def remove(self, mails: list[Mail]) -> None:
        self._db.run_many("DELETE FROM mail WHERE id = ?", [(mail.id,) for mail in mails])

    def notify(self) -> None:
        """Make every waiting task check its condition again."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_for(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Wait until `condition` holds or the timeout passes, and return whether it holds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return bool(condition())

    async def wait_for_change(self, read: Callable[[], object], timeout: float) -> bool:
        """Wait until `read` returns another value or the timeout passes, and return whether it does."""
        before = read()
        return await self.wait_for(lambda: read() != before, timeout)
