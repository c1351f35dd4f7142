"""The agenda: reminders, which are sent without a model, and goals, which the heartbeat reviews."""

import calendar
import math
from datetime import datetime, timedelta, tzinfo
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

from eunoe.assistant import state
from eunoe.assistant.bus import FOREIGN, Bus, Mail, cortex_name
from eunoe.assistant.outbox import Outbox
from eunoe.errors import Invalid, NotFound
from eunoe.store.database import Database
from eunoe.system import clock
from eunoe.text import display, intake

Kind = Literal["reminder", "goal"]
Repeat = Literal["never", "daily", "weekdays", "weekly", "monthly", "yearly"]
_MAX_ITEMS, _MAX_LENGTH = 1000, 2000  # items, and characters of one
LATE = 2 * clock.MINUTE  # a reminder or a message that is later than this says when it was due or written
_POLL_INTERVAL = 20  # seconds: timers stand still while a laptop sleeps


class AgendaItem(NamedTuple):
    """A reminder or a goal, as a row of the `agenda` table."""

    id: int
    chat: int
    kind: Kind
    text: str
    first: str  # its first time, by the user's clock
    repeat: Repeat
    due_at: float
    is_foreign: bool  # it was written with foreign text in the prompt


def format_time(moment: float, zone: tzinfo | None) -> str:
    """Format a timestamp in the user's time zone."""
    return f"{datetime.fromtimestamp(moment, zone).astimezone(zone):%a %Y-%m-%d %H:%M %Z}"


def next_occurrence(first: datetime, repeat: Repeat, after: float, zone: tzinfo | None) -> float:
    """Return when a repeating item is next due after `after`. Counted from `first`, so a monthly 31st stays one."""
    for step in count():
        if repeat in ("monthly", "yearly"):
            year, month = divmod(first.year * 12 + first.month - 1 + step * (12 if repeat == "yearly" else 1), 12)
            moment = first.replace(year, month + 1, min(first.day, calendar.monthrange(year, month + 1)[1]))
        else:
            moment = first + timedelta(days=step * (7 if repeat == "weekly" else 1))
        is_day_off = repeat == "weekdays" and moment.weekday() >= calendar.SATURDAY
        if not is_day_off and (due := moment.replace(tzinfo=zone).timestamp()) > after:
            return due
    raise AssertionError


class Agenda:
    """Stores reminders and goals, and sends the reminders when they are due."""

    def __init__(self, db: Database, bus: Bus, outbox: Outbox, zone: tzinfo | None) -> None:
        self._db, self._bus, self._outbox, self._zone = db, bus, outbox, zone

    def add(
        self, chat: int, kind: Kind, text: str, at: str, in_seconds: float, repeat: Repeat, *, is_foreign: bool = False
    ) -> AgendaItem:
        """Store and return a reminder or a goal, due either `at` a time by the user's clock or `in_seconds`."""
        now, text = clock.now(), state.redact(intake.accept(text, kind, _MAX_LENGTH))
        if bool(at.strip()) == (in_seconds > 0):
            raise Invalid("Give either a time or a delay.")
        if len(self.items(chat)) >= _MAX_ITEMS:
            raise Invalid(f"The agenda holds {_MAX_ITEMS:,} items, which is its limit. Remove some.")
        try:
            given = datetime.fromisoformat(at.strip().upper()) if at.strip() else None
            due = given.replace(tzinfo=given.tzinfo or self._zone).timestamp() if given else now + in_seconds
            first = datetime.fromtimestamp(due, self._zone).replace(tzinfo=None)
            first = given if given and not given.tzinfo else first  # it may name an hour that is skipped that day
            due = due if repeat == "never" else next_occurrence(first, repeat, now, self._zone)
        except (ValueError, OverflowError, OSError):
            raise Invalid("Write the time as 2027-03-31T14:05, by the user's clock.") from None
        if due <= now:
            raise Invalid(f"That time has passed: it is {format_time(now, self._zone)}.")
        fields = {"chat": chat, "kind": kind, "text": text, "first": first.isoformat(), "repeat": repeat, "due_at": due}
        fields["is_foreign"] = is_foreign
        with self._db.write():
            id = self._db.insert("agenda", **fields)
        self._bus.notify()
        return AgendaItem._make([id, *fields.values()])

    def remove(self, chat: int, id: int) -> AgendaItem:
        if not (rows := self._db.run("DELETE FROM agenda WHERE chat = ? AND id = ? RETURNING *", chat, id)):
            raise NotFound(f"The agenda has no item {id}. List it to see their numbers.")
        return AgendaItem._make(rows[0])

    def items(self, chat: int) -> list[AgendaItem]:
        return list(map(AgendaItem._make, self._db.run("SELECT * FROM agenda WHERE chat = ? ORDER BY due_at", chat)))

    def due(self, chat: int, kind: Kind) -> list[AgendaItem]:
        return [item for item in self.items(chat) if item.kind == kind and item.due_at <= clock.now()]

    def render(self, item: AgendaItem) -> str:
        repeat = "" if item.repeat == "never" else f", {item.repeat}"
        return f"{item.kind} {item.id} [{format_time(item.due_at, self._zone)}{repeat}] {display.inline(item.text)}"

    def reschedule(self, item: AgendaItem) -> None:
        """Move an item to its next time after now, however many were missed, or delete it if it does not repeat."""
        if item.repeat == "never":
            self._db.run("DELETE FROM agenda WHERE id = ?", item.id)
        else:
            due = next_occurrence(datetime.fromisoformat(item.first), item.repeat, clock.now(), self._zone)
            self._db.update("agenda", item.id, due_at=due)

    def rezone(self, chat: int) -> None:
        """Recompute when each repeating item is due, in case the user's time zone has changed."""
        with self._db.write(durable=False):
            for item in (item for item in self.items(chat) if item.repeat != "never"):
                first = datetime.fromisoformat(item.first)
                due = next_occurrence(first, item.repeat, item.due_at - clock.DAY / 2, self._zone)
                self._db.update("agenda", item.id, due_at=min(due, item.due_at + clock.DAY))

    def send_due(self, chat: int) -> None:
        for item in self.due(chat, "reminder"):
            late = f" (due {format_time(item.due_at, self._zone)})" if clock.now() - item.due_at > LATE else ""
            text, kind = f"Reminder{late}: {item.text}", FOREIGN if item.is_foreign else ""
            note = Mail(cortex_name(chat), "agenda", "note", f"Sent to the user: {text}", kind, wakes=False)
            with self._db.write():
                self._outbox.put(chat, text)
                self._bus.post(note)
                self.reschedule(item)

    async def watch(self, chat: int) -> None:
        """Send reminders as they fall due, until cancelled."""
        soonest = partial(self._db.value, "SELECT min(due_at) FROM agenda WHERE chat = ? AND kind = 'reminder'", chat)
        self.rezone(chat)
        while True:
            self.send_due(chat)
            await self._bus.wait_for_change(soonest, min((soonest() or math.inf) - clock.now(), _POLL_INTERVAL))
