"""The plain JSON Lines format, in which `eunoe history import` takes conversations from anywhere but a host."""

from eunoe.errors import Invalid
from eunoe.hosts.said import USER, Said
from eunoe.hosts.transcript_formats import Context, Record, fold_key
from eunoe.system import date_parsing

FORMAT = "plain"  # its name in a bookmark
_KEYS = ("id", "session", "speaker", "text", "createdat")
EXAMPLE = '{"session": "…", "speaker": "…", "text": "…", "created_at": "…"}'
_MISNAMED = {"speaker": ("role", "author"), "createdat": ("timestamp", "date", "time"), "session": ("sessionid",)}


def detect(record: Record) -> str | None:
    """Return this format's name if a record has the key "text", which is all that it requires, or else None."""
    return FORMAT if "text" in _fold_keys(record) else None


def read_turn(record: Record, context: Context) -> Said:
    """Return the turn in a record of the plain format, or raise `Invalid` saying how to correct it."""
    fields = _fold_keys(record)
    if "text" not in fields:
        raise Invalid(f'It has no "text". Each line must be like {EXAMPLE}.')
    for name, others in _MISNAMED.items():
        if name not in fields and (other := next((each for each in others if each in fields), None)):
            given = next(key for key in record if fold_key(key[:40]) == other)
            raise Invalid(f'Rename "{given}" to "{name.replace("createdat", "created_at")}".')
    if nested := [name for name in _KEYS if isinstance(fields.get(name), list | dict)]:
        raise Invalid(f'"{nested[0]}" must be text.')
    id, session, speaker, text, time = ("" if fields.get(name) is None else str(fields[name]).strip() for name in _KEYS)
    context["turns"] = context.get("turns", 0) + 1  # without ids, their places tell one "yes" from the next
    at = date_parsing.parse(time) if time else None
    return Said(session or context["session"], speaker or USER, text, at, id or str(context["turns"]))


def _fold_keys(record: Record) -> Record:
    return {fold_key(key[:40]): value for key, value in record.items()}
