"""The export of memories as one Markdown document, with a section for each project."""

import json
from collections.abc import Iterator

from eunoe.memories import export_format
from eunoe.system import clock
from eunoe.transfer.exporters.selection import EVERYWHERE, Note, labels


def render(notes: list[Note]) -> Iterator[str]:
    """Yield the text of the Markdown export. Each memory is quoted, so its headings and fences cannot spill over."""
    yield "# Memories\n"
    heading = None
    for note in sorted(notes, key=lambda note: (note.project or "", -note.memory.updated_at)):
        if heading != (note.project or EVERYWHERE):
            heading = note.project or EVERYWHERE
            yield f"\n## {heading}\n"
        hidden = json.dumps(labels(note)).replace("--", "-\\u002d")  # `-->` would end the comment
        facts = [f"#{note.memory.id}", note.current.type, clock.iso(note.memory.updated_at)[:10]]
        if note.memory.pinned:
            facts.append("pinned")
        lines = note.current.content.replace("\r", "\n").split("\n")
        quoted = "\n".join(f"> {line}" if line else ">" for line in lines)
        yield f"\n{export_format.SECTION}{hidden} -->\n### {note.current.title}\n\n*{' · '.join(facts)}*\n\n{quoted}\n"
