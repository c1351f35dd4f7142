"""The compact text that tools answer in."""

from eunoe.api.save import Saved
from eunoe.hooks import agent_instructions
from eunoe.memories import render, shown
from eunoe.memories.injection import Injection
from eunoe.memories.pairs import Pair
from eunoe.memories.read import Memory
from eunoe.text import display

_STATUS = {
    "saved": "Saved #{id} in {place}.",
    "revised": "Revised #{id} in {place}; the earlier text stays in its history.",
    "duplicate": "Not saved again: #{id} already says exactly this.",
    "unchanged": "Nothing changed: #{id} already is as asked.",
}


def memory_list(memories: list[Memory], *, text: str = "", project: bool = False) -> Injection:
    """Render memories a line each. Their anchors must have been checked."""
    lines = [render.entry(memory, text, project=project) for memory in memories]
    return Injection(lines, [shown.from_memory(memory, with_text=False) for memory in memories], [])


def done(line: str, *memories: Memory) -> Injection:
    """Confirm a change. Its memories count as shown, so that it does not come back to the agent as a correction."""
    return Injection([line], [shown.from_memory(memory, with_text=False) for memory in memories], [])


def saved(result: Saved) -> Injection:
    """Confirm a save, with any drift from the code and any pairs that need a verdict."""
    memory = result.memory
    place = memory.project or f"{memory.scope} memory"
    lines = [_STATUS[result.status].format(id=memory.id, place=place), *result.notes]
    if memory.state == "changed":
        lines.append(f"The code here says otherwise: {display.inline(memory.drift[0], 240)}.")
    if result.pairs:
        lines += [f"It is close to an earlier memory. {agent_instructions.JUDGE}", *map(render.pair, result.pairs[-3:])]
    return Injection(lines, [shown.from_memory(memory, with_text=True)], [pair.id for pair in result.pairs[-3:]])


def verdict(relation: Pair) -> str:
    if relation.verdict == "supersedes":
        return f"Recorded: #{relation.from_id} replaces #{relation.to_id}, which is no longer shown."
    return f"Recorded for #{relation.from_id} and #{relation.to_id}: {relation.verdict}."
