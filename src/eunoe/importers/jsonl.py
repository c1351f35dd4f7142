"""JSON Lines of `{"title", "content"}`, with optional `id`, `type`, `scope`, `topic_key`, `pinned` and dates."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eunoe import clock, settings
from eunoe.errors import Invalid
from eunoe.importers.loading import LONGEST_CONTENT, Row

_LONGEST_LINE = 8 * LONGEST_CONTENT  # characters; JSON's escapes can take six for one


def read(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                if line.strip() and not line.lstrip().startswith(("#", "//")):
                    yield _row(f"{path.name}, line {number}", line)
        except UnicodeDecodeError as error:
            raise Invalid(f"{path.name} is not UTF-8 text. Save it as UTF-8 JSON Lines, and try again.") from error


def _row(where: str, line: str) -> Row:
    try:
        if len(line) >= _LONGEST_LINE:
            raise Invalid(f"It has over {_LONGEST_LINE:,} characters. Put one memory on each line.")
        try:
            parsed = json.loads(line.strip().removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            parsed = None
        if not isinstance(parsed, dict):
            raise Invalid('It is not a JSON object. Each line must be like {"title": "…", "content": "…"}.')
        fields = {key.strip().lower().replace("_", "").replace(" ", ""): value for key, value in parsed.items()}
        title, content = _text(fields, "title"), _text(fields, "content")
        if not (title or content):
            raise Invalid('It has neither a "title" nor a "content".')
        if "content" not in fields and (others := sorted(parsed.keys() & {"text", "body", "note", "observation"})):
            raise Invalid(f'It has no "content". Rename "{others[0]}" to that.')
        created, updated = (
            clock.parse(text) if (text := _text(fields, key)) else None for key in ("createdat", "updatedat")
        )
        labels = (_text(fields, key) or None for key in ("id", "type", "scope", "topickey"))
        return Row._make(
            [where, title, content, *labels, bool(settings.switch(fields.get("pinned"))), created, updated]
        )
    except Invalid as error:
        raise Invalid(f"{where}: {error}") from error


def _text(fields: dict[str, Any], key: str) -> str:
    if isinstance(value := fields.get(key), list | dict):
        raise Invalid(f'"{key}" must be text.')
    return "" if value is None else str(value).strip()
