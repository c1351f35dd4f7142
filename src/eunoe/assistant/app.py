"""Assembles and runs the assistant's actors, and passes the user's messages to them."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from eunoe import settings
from eunoe.assistant import agenda, config, confirmations, memory, memory_tools, state, status_socket, users
from eunoe.assistant.actors.brainstem import Brainstem
from eunoe.assistant.actors.cortex import Cortex
from eunoe.assistant.actors.heartbeat import Heartbeat
from eunoe.assistant.actors.subagents import Subagents
from eunoe.assistant.agenda import Agenda
from eunoe.assistant.bus import Bus, Mail, cortex_name
from eunoe.assistant.config import Config
from eunoe.assistant.loop.model_requests import Models
from eunoe.assistant.loop.tool_loop import action
from eunoe.assistant.outbox import Frontend, Outbox
from eunoe.assistant.services import Services
from eunoe.assistant.slash_commands import COMMANDS, run_command
from eunoe.assistant.tools import toolset
from eunoe.assistant.users import OWNER
from eunoe.embeddings import worker_client
from eunoe.errors import EunoeError, Invalid
from eunoe.system import clock

_MAX_CALLS = {"send_file": 10}  # in one exchange
_Loop = Coroutine[Any, Any, None]


class Actors(NamedTuple):
    """The actors of one user, and their services."""

    services: Services
    cortex: Cortex
    subagents: Subagents
    heartbeat: Heartbeat


class Assistant:
    """The running assistant, to which a frontend passes messages. `services` are the owner's."""

    def __init__(self, services: Services, frontend: Frontend, actors: Mapping[int, Actors]) -> None:
        self.services, self._frontend, self._actors = services, frontend, actors

    def services_for(self, chat: int) -> Services:
        return self._actors[chat].services

    def receive(self, chat: int, text: str, picture: str = "", written_at: float = 0) -> None:
        """Run an allowed user's slash command, or post their message to the cortex in the caller's transaction."""
        word, *rest = text.split(maxsplit=1) or [""]
        name = word[1:].partition("@")[0].lower() if word.startswith("/") else ""
        if name.startswith(f"{confirmations.COMMAND}_"):  # one word, which Telegram sends on a tap
            name, *rest = name.split("_", 1)
        services = self.services_for(chat)
        if name not in (*COMMANDS, confirmations.COMMAND, "start"):
            if 0 < written_at < clock.now() - agenda.LATE:  # "in an hour" and "tomorrow" count from then
                text += f"\n(I wrote this at {agenda.format_time(written_at, services.config.zone)}.)"
            services.bus.post(Mail(cortex_name(chat), "user", "user", text, picture=picture))
            return
        try:
            answer = run_command(*self._actors[chat], chat, name, "".join(rest).strip())
        except EunoeError as error:
            answer = str(error)
        if answer:
            services.outbox.put(chat, answer)

    def is_busy(self, chat: int, *, or_subagents: bool = False) -> bool:
        services, cortex, subagents, heartbeat = self._actors[chat]
        is_delegated = or_subagents and any(each.state != "blocked" for each in subagents.active())
        is_beating = heartbeat.is_asked_for or heartbeat.is_beating
        is_at_work = cortex.is_busy or cortex.confirmations.is_busy
        return is_at_work or is_delegated or is_beating or bool(services.outbox.next(chat))

    def states(self) -> dict[str, bool]:
        """Return whether each permanent actor is busy, by name."""
        busy = {actors.cortex.name: actors.cortex.is_busy for actors in self._actors.values()}
        is_beating = any(actors.heartbeat.is_beating for actors in self._actors.values())
        return busy | {"brainstem": True, "dmn": is_beating, "amygdala": is_beating}

    def loops(self) -> list[_Loop]:
        """Return the main loop of every actor, to be run as tasks."""
        guests = [actors.services for chat, actors in self._actors.items() if chat != OWNER]
        loops = [Brainstem(self.services, guests).run()]
        for chat, (services, cortex, subagents, heartbeat) in self._actors.items():
            loops += [cortex.run(), cortex.compact_when_needed(), cortex.confirmations.run()]
            loops += [subagents.run(), heartbeat.run()]
            loops += [services.agenda.watch(chat), services.outbox.deliver(self._frontend, chat)]
        return loops


@asynccontextmanager
async def open_services(home: str, chosen: Config, models: Models | None = None) -> AsyncIterator[Services]:
    """Open the database, bus, outbox, agenda and models for one user's home. Guests reuse the owner's `models`."""
    async with AsyncExitStack() as stack:
        db = stack.enter_context(closing(state.connect(home)))
        bus, models = Bus(db), models or Models(db, chosen.context_tokens, stack)
        outbox = Outbox(db, bus)
        yield Services(home, chosen, db, bus, outbox, Agenda(db, bus, outbox, chosen.zone), models)


@asynccontextmanager
async def _open_actors(owners: Services, frontend: Frontend, chat: int) -> AsyncIterator[Actors]:
    """Yield one user's actors and their tools, creating a guest's home and the memory blocks if need be."""

    async def approve(command: str) -> bool:
        if chat != OWNER:  # outside a sandbox, it could read everyone's data
            raise Invalid("There is no sandbox here, so only the owner can run commands.")
        return await frontend.approve(chat, config.redact_own_keys(command))

    async def send_file(path: Path, caption: str) -> None:
        await frontend.send_file(chat, path, config.redact_own_keys(caption))

    async with AsyncExitStack() as stack:
        services = owners
        if chat != OWNER:
            home = users.prepare_guest_home(owners.home, chat)
            guest = open_services(home, config.for_guest(owners.config), owners.models)
            services = await stack.enter_async_context(guest)
        context = config.tool_context(services.home, services.config)._replace(approve=approve, send_file=send_file)
        tools = [
            action(tool, is_repeatable=tool.name in toolset.HAS_NO_EFFECT, max_calls=_MAX_CALLS.get(tool.name, 0))
            for tool in await stack.enter_async_context(toolset.open_tools(context))
        ]
        if not state.get_mark(services.db, "laid out"):  # the blocks are created only once
            memory.create_blocks(services.home, memory.block_budget(services.config.context_tokens))
            state.set_mark(services.db, "laid out", True)
        delegated = [each for each in tools if each.definition.name != "send_file"]
        subagents = Subagents(services, chat, [*memory_tools.read_actions(services.home), *delegated])
        cortex = Cortex(services, frontend, chat, subagents, tools)
        yield Actors(services, cortex, subagents, Heartbeat(services, chat, subagents))


async def serve(
    home: str, chosen: Config, frontend: Frontend, chats: Sequence[int], listen: Callable[[Assistant], _Loop]
) -> None:
    """Run the assistant for these chats until the frontend's `listen` returns or a signal ends it."""
    async with open_services(home, chosen) as services, AsyncExitStack() as stack:
        actors = {chat: await stack.enter_async_context(_open_actors(services, frontend, chat)) for chat in chats}
        worker_client.wake(home, settings.load(home))
        await services.models.open(services.models.main)  # so that the first message does not wait for its SDK
        assistant = Assistant(services, frontend, actors)
        status_server = status_socket.serve(home, assistant.states, services.models.sent)
        await _until_one_ends([*assistant.loops(), status_server, listen(assistant)], services)


async def _until_one_ends(loops: list[_Loop], services: Services) -> None:
    ending = asyncio.Event()
    with suppress(RuntimeError):  # on Windows, and outside the main thread
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, ending.set)
    tasks = [*map(asyncio.create_task, loops), asyncio.create_task(ending.wait())]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        state.set_mark(services.db, "running", False)
    for task in done:
        task.result()
