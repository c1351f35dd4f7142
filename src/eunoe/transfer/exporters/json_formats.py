"""The exports in JSON: the lossless one, and a knowledge graph in JSON Lines. Each yields its text in pieces."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from eunoe.files.file_export import ExportedFile
from eunoe.memories import export_format
from eunoe.transfer.exporters.selection import Note, Selection, labels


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
