"""The heartbeat, and the default mode network that it wakes when a goal is due or a task is stuck."""

import asyncio

from eunoe import clock
from eunoe.actions import save
from eunoe.assistant import amygdala, memory, memory_tools, state, wording
from eunoe.assistant.bus import Mail, cortex_of
from eunoe.assistant.conversation import Conversation
from eunoe.assistant.journal import Journal
from eunoe.assistant.parts import Parts
from eunoe.assistant.prompt import Material
from eunoe.assistant.subagents import Subagents
from eunoe.assistant.turns import Worker, action
from eunoe.history.browse import Turn
from eunoe.text import display

_MOST_ROUNDS, _DEEP_EVERY = 12, 4
_MOST_LISTED, _DEEP_TURNS = 40, 30
_STUCK_AGAIN = clock.DAY  # a task that is still blocked is looked at this seldom


class Heartbeat:
    def __init__(self, parts: Parts, chat: int, subagents: Subagents) -> None:
        self._parts, self._chat, self._subagents = parts, chat, subagents
        self._conversation = Conversation(parts.db, parts.minds, chat)
        self.is_asked_for = self.is_beating = False

    async def run(self) -> None:
        parts = self._parts
        while True:
            await parts.bus.until(lambda: self.is_asked_for, parts.config.heartbeat_minutes * clock.MINUTE or None)
            asked, self.is_asked_for, self.is_beating = self.is_asked_for, False, True
            try:
                told = await self.beat(asked=asked)
            except Exception as error:
                told = f"The heartbeat failed. {parts.explain(error)}"
            if asked:
                parts.outbox.put(self._chat, told)
            self.is_beating = False
            parts.bus.stir()

    async def beat(self, *, asked: bool = False) -> str:
        """When it is asked for, every goal counts as due."""
        parts, chat = self._parts, self._chat
        turns = (await self._conversation.past()).turns
        await amygdala.review(parts, chat, turns)
        due = parts.agenda.due(chat, "goal")
        goals = [item for item in parts.agenda.items(chat) if item.kind == "goal"] if asked else due
        looked = state.mark(parts.db, f"looked {chat}")
        blocked = [each for each in self._subagents.active() if each.state == "blocked"]
        is_stuck = any(asked or each.changed_at > looked or clock.now() - looked > _STUCK_AGAIN for each in blocked)
        if not goals and not is_stuck:
            return "No goal or task needs a review."
        with parts.db.write():  # first, so that a round that fails is not paid for at every heartbeat
            state.set_mark(parts.db, f"looked {chat}", clock.now())
            state.set_mark(parts.db, "rounds", number := state.mark(parts.db, "rounds") + 1)
            for goal in due[:_MOST_LISTED]:
                parts.agenda.move_on(goal)
        reminders = [item for item in parts.agenda.items(chat) if item.kind == "reminder"]
        lines = [
            *map(parts.agenda.line, goals[:_MOST_LISTED] + reminders[:_MOST_LISTED]),
            *map(self._subagents.line, blocked),
        ]
        await self._muse(lines, turns[-_DEEP_TURNS:] if number % _DEEP_EVERY == 0 else [])
        return f"I reviewed {display.count(len(goals), 'goal')} and {display.count(len(blocked), 'blocked task')}."

    async def _muse(self, lines: list[str], turns: list[Turn]) -> None:
        parts, steps = self._parts, Journal(self._parts.db, f"dmn-{self._chat}")

        async def notify_user(text: str) -> str:
            """Suggest that the user be told something. The cortex decides."""
            parts.bus.post(Mail(cortex_of(self._chat), "dmn", "user_notify", text))
            return "Suggested."

        async def save_reflection(title: str, content: str) -> str:
            """Keep an insight as a memory."""

            def write() -> str:
                with memory.opened(parts.home, "reflection") as here:
                    return f"Saved #{save.save(here, title, content, type='discovery').memory.id}."

            return await asyncio.to_thread(write)

        def standing() -> str:
            with memory.opened(parts.home) as here:
                return memory.standing(here, memory.budget(parts.config.context_tokens))

        blocks = await asyncio.to_thread(standing)

        async def material() -> Material:
            return Material(f"{wording.DMN}\n{blocks}", (), zone=parts.config.zone)

        deep = [wording.DEEP, *(f"{turn.speaker}: {display.line(turn.text, 400)}" for turn in turns)] if turns else []
        actions = [*memory_tools.reading(parts.home), action(notify_user, most=1), action(save_reflection, most=3)]
        steps.clear()  # of a round that a restart cut short
        steps.add("event", "heartbeat", "\n".join(lines + deep))
        try:  # what it says at the end is for nobody
            await Worker(
                parts.minds, steps, actions, material, home=parts.home, most_rounds=_MOST_ROUNDS, aux=True
            ).run()
        finally:
            steps.clear()
