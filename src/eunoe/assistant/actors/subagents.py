"""Subagents: background tasks that the cortex delegates. Each survives a restart, and ends with exactly one result."""

import asyncio

from eunoe.assistant import state
from eunoe.assistant.bus import Mail, cortex_name
from eunoe.assistant.loop import system_prompts
from eunoe.assistant.loop.journal import Journal
from eunoe.assistant.loop.prompt import PromptInputs
from eunoe.assistant.loop.tool_loop import Action, ToolLoop, action
from eunoe.assistant.services import Services
from eunoe.assistant.state import Subagent
from eunoe.errors import Invalid, NotFound
from eunoe.system import clock
from eunoe.text import display, intake

MAX_ACTIVE, MAX_ROUNDS = 5, 50
_MAX_RECENT = 30  # in an hour; without a limit, results that each start more work could go on for ever
_MAX_WAIT = 120  # seconds
QUOTING_TOOLS = ("ping_actor", "wait_actor")  # their results quote a subagent's task and its calls


class Subagents:
    """Starts, runs and stops one user's subagents."""

    def __init__(self, services: Services, chat: int, actions: list[Action]) -> None:
        self._services, self._chat, self._actions = services, chat, actions
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def all(self) -> list[Subagent]:
        return [each for each in state.subagents(self._services.db) if each.chat == self._chat]

    def active(self) -> list[Subagent]:
        return [each for each in self.all() if not each.ended_at]

    async def run(self) -> None:
        """Keep a task running for each unfinished subagent, whether it is new or from before a restart."""

        def unstarted() -> list[Subagent]:
            return [each for each in self.active() if each.id not in self._tasks]

        async with asyncio.TaskGroup() as group:
            while await self._services.bus.wait_for(unstarted):
                for each in unstarted():
                    self._tasks[each.id] = group.create_task(self._run_subagent(each))

    def kill(self, subagent: Subagent) -> None:
        if task := self._tasks.get(subagent.id):
            task.cancel()
        self._end(subagent, "killed", "It was stopped before it had finished.")

    def render(self, subagent: Subagent) -> str:
        steps = Journal(self._services.db, subagent.name).with_role("model")
        doing = [call.tool_name for step in steps[-1:] for call in step.calls]
        progress = f", round {len(steps)}: {', '.join(doing)}" if doing else ""
        return f"{subagent.name} [{subagent.state}{progress}] {display.inline(subagent.text, 120)}"

    def tools(self) -> list[Action]:
        """Return the tools with which the cortex controls subagents."""
        db, bus, cortex = self._services.db, self._services.bus, cortex_name(self._chat)

        async def spawn_actor(task: str) -> str:
            """Give a task to a subagent. It knows nothing of this conversation, so say all that it needs."""
            if len(self.active()) >= MAX_ACTIVE:
                raise Invalid(f"{MAX_ACTIVE} subagents are at work, which is the limit. Wait for one, or kill one.")
            if len(self.all()) >= _MAX_RECENT:
                raise Invalid(f"{_MAX_RECENT} subagents have run within an hour. Tell the user where things stand.")
            text, now = state.redact(intake.accept(task, "task", intake.MAX_CONTENT)), clock.now()
            with db.write():
                id = db.insert("subagents", chat=self._chat, text=text, state="planned", created_at=now, changed_at=now)
                name = self._find(str(id)).name
                bus.post(Mail(name, cortex, "message", text, "task"))
            return f"{name} has started. Its result will come to you, so do not poll."

        async def ping_actor(name: str = "") -> str:
            """How far a subagent is. Without a name, list them all."""
            return "\n".join(map(self.render, [self._find(name)] if name else self.all())) or "There are no subagents."

        async def send_message(name: str, text: str) -> str:
            """Tell a subagent something, or answer its question."""
            with db.write():
                subagent = self._find(name, active=True)
                self._set_state(subagent, "running")
                bus.post(Mail(subagent.name, cortex, "message", text))
            return "Sent."

        async def wait_actor(name: str, seconds: int = 30) -> str:
            """Wait for a subagent, when your answer needs its result and that is about to come."""
            timeout = min(seconds, _MAX_WAIT)
            await bus.wait_for(lambda: self._find(name).state not in ("planned", "running"), timeout)
            return self.render(self._find(name))

        async def kill_actor(name: str) -> str:
            """Stop a subagent."""
            self.kill(self._find(name, active=True))
            return "Stopped."

        repeatable = [action(each, is_repeatable=True) for each in (ping_actor, wait_actor)]
        return [action(spawn_actor), action(send_message), action(kill_actor), *repeatable]

    def _find(self, name: str, *, active: bool = False) -> Subagent:
        for each in self.all():
            if name.strip().lower() in (each.name, str(each.id)):
                if active and each.ended_at:
                    raise Invalid(f"{each.name} has ended ({each.state}).")
                return each
        raise NotFound("There is no such subagent. ping_actor lists them.")

    async def _run_subagent(self, subagent: Subagent) -> None:
        services, is_blocked = self._services, subagent.state == "blocked"
        steps = Journal(services.db, subagent.name)

        async def tell_cortex(text: str, wait_for_answer: bool = False) -> str:
            """Report progress, or ask what you cannot go on without."""
            nonlocal is_blocked
            is_blocked = is_blocked or wait_for_answer
            with services.db.write():
                self._post_update(subagent, "blocked" if wait_for_answer else "progress", text, wakes=wait_for_answer)
                self._set_state(subagent, "blocked" if is_blocked else "running")
            return "Sent."

        async def inputs() -> PromptInputs:
            nonlocal is_blocked
            if is_blocked:
                await services.bus.wait_for(lambda: services.bus.waiting(subagent.name))
            is_blocked = False
            with services.db.write(durable=False):
                self._set_state(subagent, "running")
                steps.take(services.bus, services.bus.waiting(subagent.name))
            return PromptInputs(system_prompts.SUBAGENT, zone=services.config.zone)

        try:
            actions = [*self._actions, action(tell_cortex, max_calls=10)]
            tool_loop = ToolLoop(services.models, steps, actions, inputs, MAX_ROUNDS)
            outcome = await tool_loop.run()
            while outcome and not outcome.is_checkpoint and services.bus.waiting(subagent.name):  # late mail
                await inputs()
                outcome = await tool_loop.run()
            assert outcome
            self._end(subagent, "max_turns" if outcome.is_checkpoint else "done", outcome.text or "It said nothing.")
        except Exception as error:
            self._end(subagent, "failed", services.report_error(error))
        finally:
            del self._tasks[subagent.id]

    def _set_state(self, subagent: Subagent, new: str) -> None:
        sql = "UPDATE subagents SET state = ?1, changed_at = ?2 WHERE id = ?3 AND state != ?1 AND ended_at IS NULL"
        self._services.db.run(sql, new, clock.now(), subagent.id)

    def _post_update(self, subagent: Subagent, kind: str, text: str, *, wakes: bool) -> None:
        self._services.bus.post(Mail(cortex_name(self._chat), subagent.name, "task_update", text, kind, wakes=wakes))

    def _end(self, subagent: Subagent, kind: str, text: str) -> None:
        """Mark a subagent as ended, send the cortex its result, and delete its saved work. A repeat does nothing."""
        db, bus = self._services.db, self._services.bus
        with db.write():
            sql = "UPDATE subagents SET state = ?, ended_at = ? WHERE id = ? AND ended_at IS NULL RETURNING id"
            if db.run(sql, kind, clock.now(), subagent.id):
                self._post_update(subagent, kind, text, wakes=kind != "killed")
                bus.remove(bus.waiting(subagent.name))
                Journal(db, subagent.name).clear()
