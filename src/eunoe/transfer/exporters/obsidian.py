"""The export to an Obsidian vault: a note for each memory, updated in place unless the user has edited it."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eunoe.memories import confidential, export_format
from eunoe.store import tombstones
from eunoe.store.database import AMONG, Database, digest
from eunoe.system import disk
from eunoe.system.progress import Progress
from eunoe.transfer.exporters.selection import EVERYWHERE, Note, Selection, labels

FOLDER = "Eunoe"
_MEMORY_UID = re.compile(rf'^{export_format.MARK}: "?([0-9a-f]{{32}})\b', re.MULTILINE)
_CHECKSUM = re.compile(r"\A---\nchecksum: (\w+)\n")
_HEAD_LENGTH = 300  # characters in which a note names its memory
_MAX_NAME_BYTES = 100
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f\\/:*?"<>|#^\[\]%\u202a-\u202e\u2066-\u2069]')
_RESERVED_NAMES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")  # names that Windows keeps for itself


class VaultChanges(NamedTuple):
    """What an export changed in a vault."""

    memories: int
    created: int
    updated: int
    removed: int
    edited: list[str]  # notes that the user has changed, and that were left as they are


def update(db: Database, selection: Selection, vault: Path, progress: Progress) -> VaultChanges:
    """Write the selected memories as notes in a vault, and update or remove earlier notes, except edited ones."""
    present = dict(_find_notes(vault))
    sql = f"SELECT uid, id FROM memories m WHERE uid {AMONG} AND {confidential.visible_sql(db, 'm')}"
    known = dict(db.run(sql, json.dumps(list(present.values()))))
    notes = list(selection.notes(sorted({*selection.ids, *known.values()})))
    paths = _assign_paths(vault, notes, present)
    counts, edited = Counter[str](), list[Path]()
    for done, note in enumerate(notes, 1):
        path = paths[note.memory.uid]
        text, before = _render(note, paths, vault), disk.read(str(path))
        if before and not _is_untouched(before):
            edited.append(path)
        elif text != before:
            disk.write(str(path), text)
            counts["updated" if before else "created"] += 1
        if not done % 100:
            progress("Writing", done, len(notes))
    gone = (known.keys() | tombstones.read(db.home)) - paths.keys()  # another store's notes stay
    for path in (path for path, uid in present.items() if uid in gone):
        if _is_untouched(disk.read(str(path))):
            disk.remove(str(path))
            counts["removed"] += 1
        else:
            edited.append(path)
    names = [path.relative_to(vault).as_posix() for path in edited]
    return VaultChanges(len(notes), counts["created"], counts["updated"], counts["removed"], names)


def _find_notes(vault: Path) -> Iterator[tuple[Path, str]]:
    for parent, folders, names in os.walk(vault):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        # The shortest first, since a copy's name is longer than its original's.
        for path in (Path(parent, name) for name in sorted(names, key=len) if name.endswith(".md")):
            if path.is_file() and not path.is_symlink() and os.access(path, os.R_OK):
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    head = file.read(_HEAD_LENGTH)
                if head.startswith("---\n") and (found := _MEMORY_UID.search(head)):
                    yield path, found[1]


def _assign_paths(vault: Path, notes: list[Note], present: dict[Path, str]) -> dict[str, Path]:
    """Return each note's path in the vault, by uid. A note keeps its path when its title changes, so links hold."""
    placed, found, taken = {uid: path for path, uid in reversed(present.items())}, dict[str, Path](), set[str]()
    for note in notes:
        if not (path := placed.get(note.memory.uid)):
            folder = vault / FOLDER / _file_name(note.project or EVERYWHERE)
            name = _file_name(note.current.title)
            path, number = folder / f"{name}.md", note.memory.id or 0
            # Some file systems tell neither case nor spellings of an accent apart.
            while os.path.lexists(path) or unicodedata.normalize("NFKC", str(path)).casefold() in taken:
                name = f"{name} ({number})"
                path = folder / f"{name}.md"
        taken.add(unicodedata.normalize("NFKC", str(path)).casefold())
        found[note.memory.uid] = path
    return found


def _file_name(text: str) -> str:
    name = " ".join(_NOT_IN_A_NAME.sub(" ", text).split()).strip(". ")
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return f"_{name}" if _RESERVED_NAMES.match(name) else name


def _render(note: Note, paths: dict[str, Path], vault: Path) -> str:
    """Render a note, with its memory's uid, to find it if it is moved, and a checksum, to notice the user's edits."""
    properties = labels(note) | {"title": note.current.title}
    links = [*note.links, *([("superseded_by", note.superseded_by)] if note.superseded_by else [])]
    listed: dict[str, list[str]] = {}
    for verdict, uid in links:
        if uid in paths:
            listed.setdefault(verdict, []).append(f"[[{paths[uid].relative_to(vault).with_suffix('').as_posix()}]]")
    front = "".join(f"{name}: {_yaml(value)}\n" for name, value in (properties | listed).items())
    rest = f"{front}---\n\n{note.current.content.replace(chr(13), chr(10))}\n"
    return f"---\nchecksum: x{digest(rest)[:16]}\n{rest}"


def _yaml(value: object) -> str:
    """Format a value as YAML: JSON, with the characters that YAML forbids escaped too."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _is_untouched(text: str) -> bool:
    found = _CHECKSUM.match(text)
    return bool(found and found[1] == f"x{digest(text[found.end() :])[:16]}")
