"""The assistant on Telegram: private chats with the allowed users, and nobody else."""

import asyncio
import os
import re
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from telegramify_markdown import MessageEntity

from eunoe.assistant import app, config, guest_migration, shell_approval, slash_commands, state, users
from eunoe.assistant.app import Assistant
from eunoe.assistant.config import Config
from eunoe.assistant.frontends import telegram_api, telegram_markup
from eunoe.assistant.frontends.telegram_api import Bot, CallbackQuery, Message, Update
from eunoe.assistant.loop import system_prompts
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.store.database import digest
from eunoe.system import clock, disk
from eunoe.text import display

_MAX_CAPTION = 500  # characters, of which each may take two of a caption's 1,024 UTF-16 units
_PACE, _BURST = 1.0, 3  # Telegram asks for a message a second in one chat, and allows short bursts
_TYPING_INTERVAL = 4  # seconds
_MAX_CONFLICTS, _CONFLICTS_WITHIN = 3, 5 * clock.MINUTE  # one or two may be from a process that is just ending
_MAX_WAIT, _MAX_STRANGERS = 60, 100
_PHOTOS = (".jpg", ".jpeg", ".png", ".webp")


class Telegram:
    """The frontend that polls a Telegram bot for messages, and sends replies through it."""

    def __init__(self, bot: Bot, chosen: Config, owner: int, log: Callable[[str], None]) -> None:
        self._bot, self._bot_id, self._owner, self._log = bot, chosen.bot_id, owner, log
        self.users = {users.OWNER if user == owner else user: user for user in chosen.allowed}  # by chat
        self._chats = {user: chat for chat, user in self.users.items()}
        self._sent = defaultdict[int, deque[float]](lambda: deque(maxlen=_BURST))
        self._questions: dict[str, tuple[int, asyncio.Future[bool]]] = {}
        self._asking = asyncio.Lock()  # or the parts of two long commands would be mixed
        self._strangers: set[int] = set()

    def senders(self, chat: int, text: str) -> list[Callable[[], Awaitable[None]]]:
        parts = telegram_markup.split_markdown(text)
        return [partial(self._send_part, chat, part, entities) for part, entities in parts if part.strip()]

    async def send_file(self, chat: int, path: Path, caption: str) -> None:
        if (size := path.stat().st_size) > telegram_api.MAX_UPLOAD:
            raise Invalid(f"The file has {display.size(size)}, and Telegram takes 50 MB from a bot.")
        file = (path.name, await asyncio.to_thread(path.read_bytes))
        caption = display.line(caption, _MAX_CAPTION)
        if path.suffix.lower() in _PHOTOS and size <= telegram_api.MAX_PHOTO:
            with suppress(Invalid):  # its shape may not do for a photo
                await self._send(chat, "sendPhoto", upload={"photo": file}, caption=caption)
                return
        await self._send(chat, "sendDocument", upload={"document": file}, caption=caption)

    async def approve(self, chat: int, command: str) -> bool:
        key, answer = secrets.token_hex(8), asyncio.get_running_loop().create_future()
        self._questions[key] = self.users[chat], answer
        buttons = [{"text": "Run it", "callback_data": f"yes {key}"}, {"text": "No", "callback_data": f"no {key}"}]
        try:
            # The buttons are on the command itself, so that no other message can come between the two.
            *start, end = telegram_markup.split_code(
                shell_approval.escape_invisible(command), f"\n\n{shell_approval.QUESTION}"
            )
            async with self._asking:
                for part in start:
                    await self._send_part(chat, *part)
                await self._send_part(chat, *end, reply_markup={"inline_keyboard": [buttons]})
            async with asyncio.timeout(shell_approval.TIMEOUT):
                return bool(await answer)
        except (EunoeError, TimeoutError):
            return False
        finally:
            del self._questions[key]

    async def show_typing(self, chat: int) -> None:
        while True:
            with suppress(EunoeError):
                await self._bot.call("sendChatAction", chat_id=self.users[chat], action="typing")
            await asyncio.sleep(_TYPING_INTERVAL)

    async def listen(self, assistant: Assistant) -> None:
        """Poll Telegram and pass its updates to the assistant until cancelled, backing off on failure."""
        offset, wait, conflicts, is_announced = None, 1, list[float](), False
        while True:
            try:
                if not is_announced:
                    await self._announce()
                    is_announced = True
                updates = await self._bot.updates(offset)
                for update in updates:
                    await self._handle_update(assistant, update)
                # After a quiet week Telegram numbers anew, so an offset is not kept once it has done its work.
                offset, wait = updates[-1].update_id + 1 if updates else None, 1
            except telegram_api.PollingConflict:
                conflicts = [at for at in conflicts if at > clock.now() - _CONFLICTS_WITHIN] + [clock.now()]
                if len(conflicts) >= _MAX_CONFLICTS:
                    raise
                await asyncio.sleep(1)
            except (Unavailable, Invalid) as error:
                self._log(f"{error} Trying again in {wait} s.")
                await asyncio.sleep(wait)
                wait = min(wait * 2, _MAX_WAIT)

    async def _announce(self) -> None:
        name = (await self._bot.call("getMe")).get("username")
        commands = [{"command": word, "description": about} for word, about in slash_commands.COMMANDS.items()]
        await self._bot.call("setMyCommands", commands=commands)
        self._log(f"Listening as @{name}, to {display.count(len(self.users), 'user')}. The owner is {self._owner}.")
        if users.OWNER not in self.users:
            step = f"If your number has changed, set {config.variable('owner')}."
            self._log(f"The owner is not among {config.ALLOWED}, so nobody reaches their memory from Telegram. {step}")

    async def _handle_update(self, assistant: Assistant, update: Update) -> None:
        if update.callback_query:
            await self._handle_button(update.callback_query)
        if not (message := update.message or update.edited_message):
            return
        user = message.sender.id if message.sender else 0
        if message.chat.type != "private" or message.chat.id != user or user not in self._chats:
            if user not in self._strangers and len(self._strangers) < _MAX_STRANGERS:
                self._strangers.add(user)
                self._log(f"Ignored user {user}: only private chats with {config.ALLOWED} are answered.")
            return
        # Telegram also calls it an edit when no word has changed, as each time that a live location moves.
        services = assistant.services_for(self._chats[user])
        db, id = services.db, digest(self._bot_id, user, message.message_id, state.redact(message.words))
        if not state.is_new_update(db, id) or (update.edited_message and message.date < clock.now() - state.EDITABLE):
            return
        workspace = config.workspace_folder(services.home, services.config)
        text, path = await self._read_message(message, update.update_id, workspace)
        if update.edited_message:
            text = f"(I edited a message to:) {text}"
        with db.write():
            state.record_update(db, id)
            assistant.receive(self._chats[user], text, path, message.edit_date or message.date)
        for asked, answer in self._questions.values():
            if asked == user and not answer.done() and not text.startswith("/"):  # they wrote instead of agreeing
                answer.set_result(False)

    async def _read_message(self, message: Message, number: int, workspace: Path) -> tuple[str, str]:
        """Return a message's text for the model, and the path at which any attachment was saved in `workspace`."""
        lines, path = [message.words], ""
        if message.is_relayed:
            lines = [system_prompts.FORWARDED, display.quoted(lines[0])]
        if (earlier := message.reply_to_message) and earlier.words:
            whose = f"{system_prompts.FORWARDED} " if earlier.is_relayed else ""
            lines.append(f"{system_prompts.IN_REPLY} {whose}{display.inline(earlier.words, 300)})")
        photo = message.photo[-1] if message.photo else None  # the largest size
        if file := photo or message.document or message.voice or message.audio or message.video:
            name = "photo.jpg" if photo else file.file_name or ("voice.ogg" if message.voice else "file")
            name = re.sub(r"[^\w.-]+", "_", name)[-50:]
            try:
                data = await self._bot.download(file)
                # In the workspace itself and never over a file, so that no link that a command made is followed.
                name = f"received-{number}-{name}"
                place = os.path.join(workspace, name)
                disk.remove(place)
                with open(place, "xb", opener=disk.open_private) as saved:
                    saved.write(data)
                path = place
                lines.append(f"{system_prompts.ATTACHED} a file, which is now {name} in the workspace.)")
            except (Invalid, Unavailable, OSError) as error:
                lines.append(f"{system_prompts.ATTACHED} {name}, but it did not arrive: {error})")
        return "\n".join(filter(None, lines)) or "(I sent something that you cannot read, such as a sticker.)", path

    async def _handle_button(self, press: CallbackQuery) -> None:
        word, _, key = press.data.partition(" ")
        asked, answer = self._questions.get(key, (press.sender.id, None))
        if press.sender.id not in self._chats or press.sender.id != asked:
            return
        reply = "That question has expired."
        if answer and not answer.done():
            answer.set_result(word == "yes")
            reply = "Approved." if word == "yes" else "Refused."
        with suppress(Invalid, Unavailable):
            await self._bot.call("answerCallbackQuery", callback_query_id=press.id, text=reply)
            if press.message:
                await self._bot.call("editMessageReplyMarkup", chat_id=asked, message_id=press.message.message_id)

    async def _send_part(self, chat: int, text: str, entities: list[MessageEntity], **more: Any) -> None:
        # A preview would have Telegram fetch an address that a page may have talked the model into writing.
        send = partial(self._send, chat, "sendMessage", text=text, link_preview_options={"is_disabled": True}, **more)
        try:
            await send(entities=[entity.to_dict() for entity in entities] or None)
        except Invalid:
            if not entities:
                raise
            await send()

    async def _send(self, chat: int, method: str, **given: Any) -> None:
        sent, now = self._sent[chat], time.monotonic()
        slot = max(now, sent[0] + _PACE * _BURST) if len(sent) == _BURST else now
        sent.append(slot)
        await asyncio.sleep(slot - now)
        await self._bot.call(method, chat_id=self.users[chat], **given)


async def serve(home: str, chosen: Config, log: Callable[[str], None]) -> None:
    guest_migration.move_guests_out(home)  # first, since it shows who was not the owner
    owner = users.owner(home, chosen)
    async with aclosing(Bot(chosen.telegram_url, chosen.token)) as bot:
        frontend = Telegram(bot, chosen, owner, log)
        try:
            await app.serve(home, chosen, frontend, list(frontend.users), frontend.listen)
        except telegram_api.BadToken as error:  # a wrong setting, for which a service is not started again
            raise Invalid(str(error)) from None
