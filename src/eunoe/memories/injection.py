"""The injection: text for an agent's context, with what the store must record once it has been shown."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from eunoe.memories import render
from eunoe.memories.read import Memory
from eunoe.memories.shown import ShownMemory, from_memory

Reason = Literal["briefing", "hint", "correction", "file", "drift", "error", "reminder", "remembered", "asked"]


class Injection(NamedTuple):
    """Lines for an agent, with the memories and pairs that they show and the reasons for showing them."""

    lines: list[str]
    memories: list[ShownMemory]
    pairs: list[int]  # put to the agent for a verdict
    reasons: tuple[Reason, ...] = ()
    once_keys: tuple[str, ...] = ()  # of what is injected only once in a session
    subject: str = ""  # the file or the tool that caused it

    def then(self, other: "Injection | str") -> "Injection":
        """Return this injection followed by another, or by a line."""
        other = from_lines(other) if isinstance(other, str) else other
        content = self.lines + other.lines, self.memories + other.memories, self.pairs + other.pairs
        reasons, once_keys = self.reasons + other.reasons, self.once_keys + other.once_keys
        return Injection(*content, reasons, once_keys, self.subject or other.subject)

    def because(self, reason: Reason, subject: str = "") -> "Injection":
        """Return this injection with its reason, unless it is empty."""
        return self._replace(reasons=(reason,), subject=subject) if self.lines else self

    def read_in_full(self, seen: dict[int, ShownMemory]) -> set[int]:
        """Return the memories whose text the agent has, from this injection or from those `seen` before."""
        return {each.memory_id for each in [*seen.values(), *self.memories] if each.with_text}

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def bytes(self) -> int:
        return len(render.block(self.lines).encode(errors="replace"))


class SearchAnswer(Injection):
    """The answer to a search. It is never spooled, so `confident` is no part of the tuple."""

    confident: bool


def from_lines(*lines: str, showing: Iterable[Memory] = (), with_text: bool = False) -> Injection:
    """Return an injection of these lines. They are `showing` some memories, by title alone or `with_text`."""
    return Injection(list(lines), [from_memory(memory, with_text=with_text) for memory in showing], [])


def memory_with_text(memory: Memory, text: str = "") -> Injection:
    """Return an injection of one memory with enough text to act on: the piece given, or its start."""
    return from_lines(render.entry(memory, text or render.preview(memory, 400)), showing=[memory], with_text=True)


def memory_list(memories: list[Memory], *, text: str = "", project: bool = False) -> Injection:
    """Return an injection of memories, a line each. Their anchors must have been checked."""
    return from_lines(*(render.entry(memory, text, project=project) for memory in memories), showing=memories)
