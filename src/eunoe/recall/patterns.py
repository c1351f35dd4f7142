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


def matches(db: Database, pattern: str, filter: Filter, length: int) -> Iterator[tuple[int, str]]:
    """Each memory that has it, with the text around the first match. Case counts only after `(?-i)`."""
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE | regex.VERSION0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise Invalid(
            f"That is not a regular expression: {error}. Put \\ before a sign that is meant as it is."
        ) from None
    where, values = filter.sql()
    # The numbers are sorted first, since sorting the texts would hold them all in memory.
    sql = f"SELECT m.id FROM memories m WHERE {where} AND m.superseded_by IS NULL"
    newest = json.dumps(db.column(f"{sql} ORDER BY m.updated_at DESC, m.id DESC", *values))
    texts = """SELECT m.id, v.title || char(10) || v.content FROM json_each(?) newest
               CROSS JOIN memories m ON m.id = newest.value JOIN versions v ON v.id = m.version_id"""
    deadline = time.monotonic() + _SECONDS
    for id, text in db.each(texts, newest):
        try:
            found = compiled.search(text, timeout=max(deadline - time.monotonic(), 0.001))
        except TimeoutError:
            raise Invalid(f"The pattern took over {_SECONDS} seconds. Take out repeats inside repeats.") from None
        if found:
            start = max(found.start() - length // 4, text.index("\n") + 1)
            yield id, "…" * (text[start - 1] != "\n") + display.line(text[start : start + 2 * length], length)
