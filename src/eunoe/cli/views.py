"""Memories as a person reads them."""

from typing import TYPE_CHECKING, Any

import click

from eunoe import clock
from eunoe.briefing import entries
from eunoe.cli import output
from eunoe.memories.browse import Page
from eunoe.memories.read import Memory
from eunoe.memories.relations import Relation
from eunoe.text import display

if TYPE_CHECKING:
    from eunoe.anchors.records import Verdict

_INTERNAL = ("project_id", "digest")


def data(memory: Memory, *, content: bool = True) -> dict[str, Any]:
    left_out = _INTERNAL if content else (*_INTERNAL, "content")
    return {name: value for name, value in memory._asdict().items() if name not in left_out}


def width() -> int:
    import shutil  # it brings three compression libraries, which --json has no use for

    return min(shutil.get_terminal_size().columns, 110)


def indented(text: str) -> str:
    import textwrap

    return textwrap.fill(
        display.line(text), width(), initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )


def heading(memory: Memory, *, project: bool = False) -> str:
    facts = [memory.type.removeprefix("session_"), clock.ago(memory.updated_at)]
    if project or memory.scope != "project":
        facts.append(memory.project or memory.scope)
    facts += [f"by {display.line(memory.author, 40)}"] if memory.author else []
    facts += ["pinned"] * memory.pinned + ["muted"] * memory.muted + ["deleted"] * bool(memory.deleted_at)
    first = f"{output.bold(f'#{memory.id}')} {display.line(memory.title, 140)}  {output.dim(' · '.join(facts))}"
    return "\n".join([first, *(output.warn(indented(caveat[1:-1])) for caveat in entries.caveats(memory))])


def more(omitted: int) -> list[str]:
    return [output.dim(f"{omitted:,} more; raise --limit to see them.")] if omitted else []


def answer_page(page: Page, empty: str, *, project: bool = False) -> None:
    lines = [heading(memory, project=project) for memory in page.memories]
    lines += more(page.omitted)
    listed = [data(memory, content=False) for memory in page.memories]
    output.answer({"memories": listed, "omitted": page.omitted}, "\n".join(lines) or empty)


def state(name: str, width: int = 0) -> str:
    colour = {"changed": "yellow", "gone": "red", "moved": "cyan", "elsewhere": "cyan"}.get(name)
    return click.style(name.ljust(width), fg=colour, dim=not colour)


def verdict(found: "Verdict") -> str:
    where = f"{found.path}:{found.line}" if found.line else found.path
    what = found.evidence or (
        where if found.kind == "path" else f"{display.line(found.cites, 60)} ({where})" if where else found.cites
    )
    return f"    {state(found.state, 9)} {display.line(what)}"


def pair(relation: Relation) -> str:
    return "\n".join(
        [
            f"{output.bold(f'Pair {relation.id}')}  {output.dim(relation.verdict)}",
            f"    #{relation.from_id} {display.line(relation.from_title, 100)}",
            f"    #{relation.to_id} {display.line(relation.to_title, 100)}",
        ]
    )
