"""Whether a prompt holds foreign text: text that the user did not write, or anything that a model made from it.

While it does, the model may be following that text's orders, so its lasting changes wait for the user's confirmation.
A reply, a summary, a memory or a reminder that was written under foreign text may repeat it, and so is foreign too.
Whatever has no record of how it was written counts as foreign.
"""

import re
from collections.abc import Collection

from eunoe.assistant import state
from eunoe.assistant.bus import FOREIGN
from eunoe.assistant.loop import system_prompts
from eunoe.assistant.loop.journal import Journal, JournalStep
from eunoe.history import browse, storage
from eunoe.history.browse import Turn
from eunoe.memories import confidential, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database

TRUSTED = "-trusted"  # ends the id of a turn that was written with no foreign text in the prompt
EVER = "foreign text seen"  # a mark, which is set once the assistant may have repeated any to the user
_MEMORY_NUMBER, _TURN_NUMBER = re.compile(r"#([0-9]{1,15})\b"), re.compile(r"\bt([0-9]{1,15}) \[")


def is_foreign_turn(turn: Turn) -> bool:
    """Return whether a turn of history may hold text that the user did not write."""
    return bool(turn.host) or not (turn.source_id or "").endswith(TRUSTED)


def in_steps(db: Database, steps: Journal, outside_tools: Collection[str]) -> bool:
    """Return whether this exchange holds text that the user did not write, such as a result of `outside_tools`."""
    if steps.with_role("foreign"):
        return True
    unanswered = steps.unanswered()
    called = {call.tool_name for step in steps.steps for call in step.calls if call not in unanswered}
    if not called.isdisjoint(outside_tools):
        return True
    return any(_is_foreign_message(db, step) for step in steps.with_role("user", "event"))


def _is_foreign_message(db: Database, step: JournalStep) -> bool:
    if system_prompts.FORWARDED in step.text or system_prompts.ATTACHED in step.text:
        return True
    if system_prompts.IN_REPLY in step.text and state.get_mark(db, EVER):
        return True
    if step.role == "user":
        return False
    _, channel, *kind = step.label.split()
    return channel not in ("note", "limit") or kind == [FOREIGN]


def cited_in(here: Workspace, text: str) -> tuple[list[Memory], list[Turn]]:
    """Return the memories and the history turns whose numbers appear in this text."""
    memories = read.get_many(here.db, set(map(int, _MEMORY_NUMBER.findall(text))))
    if not (numbers := set(map(int, _TURN_NUMBER.findall(text)))):
        return memories, []
    with storage.opened(here.home) as history:
        return memories, list(browse.turns(here.db, history, list(numbers)).values())


def is_foreign_memory(db: Database, memory: Memory) -> bool:
    """Return whether a memory may hold text that the user did not write."""
    if memory.origin == "user":
        return False
    if memory.origin in ("import", "teammate"):
        return True
    recorded = db.value("SELECT is_foreign FROM written WHERE uid = ?", memory.uid)
    return memory.host == confidential.HOST if recorded is None else bool(recorded)


def record_memory(db: Database, uid: str, *, is_foreign: bool) -> None:
    """Record whether a memory was written with foreign text in the prompt. Once it was, it stays marked."""
    sql = "INSERT INTO written VALUES (?1, ?2) ON CONFLICT DO UPDATE SET is_foreign = max(is_foreign, ?2)"
    db.run(sql, uid, is_foreign)
