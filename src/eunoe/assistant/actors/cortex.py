"""The cortex: the one actor that talks to the user. An exchange is all its work from a message to the reply."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from functools import partial

from eunoe.assistant import agenda_tools, foreign_text, memory, memory_tools, state
from eunoe.assistant.actors.subagents import QUOTING_TOOLS, Subagents
from eunoe.assistant.bus import Mail, cortex_name
from eunoe.assistant.confirmations import Confirmations
from eunoe.assistant.conversation import MAX_TURNS, Conversation
from eunoe.assistant.loop import system_prompts
from eunoe.assistant.loop.journal import Journal
from eunoe.assistant.loop.prompt import PromptInputs
from eunoe.assistant.loop.tool_loop import Action, LoopResult, ToolLoop
from eunoe.assistant.outbox import NOTICE_EXPIRY, Frontend
from eunoe.assistant.services import Services
from eunoe.errors import EunoeError
from eunoe.history.browse import Turn
from eunoe.hosts.events import without_injections
from eunoe.hosts.said import AGENT
from eunoe.memories.read import Memory
from eunoe.system import clock

_MAX_ROUNDS = 25
_COMPACT_AT = 0.85  # of the room for a prompt: from there on, older turns are compacted after the reply
_GRACE = 10  # seconds that a tool with an effect gets to finish, when the user writes again
_MAX_BATCH = 4  # the longest wait for follow-ups, in multiples of `batch_seconds`


class Cortex:
    """Answers one user: takes their queued messages, runs the model and its tools, replies, and records history."""

    def __init__(
        self, services: Services, frontend: Frontend, chat: int, subagents: Subagents, tools: list[Action]
    ) -> None:
        self._services, self._frontend, self._chat, self.name = services, frontend, chat, cortex_name(chat)
        self._journal = Journal(services.db, self.name)
        self._conversation = Conversation(services.db, services.models, chat)
        self._block_budget = memory.block_budget(services.config.context_tokens)
        self._outside_tools = {*QUOTING_TOOLS, *(each.definition.name for each in tools)}
        self.confirmations = Confirmations(services, chat)
        write_tools = memory_tools.WriteTools(services, chat, self.confirmations, self._has_foreign_text)
        self._actions = [*memory_tools.read_actions(services.home), *write_tools.actions()]
        self._actions += agenda_tools.actions(services, chat, self._has_foreign_text, self._record_foreign_text)
        self._actions += [*subagents.tools(), *tools]
        self._must_stop, self._wants_compacting, self._wants_fresh_start = False, False, False
        self._blocks, self._recall, self._turn_count = "", ("", ""), 0

    @property
    def is_busy(self) -> bool:
        has_mail = any(mail.wakes for mail in self._services.bus.waiting(self.name))
        return bool(self._journal.steps) or has_mail or self._wants_fresh_start

    def start_afresh(self) -> None:
        """Ask for the earlier conversation to be dropped from the prompt, once the reply under way is done."""
        self._wants_fresh_start = True
        self._services.bus.notify()

    def stop(self) -> None:
        """Stop work on the present reply. Queued messages are kept, but are read only when a new one arrives."""
        bus = self._services.bus
        self._must_stop = bool(self._journal.steps and not self._journal.with_role("end"))
        with self._services.db.write():
            mails = bus.waiting(self.name)
            bus.remove(mails)
            for mail in mails:
                stopped = mail._replace(channel="note", kind="stopped") if mail.channel == "user" else mail
                bus.post(stopped._replace(wakes=False))
        bus.notify()

    async def run(self) -> None:
        """Answer queued messages, and finish an exchange that a restart interrupted, until cancelled."""
        while await self._services.bus.wait_for(lambda: self.is_busy):
            if self._wants_fresh_start and not self._journal.steps:
                await self._start_afresh()
            elif not self._journal.with_role("end"):
                await self._run_exchange()
            if self._journal.steps:
                await self._record_exchange()
            self._services.bus.notify()

    async def compact_when_needed(self) -> None:
        """Summarise older turns whenever the conversation grows too long. A task of its own, so no reply waits."""
        while await self._services.bus.wait_for(lambda: self._wants_compacting):
            self._wants_compacting = False
            with suppress(EunoeError):  # it is tried again when there is no room left
                await self._conversation.compact()

    async def _start_afresh(self) -> None:
        try:
            await self._conversation.start_afresh()
            reply = "We start afresh. What was said before stays in history, where I can look it up."
        except EunoeError as error:
            reply = f"I could not start afresh. {self._services.report_error(error)}"
        self._services.outbox.put(self._chat, reply)
        self._wants_fresh_start = False

    async def _run_exchange(self) -> None:
        models, self._blocks, self._recall = self._services.models, "", ("", "")
        self.confirmations.begin_exchange()
        compact = partial(self._conversation.compact, force=True)
        tool_loop = ToolLoop(models, self._journal, self._actions, self._prompt_inputs, _MAX_ROUNDS, make_room=compact)
        tool_loop.answer_interrupted_calls()
        self._take_mail()
        if not self._journal.steps:
            return
        typing = asyncio.create_task(asyncio.sleep(0) if self._is_unasked() else self._frontend.show_typing(self._chat))
        try:
            outcome = None
            while not outcome and not self._must_stop:
                if not (outcome := await self._run_until_interrupted(tool_loop)):
                    if self._journal.with_role("user"):  # a first message never waits for follow-ups
                        await self._wait_for_follow_ups()
                    tool_loop.answer_interrupted_calls()
                    if not self._must_stop:
                        self._take_mail()
            if outcome:
                self._answer(outcome.text)
            else:
                self._end("eunoe", "The user stopped this turn.")
        except Exception as error:
            self._fail(self._services.report_error(error))
        finally:
            self._must_stop = False
            typing.cancel()

    async def _run_until_interrupted(self, tool_loop: ToolLoop) -> LoopResult | None:
        """Run the tool loop and return its result, or cancel it and return None if the user writes or says stop."""
        bus, work = self._services.bus, asyncio.create_task(tool_loop.run())
        work.add_done_callback(lambda _: bus.notify())
        try:
            await bus.wait_for(lambda: work.done() or self._must_stop or self._count_follow_ups())
            tool_loop.must_yield = True
            if tool_loop.is_acting:
                await bus.wait_for(lambda: work.done() or self._must_stop, _GRACE)
        finally:
            work.cancel()
            await asyncio.wait([work])
        return None if work.cancelled() else work.result()

    def _count_follow_ups(self) -> int:
        return sum(mail.channel == "user" for mail in self._services.bus.waiting(self.name))

    async def _wait_for_follow_ups(self) -> None:
        bus, pause = self._services.bus, self._services.config.batch_seconds
        deadline = time.monotonic() + pause * _MAX_BATCH
        while not self._must_stop and (left := deadline - time.monotonic()) > 0:
            if not await bus.wait_for_change(lambda: (self._must_stop, self._count_follow_ups()), min(pause, left)):
                return

    def _take_mail(self, *, users: bool = True) -> None:
        """Move queued messages into the exchange that the model sees; the user's own only if `users`.

        Background actors' proposals to notify the user are deleted once expired. The others are taken only when no
        exchange is under way and no other message would start one, and the rest then stay queued.
        """
        bus = self._services.bus
        mails = [mail for mail in bus.waiting(self.name) if users or mail.channel != "user"]
        suggestions = [mail for mail in mails if mail.channel == "user_notify"]
        others = [mail for mail in mails if mail.channel != "user_notify"]
        stale = [mail for mail in suggestions if mail.created_at < clock.now() - NOTICE_EXPIRY]
        bus.remove(stale)
        if self._journal.steps or any(mail.wakes for mail in others):
            self._journal.take(bus, others)
        else:  # dated now, since the model judges whether this is a good hour to interrupt
            fresh: list[Mail] = [mail._replace(created_at=clock.now()) for mail in suggestions if mail not in stale]
            self._journal.take(bus, fresh)

    async def _prompt_inputs(self) -> PromptInputs:
        self._take_mail(users=False)
        message = "\n".join(step.text for step in reversed(self._journal.with_role("user")))
        results = [step.text for step in self._journal.with_role("result")]
        past = await self._conversation.past()

        def read() -> tuple[str, str, tuple[list[Memory], list[Turn]]]:
            with memory.open_workspace(self._services.home) as here:
                blocks = self._blocks or memory.render_blocks(here, self._block_budget)
                is_known = self._recall[0] == message
                recalled = self._recall[1] if is_known else memory.recall(here, message, past.compacted)
                return blocks, recalled, foreign_text.cited_in(here, "\n".join([recalled, *results]))

        self._blocks, recalled, (memories, turns) = await asyncio.to_thread(read)
        cites_foreign = any(map(foreign_text.is_foreign_turn, turns))
        cites_foreign |= any(foreign_text.is_foreign_memory(self._services.db, each) for each in memories)
        if cites_foreign or past.has_foreign_text or self._has_foreign_text():
            self._record_foreign_text()
        self._recall, self._turn_count = (message, recalled), len(past.turns)
        instructions = f"{system_prompts.CORTEX}\n{self._blocks}"
        return PromptInputs(instructions, (), (), past.summary, past.turns, recalled, self._services.config.zone)

    def _is_unasked(self) -> bool:
        """Return whether background work began this exchange, with no message of the user's or subagent's result."""
        if self._journal.with_role("user") or self._subagent_results():
            return False
        return self._journal.with_role("event")[0].label.split()[1] == "user_notify"

    def _subagent_results(self) -> list[str]:
        updates = [step for step in self._journal.with_role("event") if step.label.split()[1] == "task_update"]
        return [step.text for step in updates if step.label.split()[2] in ("done", "failed", "max_turns")]

    def _has_foreign_text(self) -> bool:
        return foreign_text.in_steps(self._services.db, self._journal, self._outside_tools)

    def _record_foreign_text(self) -> None:
        """Store that the model has been shown text that the user did not write, in this exchange and ever."""
        if not self._journal.with_role("foreign"):
            with self._services.db.write():
                self._journal.add("foreign")
                state.set_mark(self._services.db, foreign_text.EVER, True)

    def _answer(self, text: str) -> None:
        text = without_injections(text)  # small models repeat what they were given
        is_silence = text.strip(" \n.\"'").lower() in (system_prompts.SILENCE, "")
        if is_silence and not self._journal.with_role("user"):
            text = "\n\n".join(self._subagent_results())  # the user asked for those, whatever the model thinks of them
        elif not text.strip():
            text = "The model gave an empty answer. Please say that again."
        self._end(AGENT, text, text)

    def _fail(self, cause: str) -> None:
        reply = "" if self._is_unasked() else "\n\n".join([*self._subagent_results(), f"I could not answer. {cause}"])
        if reply:  # so the brainstem need not say it again
            state.set_mark(self._services.db, "out of credit", None)
        self._end("eunoe", f"This turn failed, and was not answered: {cause}", reply)

    def _end(self, speaker: str, text: str, reply: str = "") -> None:
        with self._services.db.write():
            if reply:
                self._services.outbox.put(self._chat, reply, is_notice=self._is_unasked())
            self._journal.add("end", speaker, text)

    async def _record_exchange(self) -> None:
        try:
            await self._conversation.record(self._journal, is_foreign=self._has_foreign_text())
        except EunoeError as error:
            cause = self._services.report_error(error)
            self._services.outbox.put(self._chat, f"I will not remember that exchange. {cause}")
        self._journal.clear()
        self._wants_compacting = self._turn_count > MAX_TURNS * _COMPACT_AT or self._is_full()

    def _is_full(self) -> bool:
        """Return whether the conversation takes so much of the prompt that it should be compacted."""
        sent, room, tokens = self._services.models.sent.get(self.name), self._services.models.room, Counter[str]()
        for piece in sent.pieces if sent else []:
            tokens[piece.kind] += piece.tokens
        turns = tokens["user"] + tokens["agent"] + tokens["event"]
        fixed = tokens["tools"] + tokens["instructions"] + tokens["summary"]
        return self._turn_count > 0 and turns > max(room * _COMPACT_AT - fixed, room * (1 - _COMPACT_AT))
