"""Gathers what the web console shows, from outside the assistant's process and without optional packages."""

import os
from contextlib import closing
from typing import NamedTuple

from eunoe.assistant import memory, state, status_socket
from eunoe.assistant.agenda import AgendaItem
from eunoe.assistant.state import Subagent, TokenUsage
from eunoe.assistant.status_socket import LiveStatus
from eunoe.files.document import MemoryFile
from eunoe.files.visibility import ASSISTANT, VisibleFiles
from eunoe.history import assistant_state, browse, storage
from eunoe.hosts.said import USER
from eunoe.system import clock

_MESSAGES, _ITEMS, _HOURS = 20, 10, 24


class ConsoleMessage(NamedTuple):
    """One message of the owner's conversation."""

    speaker: str
    text: str
    created_at: float


class ConsoleView(NamedTuple):
    """The data of the assistant's console page."""

    live: LiveStatus | None  # None when it is not running
    messages: list[ConsoleMessage]  # the owner's conversation, newest first
    blocks: list[MemoryFile]
    subagents: list[Subagent]
    agenda: list[AgendaItem]
    usage: TokenUsage  # of the last day
    hourly: list[tuple[float, int]]  # the start of each hour, and its tokens


def load(home: str) -> ConsoleView | None:
    """Read the console's data, or return None if the assistant has never run."""
    if not os.path.exists(os.path.join(home, assistant_state.FILE)):
        return None
    live = status_socket.query(home)
    with closing(state.connect(home)) as db, memory.open_workspace(home) as here:
        sql = """SELECT text, created_at FROM steps WHERE actor = 'cortex' AND role = 'user'
                 UNION SELECT text, created_at FROM mail WHERE recipient = 'cortex' AND channel = 'user'"""
        messages = {ConsoleMessage(USER, *row) for row in db.run(sql)}
        turns = browse.latest(here, memory.SESSION, 0, _MESSAGES) if storage.exists(home) else []
        messages |= {ConsoleMessage(turn.speaker, turn.text, turn.created_at) for turn in turns}
        newest = sorted(messages, key=lambda message: -message.created_at)[:_MESSAGES]
        blocks = VisibleFiles(here, ASSISTANT, memory.MAX_BYTES).pinned()[0]
        rows = db.run("SELECT * FROM agenda WHERE chat = 0 ORDER BY due_at LIMIT ?", _ITEMS)
        usage, hourly = state.usage(db, clock.DAY), state.hourly_tokens(db, _HOURS)
        return ConsoleView(live, newest, blocks, state.subagents(db), [*map(AgendaItem._make, rows)], usage, hourly)
