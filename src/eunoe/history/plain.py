"""Conversations from anywhere else: JSON Lines of `{"id", "session", "speaker", "text", "created_at"}`."""

from collections.abc import Iterator
from typing import Any

from eunoe import clock
from eunoe.errors import Invalid
from eunoe.hosts.records import keyword
from eunoe.hosts.said import USER, Said

FORMAT = "plain"
EXAMPLE = '{"session": "…", "speaker": "…", "text": "…", "created_at": "…"}'
_MISNAMED = {"speaker": ("role", "author"), "createdat": ("timestamp", "date", "time"), "session": ("sessionid",)}


def recognises(record: dict[str, Any]) -> bool:
    return "text" in _fields(record)


def read(record: dict[str, Any], context: dict[str, Any]) -> Iterator[Said]:
    fields = _fields(record)
    if "text" not in fields:
        raise Invalid(f'It has no "text". Each line must be like {EXAMPLE}.')
    for name, others in _MISNAMED.items():
        if name not in fields and (other := next((each for each in others if each in fields), None)):
            given = next(key for key in record if keyword(key[:40]) == other)
            raise Invalid(f'Rename "{given}" to "{name.replace("dat", "d_at")}".')
    id, session, speaker, text, time = (
        _text(fields, name) for name in ("id", "session", "speaker", "text", "createdat")
    )
    context["turns"] = context.get("turns", 0) + 1  # without ids, their places tell one "yes" from the next
    at = clock.parse(time) if time else None
    yield Said(session or context["session"], speaker or USER, text, at, id or str(context["turns"]))


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {keyword(key[:40]): value for key, value in record.items()}


def _text(fields: dict[str, Any], name: str) -> str:
    if isinstance(value := fields.get(name), list | dict):
        raise Invalid(f'"{name}" must be text.')
    return "" if value is None else str(value).strip()
