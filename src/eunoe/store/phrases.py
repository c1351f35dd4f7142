"""Knowing runs of words again without keeping them. Looking a text up costs the same however many there are."""

from binascii import crc32
from collections.abc import Sequence
from contextlib import suppress

from eunoe.store.database import digest
from eunoe.text import terms

_OPENING = 4  # words
_OPENINGS = 1 << 20  # enough that few phrases share one, and too few to tell what its words were


def words(text: str) -> list[str]:
    """The same whatever the case, wrapping or Markdown around them."""
    return terms.words(text, query=True)


class Phrases:
    def __init__(self, lines: str = "") -> None:
        """`lines` are what `written` gave. One that a crash has torn is passed over."""
        self._until: dict[tuple[int, int, str], float] = {}  # by opening, length and digest
        self._lengths: dict[int, set[int]] = {}  # by opening
        self._sizes: set[int] = set()  # of the openings
        for line in lines.split("\n"):
            with suppress(ValueError):
                opening, length, mark, until = line.split()
                self._know(int(opening), int(length), mark, float(until))

    def add(self, text: str) -> None:
        if phrase := words(text):
            self._know(_opening(phrase[:_OPENING]), len(phrase), _mark(phrase), float("inf"))

    def are_in(self, said: Sequence[str], at: float = 0) -> bool:
        openings = ((n, _opening(said[n : n + size])) for size in self._sizes for n in range(len(said) - size + 1))
        return any(
            at <= self._until.get((opening, length, _mark(said[n : n + length])), -1)
            for n, opening in openings
            for length in self._lengths.get(opening, ())
        )

    def written(self, until: float) -> str:
        """Read back, they are found only in what was said by `until`."""
        return "".join(f"\n{opening} {length} {mark} {until}" for opening, length, mark in self._until)

    def _know(self, opening: int, length: int, mark: str, until: float) -> None:
        key = opening, length, mark
        self._until[key] = max(until, self._until.get(key, 0))
        self._lengths.setdefault(opening, set()).add(length)
        self._sizes.add(min(length, _OPENING))


def _opening(first: Sequence[str]) -> int:
    return crc32(" ".join(first).encode(errors="replace")) % _OPENINGS


def _mark(phrase: Sequence[str]) -> str:
    return digest(*phrase)[:12]
