"""Parsing JSON, and reading the fields of a record however its keys are spelled."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from eunoe import settings
from eunoe.errors import Invalid
from eunoe.transfer.importers.file_reading import read_text


class BadJson(NamedTuple):
    """What `parse` returns for text that is not JSON."""

    cause: str
    line: int = 1


class Fields:
    """A parsed record whose keys match in any case and punctuation. It tracks which of them have been read."""

    def __init__(self, where: str, record: object) -> None:
        if isinstance(record, BadJson):
            raise Invalid(f"It is not JSON ({record.cause}). Mend it, and import again.")
        if not isinstance(record, Mapping):
            raise Invalid("It is not a JSON object, in braces. Mend it, and import again.")
        self.where, self._record = where, record
        self._values = {_normal_key(key): value for key, value in record.items()}
        self._read: set[str] = set()

    def has(self, name: str) -> bool:
        return _normal_key(name) in self._values

    def raw(self, name: str) -> Any:
        self._read.add(_normal_key(name))
        return self._values.get(_normal_key(name))

    def text(self, *names: str) -> str:
        """Return the first of these fields that is not blank, as text."""
        found = ""
        for name in names:
            value = self.raw(name)
            if isinstance(value, list | dict):
                raise Invalid(f'"{name}" must be text.')
            found = found or ("" if value is None else str(value).replace("\0", "").strip())
        return found

    def flag(self, name: str) -> bool:
        return bool(settings.parse_bool(self.raw(name)))

    def items(self, name: str) -> list[Any]:
        """Return a field as a list: empty if it is missing or null, and of one item if it is a lone value."""
        value = self.raw(name)
        return value if isinstance(value, list) else [] if value in (None, "") else [value]

    def mapping(self, name: str) -> dict[Any, Any]:
        value = self.raw(name)
        return value if isinstance(value, dict) else {}

    def texts(self, name: str) -> list[str]:
        if any(isinstance(item, list | dict) for item in self.items(name)):
            raise Invalid(f'"{name}" must be a list of texts.')
        return [text for item in self.items(name) if item is not None and (text := str(item).strip())]

    def unread(self, known: str = "") -> list[str]:
        """Return the keys that have a value and were never read, apart from the space-separated `known`."""
        others = self._values.keys() - self._read - _normal_keys(known)
        keys = self._record if others else ()  # most rows have none, and there can be very many rows
        return [str(key) for key in keys if self._record[key] and _normal_key(key) in others]


def parse(text: str) -> Any:
    """Return the JSON value, or a `BadJson`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        return BadJson(error.msg.lower().removesuffix(" at"), error.lineno)
    except ValueError:
        return BadJson("a number is too long")
    except RecursionError:
        return BadJson("it is nested too deeply")


def read_json_text(path: Path) -> str:
    """Return a JSON file's text, with comment lines and Markdown code fences blanked."""
    return re.sub(r"(?m)^[ \t\ufeff]*+(?:#|//|```).*|^\ufeff", "", read_text(path))


def read_object(path: Path) -> Fields:
    """Read another tool's JSON settings. They count as empty if they cannot be read."""
    try:
        return Fields(path.name, parse(read_json_text(path)))
    except (Invalid, OSError):
        return Fields(path.name, {})


@lru_cache(maxsize=1000)
def _normal_key(key: object) -> str:
    return "".join(filter(str.isalnum, str(key).lower()))


@lru_cache
def _normal_keys(names: str) -> frozenset[str]:
    return frozenset(map(_normal_key, names.split()))
