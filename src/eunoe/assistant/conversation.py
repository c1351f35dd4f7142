"""One user's conversation and its compaction. It is kept in history, so what is erased there leaves the prompt."""

import asyncio
from typing import NamedTuple

from pydantic_ai.messages import ToolCallPart

from eunoe.assistant import foreign_text, memory, state
from eunoe.assistant.loop import journal, system_prompts
from eunoe.assistant.loop.journal import Journal
from eunoe.assistant.loop.model_requests import Models
from eunoe.embeddings import worker_client
from eunoe.errors import EunoeError
from eunoe.history import browse, recording, retention
from eunoe.history.browse import Turn
from eunoe.hosts.said import USER, Said
from eunoe.llm.answers import estimate_tokens
from eunoe.store.database import Database
from eunoe.text import display

MAX_TURNS = 1000  # in a prompt, however short they are
_SUMMARY_LINES, _SUMMARY_LENGTH = 30, 6000
_STORING_TOOLS = ("mem_save", "mem_update", "edit_block")
_KEPT_SHARE = 0.5  # of the turns' tokens. Each compaction voids the cache, so they should be far apart


class PastTurns(NamedTuple):
    """The earlier conversation that goes into a prompt: a summary, and the turns since."""

    summary: str
    turns: list[Turn]
    compacted: int  # the id of the last turn that has left the prompt
    is_summary_foreign: bool

    @property
    def has_foreign_text(self) -> bool:
        return self.is_summary_foreign or any(map(foreign_text.is_foreign_turn, self.turns))


class Conversation:
    """Reads, records and compacts one user's turns."""

    def __init__(self, db: Database, models: Models, chat: int) -> None:
        self._db, self._models, self._chat = db, models, chat
        self._compacting, self._mark = asyncio.Lock(), f"compacted {chat}"

    async def past(self) -> PastTurns:
        """Return the summary and the turns since the last compaction, first deleting any expired summary."""
        after = state.get_mark(self._db, self._mark)

        def read() -> tuple[list[Turn], int, float]:
            with memory.open_workspace(self._db.home) as here:
                turns = browse.latest(here, memory.SESSION, after, MAX_TURNS)
                last = max((turn.id for turn in turns or browse.latest(here, memory.SESSION, 0, 1)), default=0)
                return turns, last, retention.cutoff(here.settings.history_days)

        turns, last, oldest = await asyncio.to_thread(read)
        if last < after:  # history was restored or begun anew, and will give out those numbers again
            after = last
            state.set_mark(self._db, self._mark, after)
        # A summary is as old as the first turn in it, and expires with that.
        self._db.run("DELETE FROM summaries WHERE created_at < ?", oldest)
        row = self._db.row("SELECT text, is_foreign FROM summaries WHERE chat = ?", self._chat)
        summary, is_foreign = row or ("", False)
        return PastTurns(summary, turns, after, bool(summary and is_foreign))

    async def start_afresh(self) -> None:
        """Delete the summary, and leave every turn so far out of later prompts. The turns stay in history."""
        async with self._compacting:
            turns = (await self.past()).turns
            with self._db.write():
                self._db.run("DELETE FROM summaries WHERE chat = ?", self._chat)
                if turns:
                    state.set_mark(self._db, self._mark, turns[-1].id)

    async def record(self, steps: Journal, *, is_foreign: bool) -> None:
        """Add a finished exchange to history: its messages, its tool calls with side effects, and the reply."""
        end = steps.steps[-1]
        skipped = ("eunoe ",) if end.text else ("eunoe ", "dmn ", "amygdala ")  # a dropped suggestion leaves nothing
        received = [(USER if step.role == "user" else step.label, step) for step in steps.with_role("user", "event")]
        turns = [(speaker, step.text, step.created_at) for speaker, step in received if not speaker.startswith(skipped)]
        if done := [_as_recorded(call) for call in steps.started()]:
            turns.append(("tool calls", "\n".join(done), end.created_at - 0.001))
        turns.append((end.label, end.text, end.created_at))

        trust = "" if is_foreign else foreign_text.TRUSTED
        numbered = [Said(memory.SESSION, *turn, id=f"{end.created_at:.6f}-{n}{trust}") for n, turn in enumerate(turns)]

        def write() -> None:
            with memory.open_workspace(self._db.home) as here:
                recording.add(here, numbered)
                worker_client.wake(here.home, here.settings)

        await asyncio.to_thread(write)

    async def compact(self, *, force: bool = False) -> bool:
        """Summarise older turns out of the prompt; with `force`, even if the model fails. Return False if none."""
        was_under_way = self._compacting.locked()
        async with self._compacting:
            if was_under_way:
                return True
            past = await self.past()
            if not (older := _turns_to_compact(past.turns)):
                return False
            try:
                summary = await self._summarise(past.summary, older)
            except EunoeError:
                if not force:
                    raise
                summary = past.summary  # an answer without them is better than none
            now = await self.past()
            if now.summary != past.summary or now.turns[: len(older)] != older:  # some of it was forgotten meanwhile
                return True
            sql = "INSERT INTO summaries VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET text = ?2, is_foreign = ?4"
            with self._db.write():
                is_foreign = past._replace(turns=older).has_foreign_text
                self._db.run(sql, self._chat, state.redact(summary), older[0].created_at, is_foreign)
                state.set_mark(self._db, self._mark, older[-1].id)
            return True

    async def _summarise(self, summary: str, turns: list[Turn]) -> str:
        share = max(int(self._models.room * 1.5) // len(turns), 80)  # characters, so that they take half of the room
        lines = [f"{turn.speaker}: {display.line(turn.text, share)}" for turn in turns]
        text = "\n".join([f"summary so far: {summary}", *lines] if summary else lines)
        answer = await self._models.ask_auxiliary("compaction", system_prompts.SUMMARISE.format(_SUMMARY_LINES), text)
        return "\n".join(answer.strip().splitlines()[:_SUMMARY_LINES])[:_SUMMARY_LENGTH] or summary


def _as_recorded(call: ToolCallPart) -> str:
    """Format a tool call for history, leaving out any text of a memory or block, since no erasure could find it."""
    if call.tool_name not in _STORING_TOOLS:
        return display.line(journal.signature(call), 300)
    given = journal.redacted_arguments(call)
    targets = [f"{name}={given[name]}" for name in ("id", "project", "block") if name in given]
    return display.line(" ".join([call.tool_name, *targets]), 300)


def _turns_to_compact(turns: list[Turn]) -> list[Turn]:
    """Return about the older half of the turns, ending before a message of the user's where possible."""
    left = sum(estimate_tokens(turn.text) for turn in turns)
    kept = left * _KEPT_SHARE
    for number, turn in enumerate(turns):
        if number and left <= kept and turn.speaker == USER:
            return turns[:number]
        left -= estimate_tokens(turn.text)
    last = max((number for number, turn in enumerate(turns) if turn.speaker == USER), default=0)
    return turns[:last] or turns
