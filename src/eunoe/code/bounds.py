"""The limits of a reply, which hold for text and JSON alike."""

import json
from collections.abc import Iterable
from typing import TypeVar

from eunoe.errors import Invalid

MOST_BYTES = 24_000
MOST_MATCHES = 20
USUAL_MAP = 4000
ROOM = 19_000  # for the matches; the rest is for what is said about them

Item = TypeVar("Item")


def check(limit: int, offset: int = 0) -> None:
    if not (1 <= limit <= MOST_MATCHES and 0 <= offset <= 1000):
        raise Invalid(f"The limit must be from 1 to {MOST_MATCHES}, and the offset from 0 to 1000.")


def fitting(items: Iterable[Item], room: int = ROOM) -> list[Item]:
    """As many as fit. Each is counted with room for its field names, or for the numbers of its lines."""
    taken = []
    for item in items:
        written = json.dumps(item, ensure_ascii=False)
        fields = 0 if isinstance(item, str) else 14 * (written.count('", ') + 6)
        if (room := room - len(written.encode()) - 8 * (written.count("\\n") + 1) - fields) < 0:
            break
        taken.append(item)
    return taken


def clipped(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[:most]}…"
