"""The export formats that are one file: JSON, Markdown and a graph. Each yields its text in pieces."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from eunoe.files.file_export import ExportedFile
from eunoe.memories import confidential, export_format
from eunoe.system import clock
from eunoe.transfer.exporters.selection import Note, Selection

EVERYWHERE = "Every project"


def lossless(selection: Selection, erased: Iterable[str], files: list[ExportedFile]) -> Iterator[str]:
    """Yield the text of the lossless JSON export, with a record on each line so that `diff` and `grep` work on it."""
    lists: dict[str, Iterable[object]] = {
        "projects": selection.projects(),
        "memories": selection.memories(),
        "relations": selection.relations(selection.ids),
        "sessions": selection.sessions(),
        "erased": sorted(erased),
    }
    if files:
        lists["files"] = files
    yield f'{{"eunoe_export": {export_format.FORMAT}'
    for name, records in lists.items():
        yield f',\n"{name}": ['
        for number, record in enumerate(records):
            yield f"{',' if number else ''}\n{msgspec.json.encode(record).decode()}"
        yield "\n]"
    yield "}\n"


def markdown(notes: list[Note]) -> Iterator[str]:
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


def graph(notes: list[Note]) -> Iterator[str]:
    """Yield the lines of a graph file for the MCP memory server. Names are its keys, so a repeated title gets an id."""
    repeats = Counter(note.current.title for note in notes)
    names: dict[str, str] = {}
    for note in notes:
        memory, current = note.memory, note.current
        name = current.title if repeats[current.title] == 1 else f"{current.title} (#{memory.id})"
        while name != current.title and name in repeats:
            name += "'"
        names[memory.uid] = name
        entity = {"type": "entity", "name": name, "entityType": current.type, "observations": [current.content]}
        yield json.dumps(entity | {export_format.MARK: labels(note)}, ensure_ascii=False) + "\n"
    for note in notes:
        for verdict, other in note.links:
            if other in names:
                relation = {"type": "relation", "from": names[note.memory.uid], "to": names[other]}
                yield json.dumps(relation | {"relationType": verdict}, ensure_ascii=False) + "\n"


def labels(note: Note) -> dict[str, object]:
    """Return the metadata that an exported note carries, for an import to read back."""
    memory, current = note.memory, note.current
    host = memory.host if memory.host == confidential.HOST else None
    identity = {export_format.MARK: memory.uid, "type": current.type, "scope": current.scope, "project": note.project}
    dates = {"created": clock.iso(memory.created_at), "updated": clock.iso(memory.updated_at)}
    found = {**identity, "topic": current.topic_key, "host": host, **dates, "pinned": memory.pinned}
    return {name: value for name, value in found.items() if value}
