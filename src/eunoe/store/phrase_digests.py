"""Recognising phrases by their digests, without keeping their words. A lookup's cost does not grow with the set."""

from binascii import crc32
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from eunoe.store.database import digest
from eunoe.text import terms

_PREFIX_WORDS = 4  # a phrase is looked up by a hash of its first words
_PREFIX_BUCKETS = 1 << 20  # enough that few phrases share one, and too few to tell what its words were

Key = tuple[int, int, str]  # a checksum of its prefix, its length in words, and its digest


def words(text: str) -> list[str]:
    """Split a text into words, ignoring case, wrapping and Markdown."""
    return terms.words(text, query=True)


class PhraseMatch(NamedTuple):
    """Where a known phrase occurs in a list of words."""

    key: Key
    start: int  # among the words that were searched
    stop: int


class Phrases:
    """A set of phrases, each kept only as a digest of its words."""

    def __init__(self, lines: str = "") -> None:
        """Load the digests of phrases from the lines that `to_lines` wrote, skipping malformed ones."""
        self._valid_until: dict[Key, float] = {}
        self._lengths: dict[int, set[int]] = {}  # by prefix
        self._prefix_lengths: set[int] = set()
        for line in lines.split("\n"):
            with suppress(ValueError):
                prefix, length, hashed, until = line.split()
                self._insert((int(prefix), int(length), hashed), float(until))

    def __len__(self) -> int:
        return len(self._valid_until)

    def add(self, phrase: Sequence[str]) -> Key:
        """Add a phrase, given as a list of words, and return the key by which `find` reports it."""
        key = _prefix_hash(phrase[:_PREFIX_WORDS]), len(phrase), _digest(phrase)
        if phrase:
            self._insert(key, float("inf"))
        return key

    def remove(self, key: Key) -> None:
        self._valid_until.pop(key, None)

    def find(self, text: Sequence[str], at: float = 0) -> Iterator[PhraseMatch]:
        """Yield each occurrence of a known phrase in a list of words, unless it expired before the time `at`."""
        for size in self._prefix_lengths:
            for start in range(len(text) - size + 1):
                prefix = _prefix_hash(text[start : start + size])
                for length in self._lengths.get(prefix, ()):
                    key = prefix, length, _digest(text[start : start + length])
                    if at <= self._valid_until.get(key, -1):
                        yield PhraseMatch(key, start, start + length)

    def to_lines(self, until: float, excluded: Collection[Key] = ()) -> list[str]:
        """Serialise the phrases' digests as lines. Read back, they match only text that was said by `until`."""
        keys = (key for key in self._valid_until if key not in excluded)
        return [f"{prefix} {length} {hashed} {until}" for prefix, length, hashed in keys]

    def _insert(self, key: Key, until: float) -> None:
        prefix, length, _ = key
        self._valid_until[key] = max(until, self._valid_until.get(key, 0))
        self._lengths.setdefault(prefix, set()).add(length)
        self._prefix_lengths.add(min(length, _PREFIX_WORDS))


def _prefix_hash(first: Sequence[str]) -> int:
    return crc32(" ".join(first).encode(errors="replace")) % _PREFIX_BUCKETS


def _digest(phrase: Sequence[str]) -> str:
    return digest(*phrase)[:12]
