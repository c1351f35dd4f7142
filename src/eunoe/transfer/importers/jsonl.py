"""Importing JSON Lines: `title` and `content`, and optionally `id`, labels such as `type`, and dates."""

from collections.abc import Iterable, Iterator

from eunoe.errors import Invalid
from eunoe.transfer.importers.fields import Fields, parse
from eunoe.transfer.importers.source import Source

Records = Iterable[tuple[str, object]]  # each with its place, for messages


def lines(name: str, text: str) -> Iterator[tuple[str, object]]:
    """Yield each line that is not blank as its place, for messages, and its parsed JSON or a `BadJson`."""
    for number, line in enumerate(text.split("\n"), 1):  # `splitlines` would also cut at U+2028
        if line := line.strip().removesuffix(","):
            yield f"{name}, line {number}", parse(line)


def read(source: Source, records: Records) -> None:
    source.format, source.strict = "JSON Lines", True
    for where, record in records:
        with source.reading(where):
            fields = Fields(where, record)
            if not fields.text("title", "content"):
                raise Invalid('It has neither a "title" nor a "content".')
            other = next(filter(fields.has, ("text", "body", "note", "observation")), None)
            if other and not fields.has("content"):
                raise Invalid(f'It has no "content". Rename "{other}" to that.')
            source.add(source.plain_row(fields)._replace(updated_at=source.time(fields, "updated_at")))
            source.note_unread(fields)
