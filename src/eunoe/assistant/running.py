"""The assistant, put together: its actors, and what a line to the user may ask of them."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from eunoe import clock, settings
from eunoe.assistant import agenda, config, memory, memory_tools, peephole, registry, state, tools
from eunoe.assistant.agenda import Agenda
from eunoe.assistant.brainstem import Brainstem
from eunoe.assistant.bus import Bus, Mail, cortex_of
from eunoe.assistant.config import Config
from eunoe.assistant.cortex import Cortex
from eunoe.assistant.heartbeat import Heartbeat
from eunoe.assistant.minds import Minds
from eunoe.assistant.outbox import Line, Outbox
from eunoe.assistant.parts import Parts
from eunoe.assistant.subagents import Subagents
from eunoe.assistant.turns import CHAT, Action, action
from eunoe.errors import EunoeError
from eunoe.models import client
from eunoe.text import display

COMMANDS = {
    "status": "What I am doing, and what it has cost",
    "stop": "Stop this turn and every subagent",
    "model": "Show or change the model",
    "aux": "Show or change the model for background work",
    "heartbeat": "Review goals and tasks now",
    "help": "List these commands",
}
_SEND_FILE, _MOST_FILES = "send_file", 10  # in one turn


class Actors(NamedTuple):
    cortex: Cortex
    subagents: Subagents
    heartbeat: Heartbeat


class Assistant:
    def __init__(self, parts: Parts, line: Line, chats: Sequence[int], hands: list[Action]) -> None:
        self.parts, self._line, self._actors = parts, line, dict[int, Actors]()
        for_subagents = [*memory_tools.reading(parts.home), *(a for a in hands if a.definition.name != _SEND_FILE)]
        for chat in chats:
            subagents = Subagents(parts, chat, for_subagents)
            cortex = Cortex(parts, line, chat, subagents, hands)
            self._actors[chat] = Actors(cortex, subagents, Heartbeat(parts, chat, subagents))

    def hear(self, chat: int, text: str, picture: str = "", written_at: float = 0) -> None:
        """From an allowed user. It is on disk when this returns, or when the caller's transaction ends."""
        word, *rest = text.split(maxsplit=1) or [""]
        name = word[1:].partition("@")[0].lower() if word.startswith("/") else ""
        if name not in (*COMMANDS, "start"):
            if 0 < written_at < clock.now() - agenda.LATE:  # "in an hour" and "tomorrow" count from then
                text += f"\n(I wrote this at {agenda.local(written_at, self.parts.config.zone)}.)"
            self.parts.bus.post(Mail(cortex_of(chat), "user", "user", text, picture=picture))
            return
        try:
            answer = self._command(chat, name, "".join(rest).strip())
        except EunoeError as error:
            answer = str(error)
        if answer:
            self.parts.outbox.put(chat, answer)

    def is_busy(self, chat: int, *, or_subagents: bool = False) -> bool:
        cortex, subagents, heartbeat = self._actors[chat]
        is_delegated = or_subagents and any(each.state != "blocked" for each in subagents.active())
        is_beating = heartbeat.is_asked_for or heartbeat.is_beating
        return cortex.is_busy or is_delegated or is_beating or bool(self.parts.outbox.next(chat))

    def states(self) -> dict[str, bool]:
        """Whether each standing actor is at work."""
        busy = {actors.cortex.name: actors.cortex.is_busy for actors in self._actors.values()}
        is_beating = any(actors.heartbeat.is_beating for actors in self._actors.values())
        return busy | {"brainstem": True, "dmn": is_beating, "amygdala": is_beating}

    def work(self) -> list[Coroutine[Any, Any, None]]:
        parts, loops = self.parts, [Brainstem(self.parts).run()]
        for chat, (cortex, subagents, heartbeat) in self._actors.items():
            loops += [cortex.run(), cortex.tidy(), subagents.run(), heartbeat.run()]
            loops += [parts.agenda.watch(chat), parts.outbox.deliver(self._line, chat)]
        return loops

    def _command(self, chat: int, name: str, argument: str) -> str:
        (cortex, subagents, heartbeat), minds = self._actors[chat], self.parts.minds
        if name == "status":
            return self._status(chat)
        if name == "stop":
            was_busy, active = cortex.is_busy, subagents.active()
            cortex.stop()
            for each in active:
                subagents.kill(each)
            return "Stopped." if was_busy or active else "Nothing is running."
        if name == "heartbeat":
            heartbeat.is_asked_for = True
            self.parts.bus.stir()
            return ""
        if name in ("model", "aux"):
            if argument:
                minds.switch("llm_model" if name == "model" else "llm_aux_model", argument)
            step = f" To change it: `/{name} PROVIDER:MODEL`" * (not argument)
            return f"The model is `{minds.main}`, and `{minds.aux}` for background work.{step}"
        return "\n".join(["Write to me, or use:", *(f"- /{name}: {about}" for name, about in COMMANDS.items())])

    def _status(self, chat: int) -> str:
        parts, (cortex, subagents, _) = self.parts, self._actors[chat]
        used, items = registry.usage(parts.db, clock.DAY), parts.agenda.items(chat)
        lines = [
            f"In 24 hours: {display.count(used.calls, 'call')}, {used.input:,} tokens in "
            f"({used.hit_percent}% from the cache), {used.output:,} out",
            *map(subagents.line, subagents.all()),
            *map(parts.agenda.line, items[:5]),
            *[f"and {len(items) - 5} more on the agenda"] * (len(items) > 5),
        ]
        heading = f"I am {'working' if cortex.is_busy else 'idle'}, with `{parts.minds.main}`."
        return "\n".join([heading, *(f"- {line}" for line in lines)])


@asynccontextmanager
async def parts_of(home: str, chosen: Config) -> AsyncIterator[Parts]:
    async with AsyncExitStack() as stack:
        db = stack.enter_context(closing(state.connect(home)))
        bus, minds = Bus(db), Minds(db, chosen.context_tokens, stack)
        outbox = Outbox(db, bus)
        yield Parts(home, chosen, db, bus, outbox, Agenda(db, bus, outbox, chosen.zone), minds)


async def serve(
    home: str,
    chosen: Config,
    line: Line,
    chats: Sequence[int],
    listen: Callable[[Assistant], Coroutine[Any, Any, None]],
) -> None:
    """Until `listen` returns or the process is told to end. What is unfinished then goes on at the next start."""

    async def approve(command: str) -> bool:
        return await line.approve(CHAT.get(), config.scrub(command))

    async def send_file(path: Path, caption: str) -> None:
        await line.send_file(CHAT.get(), path, config.scrub(caption))

    reach = config.reach(home)._replace(approve=approve, send_file=send_file)
    async with parts_of(home, chosen) as parts, tools.opened(reach) as given:
        if not state.mark(parts.db, "laid out"):
            memory.lay_out(home, memory.budget(chosen.context_tokens))
            state.set_mark(parts.db, "laid out", True)
        client.wake(home, settings.load(home))
        await parts.minds.open(parts.minds.main)  # its SDK is slow to import, and the first message should not wait
        hands = [
            action(tool, is_harmless=tool.name in tools.HAS_NO_EFFECT, most=_MOST_FILES * (tool.name == _SEND_FILE))
            for tool in given
        ]
        assistant = Assistant(parts, line, chats, hands)
        shown = peephole.serve(home, assistant.states, parts.minds.sent)
        await _until_one_ends([*assistant.work(), shown, listen(assistant)], parts)


async def _until_one_ends(loops: list[Coroutine[Any, Any, None]], parts: Parts) -> None:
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
        state.set_mark(parts.db, "running", False)
    for task in done:
        task.result()
