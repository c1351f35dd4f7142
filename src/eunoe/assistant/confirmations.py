"""Changes that wait for the user to confirm their exact text, with a command that no model reads or writes."""

import re
import secrets
from collections.abc import Awaitable, Callable

from eunoe.assistant import shell_approval
from eunoe.assistant.services import Services
from eunoe.errors import Invalid
from eunoe.system import clock

COMMAND = "confirm"
_EXPIRY = clock.HOUR
_MAX_LENGTH = 3000  # characters, so that the text and its command are one Telegram message
_MAX_AT_ONCE = 3  # in one exchange
_CarryOut = Callable[[], Awaitable[object]]  # makes the change, and tells the user


class Confirmations:
    """One user's unconfirmed changes. They are kept only in this process, so a restart declines them."""

    def __init__(self, services: Services, chat: int) -> None:
        self._services, self._chat = services, chat
        self._waiting: dict[str, tuple[_CarryOut, float]] = {}  # by code, with the time at which each expires
        self._confirmed: list[_CarryOut] = []
        self._in_this_exchange = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._confirmed)

    def begin_exchange(self) -> None:
        self._in_this_exchange = 0

    def propose(self, reason: str, text: str, change: _CarryOut) -> str:
        """Show the user `text` with a code that confirms `change`, and return the tool result that says it waits."""
        shown = shell_approval.escape_invisible(text)
        if len(shown) > _MAX_LENGTH:
            raise Invalid(f"{reason} So the user must confirm this, and it is too long to show. Shorten it.")
        if self._in_this_exchange >= _MAX_AT_ONCE:
            raise Invalid(f"{reason} The user already has {_MAX_AT_ONCE} changes to confirm. Wait for them.")
        self._in_this_exchange += 1
        self._drop_expired()
        code = secrets.token_hex(3)
        self._waiting[code] = change, clock.now() + _EXPIRY
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
        question = f"If you want exactly that, send /{COMMAND}_{code} within an hour. Otherwise nothing changes."
        self._services.outbox.put(self._chat, f"{reason} So I ask first:\n\n{fence}\n{shown}\n{fence}\n\n{question}")
        return f"Not done yet. {reason} The user has been shown the change, and can confirm it. Do not try another way."

    def confirm(self, code: str) -> None:
        """Queue the change with this code to be carried out. Raises if it is unknown or has expired."""
        self._drop_expired()
        if code.lower() not in self._waiting:
            raise Invalid("No change waits under that code. It may have expired: ask me for the change again.")
        self._confirmed.append(self._waiting.pop(code.lower())[0])
        self._services.bus.notify()

    async def run(self) -> None:
        """Carry out changes as they are confirmed, until cancelled."""
        while await self._services.bus.wait_for(lambda: self._confirmed):
            try:
                await self._confirmed[0]()
            except Exception as error:
                cause = self._services.report_error(error)
                self._services.outbox.put(self._chat, f"I could not make that change. {cause}")
            del self._confirmed[0]
            self._services.bus.notify()

    def _drop_expired(self) -> None:
        self._waiting = {code: (change, end) for code, (change, end) in self._waiting.items() if end > clock.now()}
