"""Something said to an agent, with what the store must note once it has been said."""

from typing import NamedTuple

from eunoe.briefing import entries
from eunoe.memories.read import Memory
from eunoe.memories.shown import Sighting, sighting


class Telling(NamedTuple):
    lines: list[str]
    sightings: list[Sighting]
    pairs: list[int]  # put to the agent for a verdict
    reminded: bool = False
    occasions: tuple[str, ...] = ()  # that are spoken of once in a session

    def then(self, other: "Telling") -> "Telling":
        both = self.lines + other.lines, self.sightings + other.sightings, self.pairs + other.pairs
        return Telling(*both, self.reminded or other.reminded, self.occasions + other.occasions)


def say(*lines: str) -> Telling:
    return Telling(list(lines), [], [])


def with_text(memory: Memory, text: str = "") -> Telling:
    """A memory with enough of its text to act on: the piece given, or its opening."""
    return Telling(
        [entries.entry(memory, text or entries.preview(memory, 400))], [sighting(memory, with_text=True)], []
    )
