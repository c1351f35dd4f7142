"""Something said to an agent, with what the store must note once it has been said."""

from typing import NamedTuple

from eunoe.memories.shown import Sighting


class Telling(NamedTuple):
    lines: list[str]
    sightings: list[Sighting]
    pairs: list[int]  # put to the agent for a verdict
    reminded: bool = False

    def then(self, other: "Telling") -> "Telling":
        both = self.lines + other.lines, self.sightings + other.sightings, self.pairs + other.pairs
        return Telling(*both, self.reminded or other.reminded)


def say(*lines: str) -> Telling:
    return Telling(list(lines), [], [])
