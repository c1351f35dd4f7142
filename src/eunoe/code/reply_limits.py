"""Size limits for the code tools' replies, in text and JSON alike."""

import json
from collections.abc import Iterable
from typing import TypeVar

from eunoe.errors import Invalid

MAX_MATCHES = 20
DEFAULT_MAP_BYTES = 4000
MAX_BYTES = 19_000  # for the matches, which keeps a whole reply under 24,000

Item = TypeVar("Item")


def validate_page(limit: int, offset: int = 0) -> None:
    if not (1 <= limit <= MAX_MATCHES and 0 <= offset <= 1000):
        raise Invalid(f"The limit must be from 1 to {MAX_MATCHES}, and the offset from 0 to 1000.")


def truncate(items: Iterable[Item], room: int = MAX_BYTES) -> list[Item]:
    """Return the first items that fit in `room` bytes, allowing for their field names or line numbers."""
    taken = []
    for item in items:
        written = json.dumps(item, ensure_ascii=False)
        fields = 0 if isinstance(item, str) else 14 * (written.count('", ') + 6)
        room -= len(written.encode()) + 8 * (written.count("\\n") + 1) + fields
        if room < 0:
            break
        taken.append(item)
    return taken


def clip(line: str, length: int) -> str:
    return line if len(line) <= length else f"{line[:length]}…"
