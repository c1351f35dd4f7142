"""Tells what a path holds by looking inside, and hands it to its reader."""

import json
import os
from itertools import chain, islice
from pathlib import Path

from eunoe.errors import Invalid
from eunoe.importers import basic_memory, claude_mem, engram, graph, jsonl, memento, native, notes, own, sqlite
from eunoe.importers.fields import Fields, parse, read_text
from eunoe.importers.source import Row, Source
from eunoe.progress import Progress

_KNOWN = "`eunoe import --help` lists what can be imported."
_STORES = ("engram.db", "leteo.db", "claude-mem.db", "memory.jsonl", "memory.json")


def read(path: str | os.PathLike[str], progress: Progress) -> Source:
    source = Source(path := Path(os.path.abspath(os.path.expanduser(path))), progress)
    if not path.exists():
        raise Invalid(f"There is no {path}. `eunoe import` with no path lists the stores on this machine.")
    if not (path.is_dir() or path.is_file()):
        raise Invalid("An import looks at its source more than once, which a pipe does not allow. Save it to a file.")
    if stores := native.stores_in(path):
        native.read(source, stores)
    elif path.is_dir():
        _read_folder(source, path)
    else:
        _read_file(source, path)
    return source


def _read_folder(source: Source, folder: Path) -> None:
    for file in filter(Path.is_file, (folder / name for name in _STORES)):
        source.path = file
        return _read_file(source, file)
    for each in (folder, folder / ".engram"):
        if any(each.glob("chunks/*.jsonl.gz")):
            return engram.read_chunks(source, each)
    if memento.is_its_folder(folder):
        return memento.read_folder(source, folder)
    if folder.name == ".basic-memory" and (folder / "config.json").is_file():
        return _read_file(source, folder / "config.json")
    if projects := basic_memory.project_at(folder):
        return basic_memory.read(source, projects)
    source.format = "Markdown"
    notes.read_folder(source, folder, Row("", "", ""))
    if not source.rows and not source.left_out.all():
        raise Invalid(f"{folder} holds no Markdown notes and no store. Name the file to import; {_KNOWN}")
    return None


def _read_file(source: Source, file: Path) -> None:
    with file.open("rb") as opened:
        if opened.read(len(sqlite.MAGIC)) == sqlite.MAGIC:
            return _read_database(source, file)
    if file.suffix.lower() not in notes.SUFFIXES:
        return _read_json(source, file)
    if memento.is_its_markdown(file, read_text(file)):
        return memento.read(source, [file])
    source.format = "Markdown"
    with source.reading(file.name):
        return notes.read_file(source, file, Row(file.name, "", ""))


def _read_database(source: Source, file: Path) -> None:
    with sqlite.opened(file) as tables:
        if "sdk_sessions" in tables.names or {"memories", "overviews"} <= tables.names:
            claude_mem.read(source, tables)
        elif {"observations", "sessions"} <= tables.names:
            engram.read_database(source, tables)
        elif {"memories", "versions", "changes"} <= tables.names:
            raise Invalid(f"{file.name} is a store of Eunoe's. Import what `eunoe export` writes from it instead.")
        else:
            raise Invalid(f"{file.name} is a database, but not one of Engram, Leteo or claude-mem. {_KNOWN}")
        source.unread.update(tables.unread())


def _read_json(source: Source, file: Path) -> None:
    whole = parse(text := read_text(file))
    records: jsonl.Records
    if isinstance(whole, dict):
        document = Fields(file.name, whole)
        if document.has("eunoe_export"):
            return own.read(source, whole)
        if document.has("sessions") or document.has("exported_at") or _lists_objects(document, "observations"):
            return engram.read_export(source, document)
        if document.has("chunks") and (file.parent / "chunks").is_dir():
            return engram.read_chunks(source, file.parent)
        if projects := basic_memory.projects_in(document):
            return basic_memory.read(source, projects)
        if document.has("entities"):  # as the server's `read_graph` answers
            whole = document.items("entities") + document.items("relations")
    if isinstance(whole, list):
        records = ((f"{file.name}, item {number}", record) for number, record in enumerate(whole, 1))
    elif isinstance(whole, dict):
        records = [(f"{file.name}, line 1", whole)]
    else:
        records = jsonl.lines(file.name, text)
    first = list(islice(records := iter(records), 5))
    objects = [Fields(where, record) for where, record in first if isinstance(record, dict)]
    if first and first[0][1] is None and not any(map(graph.is_graph, objects)):
        _refuse_broken_document(file, text, objects)
    if not any(map(graph.is_graph, objects)):
        return jsonl.read(source, chain(first, records))
    if any(map(memento.is_entry, objects)) and not isinstance(whole, list):
        return memento.read(source, [file])
    source.format = "MCP memory server"
    return graph.read(source, chain(first, records))


def _lists_objects(document: Fields, name: str) -> bool:
    """An entity has observations too, but they are texts."""
    return not graph.is_graph(document) and any(isinstance(item, dict) for item in document.items(name))


def _refuse_broken_document(file: Path, text: str, objects: list[Fields]) -> None:
    """Where the first line is no JSON by itself. In JSON Lines that is one bad row, which its reader names."""
    if objects and text.lstrip().partition("\n")[0].rstrip()[-1] not in "{[,":
        return
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        fault = f"line {error.lineno}: It is not JSON ({error.msg.lower().removesuffix(' at')})."
        raise Invalid(f"{file.name}, {fault} Mend it, or export it again; {_KNOWN}") from error
    except (RecursionError, ValueError) as error:
        raise Invalid(f"{file.name} is nested too deeply, or has too long a number, to be a store. {_KNOWN}") from error
