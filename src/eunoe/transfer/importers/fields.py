"""Reading text and JSON files, and the fields of their records however the keys are spelled."""

import gzip
import json
import re
import stat
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from eunoe import settings
from eunoe.errors import Invalid

LARGEST_FILE = 1_000_000_000  # bytes, once unpacked: all of a source is held in memory while it is checked
_CHUNK_SIZE = 1_000_000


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


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, unpacked if gzipped, with Unix line ends. Raise `Invalid` if huge or not text."""
    if not stat.S_ISREG(path.stat().st_mode):  # a pipe would be waited on for ever
        raise Invalid(f"{path.name} is not a plain file. Save it to one.")
    is_packed, pieces = path.suffix.lower() == ".gz", []
    try:
        if (_unpacked_size(path) if is_packed else path.stat().st_size) > LARGEST_FILE:
            raise Invalid(f"{path.name} holds over {LARGEST_FILE:,} bytes, which is the limit. Split it.")
        with (gzip.open if is_packed else open)(path, "rt", encoding="utf-8-sig") as file:
            while piece := file.read(_CHUNK_SIZE):
                if piece.count("\0") == _CHUNK_SIZE:  # as in a preallocated download that never finished
                    raise Invalid(f"{path.name} is not text: it has a megabyte of zeros. Get a whole copy.")
                pieces.append(piece)
    except UnicodeDecodeError as error:
        raise Invalid(f"{path.name} is not UTF-8 text. Save it as UTF-8, and try again.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{path.name} cannot be unpacked ({error}). Get a whole copy, and try again.") from error
    return "".join(pieces)


def _unpacked_size(path: Path) -> int:
    """Return a gzip file's unpacked size in bytes, counting no further than one past `LARGEST_FILE`."""
    with gzip.open(path) as file:
        return file.seek(LARGEST_FILE + 1)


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
