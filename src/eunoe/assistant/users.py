"""Who the assistant's users are, and where each one's data is.

The owner uses Eunoe's own home. Every other user is a guest, with a whole home of their own under their Telegram
number: memories, history, blocks, reminders, workspace and browser profile. No query reaches from one into another.
"""

import os
from contextlib import closing

from eunoe import settings
from eunoe.assistant import config, memory, state
from eunoe.assistant.config import Config
from eunoe.errors import Invalid
from eunoe.history import browse
from eunoe.hosts.said import USER
from eunoe.store.database import digest
from eunoe.system import disk

OWNER = 0  # the owner's chat, on Telegram and in the terminal. A guest's chat is their number
_TURNS_TRIED, _MESSAGE_NUMBERS_TRIED = 3, 50_000  # about a second's work, once


def guest_home(home: str, user: int) -> str:
    return str(config.folder(home) / "users" / str(user))


def prepare_guest_home(home: str, user: int) -> str:
    """Create a guest's home if need be, overwrite its settings with the owner's, and return its path."""
    place = guest_home(home, user)
    disk.write(settings.path(place), disk.read(settings.path(home)))
    return place


def owner(home: str, chosen: Config) -> int:
    """Return the owner's Telegram number: from the setting, else as recorded, else guessed. Records the result."""
    path = str(config.folder(home) / "owner")
    recorded = disk.read(path).strip()
    if recorded and not chosen.owner:
        if not recorded.isdecimal():
            raise Invalid(f"{path} should hold the owner's Telegram number. {_how_to_name(home)}")
        return int(recorded)
    user = chosen.owner or _first_owner(home, chosen)
    disk.write(path, f"{user}\n", durable=True)
    return user


def _first_owner(home: str, chosen: Config) -> int:
    """Guess the owner: whoever last wrote in the owner's conversation, or else the first allowed non-guest."""
    candidates = [user for user in chosen.allowed if not os.path.isdir(guest_home(home, user))]
    if not candidates:
        raise Invalid(f"All of {config.ALLOWED} have been guests, so none is known as the owner. {_how_to_name(home)}")
    if len(candidates) == 1:
        return candidates[0]
    return _last_writer(home, chosen, candidates) or candidates[0]


def _last_writer(home: str, chosen: Config, candidates: list[int]) -> int | None:
    """Return which of these Telegram users last wrote in the owner's conversation, or None if that is unknown."""
    with closing(state.connect(home)) as db:
        received = set(db.column("SELECT id FROM updates"))
    if not received:
        return None
    with memory.open_workspace(home) as here:
        messages = [turn.text for turn in browse.latest(here, memory.SESSION, 0, 100) if turn.speaker == USER]
    for words in reversed(messages[-_TURNS_TRIED:]):
        for number in range(_MESSAGE_NUMBERS_TRIED):
            for user in candidates:
                if digest(chosen.bot_id, user, number, words) in received:
                    return user
    return None


def _how_to_name(home: str) -> str:
    return f"Set {config.variable('owner')} to your own number in {config.env_file(home)}."
