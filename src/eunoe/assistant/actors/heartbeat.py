"""The heartbeat: a periodic review that runs the amygdala, and the default mode network (background thinking)."""

import asyncio

from eunoe.api import save
from eunoe.assistant import memory, memory_tools, state
from eunoe.assistant.actors import amygdala
from eunoe.assistant.actors.subagents import Subagents
from eunoe.assistant.bus import Mail, cortex_name
from eunoe.assistant.conversation import Conversation
from eunoe.assistant.loop import system_prompts
from eunoe.assistant.loop.journal import Journal
from eunoe.assistant.loop.prompt import PromptInputs
from eunoe.assistant.loop.tool_loop import ToolLoop, action
from eunoe.assistant.services import Services
from eunoe.history.browse import Turn
from eunoe.system import clock
from eunoe.text import display

_MAX_ROUNDS, _MAX_LISTED = 12, 40
_DEEP_EVERY, _DEEP_TURNS = 4, 30  # every fourth review also reads the latest turns
_STUCK_AGAIN = clock.DAY  # a task that is still blocked is looked at this seldom


class Heartbeat:
    """Runs one user's periodic review, on a timer or when they ask for it."""

    def __init__(self, services: Services, chat: int, subagents: Subagents) -> None:
        self._services, self._chat, self._subagents = services, chat, subagents
        self.is_asked_for = self.is_beating = False

    async def run(self) -> None:
        """Run a review at each interval, or as soon as the user asks for one, until cancelled."""
        services, interval = self._services, self._services.config.heartbeat_minutes * clock.MINUTE
        while True:
            await services.bus.wait_for(lambda: self.is_asked_for, interval or None)
            asked, self.is_asked_for, self.is_beating = self.is_asked_for, False, True
            try:
                reply = await self.beat(asked=asked)
            except Exception as error:
                reply = f"The heartbeat failed. {services.report_error(error)}"
            if asked:
                services.outbox.put(self._chat, reply)
            self.is_beating = False
            services.bus.notify()

    async def beat(self, *, asked: bool = False) -> str:
        """Tag new messages, review stuck tasks and due goals (all if `asked`), reschedule the due, and report."""
        services, chat = self._services, self._chat
        turns = (await Conversation(services.db, services.models, chat).past()).turns
        await amygdala.review(services, chat, turns)
        due = services.agenda.due(chat, "goal")
        goals = [item for item in services.agenda.items(chat) if item.kind == "goal"] if asked else due
        reviewed_at = state.get_mark(services.db, f"looked {chat}")
        blocked = [each for each in self._subagents.active() if each.state == "blocked"]
        is_overdue = asked or clock.now() - reviewed_at > _STUCK_AGAIN
        is_stuck = any(is_overdue or each.changed_at > reviewed_at for each in blocked)
        if not goals and not is_stuck:
            return "No goal or task needs a review."
        with services.db.write():  # first, so that a round that fails is not paid for at every heartbeat
            state.set_mark(services.db, f"looked {chat}", clock.now())
            number = state.get_mark(services.db, "rounds") + 1
            state.set_mark(services.db, "rounds", number)
            for goal in due[:_MAX_LISTED]:
                services.agenda.reschedule(goal)
        reminders = [item for item in services.agenda.items(chat) if item.kind == "reminder"]
        lines = list(map(services.agenda.render, goals[:_MAX_LISTED] + reminders[:_MAX_LISTED]))
        lines += map(self._subagents.render, blocked)
        await self._think(lines, turns[-_DEEP_TURNS:] if number % _DEEP_EVERY == 0 else [])
        return f"I reviewed {display.count(len(goals), 'goal')} and {display.count(len(blocked), 'blocked task')}."

    async def _think(self, lines: list[str], turns: list[Turn]) -> None:
        services, steps = self._services, Journal(self._services.db, f"dmn-{self._chat}")

        async def notify_user(text: str) -> str:
            """Suggest that the user be told something. The cortex decides."""
            services.bus.post(Mail(cortex_name(self._chat), "dmn", "user_notify", text))
            return "Suggested."

        async def save_reflection(title: str, content: str) -> str:
            """Keep an insight as a memory."""

            def write() -> str:
                with memory.open_workspace(services.home, "reflection") as here:
                    return f"Saved #{save.save(here, title, content, type='discovery').memory.id}."

            return await asyncio.to_thread(write)

        def read_blocks() -> str:
            with memory.open_workspace(services.home) as here:
                return memory.render_blocks(here, memory.block_budget(services.config.context_tokens))

        blocks = await asyncio.to_thread(read_blocks)

        async def inputs() -> PromptInputs:
            return PromptInputs(f"{system_prompts.DMN}\n{blocks}", zone=services.config.zone)

        if turns:
            lines += [system_prompts.DEEP, *(f"{turn.speaker}: {display.line(turn.text, 400)}" for turn in turns)]
        actions = memory_tools.read_actions(services.home)
        actions += [action(notify_user, max_calls=1), action(save_reflection, max_calls=3)]
        steps.clear()  # of a round that a restart cut short
        steps.add("event", "heartbeat", "\n".join(lines))
        try:  # its final answer is discarded
            await ToolLoop(services.models, steps, actions, inputs, _MAX_ROUNDS, aux=True).run()
        finally:
            steps.clear()
