"""Gathers what the web console shows, from outside the assistant's process and without optional packages."""

import os
from contextlib import closing
from typing import NamedTuple

from eunoe import clock
from eunoe.assistant import agenda, memory, peephole, registry, state
from eunoe.assistant.peephole import Live
from eunoe.assistant.registry import Subagent, Usage
from eunoe.files.document import Document
from eunoe.files.shelf import ASSISTANT, Shelf
from eunoe.history import archive, browse, unfinished
from eunoe.hosts.said import USER

_MESSAGES, _ITEMS, _HOURS = 20, 10, 24


class Message(NamedTuple):
    """One message of the owner's conversation."""

    speaker: str
    text: str
    created_at: float


class View(NamedTuple):
    """Everything on the console page."""

    live: Live | None  # None when it is not running
    messages: list[Message]  # the owner's conversation, newest first
    blocks: list[Document]
    subagents: list[Subagent]
    agenda: list[agenda.Item]
    usage: Usage  # of the last day
    hourly: list[tuple[float, int]]  # the start of each hour, and its tokens


def view(home: str) -> View | None:
    """Read the console's data, or return None if the assistant has never run."""
    if not os.path.exists(os.path.join(home, unfinished.FILE)):
        return None
    live = peephole.look(home)
    with closing(state.connect(home)) as db, memory.opened(home) as here:
        sql = """SELECT text, created_at FROM steps WHERE actor = 'cortex' AND role = 'user'
                 UNION SELECT text, created_at FROM mail WHERE recipient = 'cortex' AND channel = 'user'"""
        messages = {Message(USER, *row) for row in db.run(sql)}
        turns = browse.latest(here, memory.SESSION, 0, _MESSAGES) if archive.exists(home) else []
        messages |= {Message(turn.speaker, turn.text, turn.created_at) for turn in turns}
        sql = "SELECT * FROM agenda WHERE chat = 0 ORDER BY due_at LIMIT ?"
        return View(
            live,
            sorted(messages, key=lambda message: -message.created_at)[:_MESSAGES],
            Shelf(here, ASSISTANT, memory.MAX_BYTES).pinned()[0],
            registry.subagents(db),
            list(map(agenda.Item._make, db.run(sql, _ITEMS))),
            registry.usage(db, clock.DAY),
            registry.hourly(db, _HOURS),
        )
