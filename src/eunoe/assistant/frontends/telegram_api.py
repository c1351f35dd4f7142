"""A small client of Telegram's Bot API. A framework would take half of the memory that the assistant may use."""

import asyncio
import json
from typing import Any

import httpx2
import msgspec
from msgspec import Struct, field

from eunoe.assistant import config
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.llm.answers import error_detail
from eunoe.system import proxies

MAX_DOWNLOAD, MAX_UPLOAD, MAX_PHOTO = 20 * 2**20, 50 * 2**20, 10 * 2**20
POLL_SECONDS = 30
_TIMEOUT = POLL_SECONDS + 30


class PollingConflict(EunoeError):
    """Another program is receiving this bot's updates."""

    code = "conflict"


class BadToken(EunoeError):
    """Telegram does not know the bot's token. Not an `Invalid`, for which the outbox would drop a message."""


class _Party(Struct):
    id: int
    type: str = ""


class Attachment(Struct):
    """A photo, document or recording that can be downloaded."""

    file_id: str
    file_size: int = 0
    file_name: str = ""


class Message(Struct):
    """A Telegram message, with the fields that the assistant reads."""

    message_id: int
    chat: _Party
    date: int = 0
    edit_date: int = 0
    sender: _Party | None = field(name="from", default=None)
    text: str = ""
    caption: str = ""
    photo: list[Attachment] = []
    document: Attachment | None = None
    voice: Attachment | None = None
    audio: Attachment | None = None
    video: Attachment | None = None
    forward_origin: Any = None
    via_bot: Any = None
    reply_to_message: "Message | None" = None

    @property
    def words(self) -> str:
        return self.text or self.caption

    @property
    def is_relayed(self) -> bool:
        """Whether it was forwarded or written by a bot, and so is not its sender's own words."""
        return bool(self.forward_origin or self.via_bot)


class CallbackQuery(Struct):
    """The press of a button under a message."""

    id: str
    sender: _Party = field(name="from")
    data: str = ""
    message: Message | None = None


class Update(Struct):
    """One event from Telegram: a message, an edit or the press of a button."""

    update_id: int
    message: Message | None = None
    edited_message: Message | None = None
    callback_query: CallbackQuery | None = None


class Bot:
    """Calls the Bot API. Its URLs hold the token, so no error shows one."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url.rstrip("/"), token
        self._client = httpx2.AsyncClient(timeout=_TIMEOUT, trust_env=proxies.may_use_proxy(url))

    async def call(self, method: str, upload: dict[str, tuple[str, bytes]] | None = None, **given: Any) -> Any:
        """Call a Bot API method, waiting out any 429. Raises `Invalid` if permanently refused, else `Unavailable`."""
        given = {name: value for name, value in given.items() if value is not None}
        fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
        while True:
            try:
                response = await self._client.post(f"{self._url}/bot{self._token}/{method}", data=fields, files=upload)
                answer = dict(response.json())
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError) as error:
                raise Unavailable(f"Telegram cannot be reached ({type(error).__name__}). Check the network.") from None
            if answer.get("ok"):
                return answer.get("result")
            if response.status_code != 429:
                raise _refusal(response.status_code, error_detail(answer.get("description"), self._token))
            await asyncio.sleep(float(answer.get("parameters", {}).get("retry_after", 5)))

    async def updates(self, offset: int | None) -> list[Update]:
        """Long-poll for updates. Passing an offset acknowledges all updates before it."""
        kinds, found = ["message", "edited_message", "callback_query"], []
        for each in await self.call("getUpdates", offset=offset, timeout=POLL_SECONDS, allowed_updates=kinds):
            try:
                found.append(msgspec.convert(each, Update))
            except msgspec.ValidationError:  # it must not hold up the others
                found.append(Update(each["update_id"]))
        return found

    async def download(self, file: Attachment) -> bytes:
        if file.file_size > MAX_DOWNLOAD:
            raise Invalid("Telegram gives bots no file over 20 MB.")
        path = (await self.call("getFile", file_id=file.file_id)).get("file_path")
        try:
            return (await self._client.get(f"{self._url}/file/bot{self._token}/{path}")).raise_for_status().content
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(f"Telegram did not hand it over ({type(error).__name__}).") from None

    async def aclose(self) -> None:
        await self._client.aclose()


def _refusal(status: int, detail: str) -> EunoeError:
    if status in (401, 404):
        return BadToken(f"Telegram does not know this bot's token. Check {config.TOKEN} with @BotFather.")
    if status == 409:
        step = "Stop the other program or delete its webhook, or give the assistant a bot of its own."
        return PollingConflict(f"Something else is taking this bot's messages ({detail}). {step}")
    if status == 403 or "chat not found" in detail:  # only its words tell the latter from other 400s
        return Unavailable(f"Telegram answered {status}: {detail}. The user must send the bot /start, or unblock it.")
    return (Unavailable if status >= 500 else Invalid)(f"Telegram answered {status}: {detail}.")
