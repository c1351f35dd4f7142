"""Search by regular expression. No index helps, so every text is read, newest first."""

import json
import time
from collections.abc import Iterator

import regex

from eunoe.errors import Invalid
from eunoe.memories.filters import Filter
from eunoe.store.database import Database
from eunoe.text import display

_SECONDS = 20  # in all; a pattern that backtracks could otherwise take years


class TimedPattern:
    """A regular expression with a deadline for one whole search. Case counts only inside `(?-i:…)`."""

    def __init__(self, pattern: str) -> None:
        try:
            self._compiled = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE | regex.VERSION0)
        except (regex.error, RecursionError, OverflowError) as error:
            problem = f"That is not a regular expression: {error}. Put \\ before a sign that is meant as it is."
            raise Invalid(problem) from None
        self._deadline = time.monotonic() + _SECONDS

    def excerpt(self, title: str, body: str, length: int) -> str | None:
        """Return the body around the first match in the title or the body, or None."""
        text = f"{title}\n{body}"
        try:
            found = self._compiled.search(text, timeout=max(self._deadline - time.monotonic(), 0.001))
        except TimeoutError:
            raise Invalid(f"The pattern took over {_SECONDS} seconds. Take out repeats inside repeats.") from None
        if not found:
            return None
        start = max(found.start() - length // 4, len(title) + 1)
        return ("" if text[start - 1] == "\n" else "…") + display.line(text[start : start + 2 * length], length)


def matches(db: Database, pattern: TimedPattern, filter: Filter, length: int) -> Iterator[tuple[int, str]]:
    """Yield the id and an excerpt of each memory that matches, newest first, except superseded ones."""
    where, values = filter.sql()
    # The numbers are sorted first, since sorting the texts would hold them all in memory.
    sql = f"SELECT m.id FROM memories m WHERE {where} AND m.superseded_by IS NULL"
    newest = json.dumps(db.column(f"{sql} ORDER BY m.updated_at DESC, m.id DESC", *values))
    texts = """SELECT m.id, v.title, v.content FROM json_each(?) newest
               CROSS JOIN memories m ON m.id = newest.value JOIN versions v ON v.id = m.version_id"""
    for id, title, content in db.each(texts, newest):
        if (excerpt := pattern.excerpt(title, content, length)) is not None:
            yield id, excerpt
