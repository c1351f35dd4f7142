"""Detecting the format of a file or folder from its content, and calling that format's reader."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from eunoe.errors import Invalid
from eunoe.system.progress import Progress
from eunoe.transfer.importers import (
    basic_memory,
    claude_mem,
    engram_and_leteo,
    eunoe_export,
    host_memory,
    jsonl,
    markdown_notes,
    mcp_graph,
    memento,
    sqlite,
)
from eunoe.transfer.importers.fields import BadJson, Fields, parse, read_json_text
from eunoe.transfer.importers.file_reading import read_text
from eunoe.transfer.importers.source import Source, SourceRow

_SEE_HELP = "`eunoe import --help` lists what can be imported."
_SAMPLE = 5  # records that are looked at, in case the first are torn
_RECORD_KEYS = ("title", "content", "entityType")
_STORES = ("engram.db", "leteo.db", "claude-mem.db", "memory.jsonl", "memory.json")


def read(path: str | os.PathLike[str], progress: Progress) -> Source:
    """Detect the format at a path, and return all that it holds, not yet validated or redacted."""
    path = Path(os.path.abspath(os.path.expanduser(path)))
    source = Source(path, progress)
    if not path.exists():
        raise Invalid(f"There is no {path}. `eunoe import` with no path lists the stores on this machine.")
    if not (path.is_dir() or path.is_file()):
        raise Invalid("An import looks at its source more than once, which a pipe does not allow. Save it to a file.")
    if stores := host_memory.stores_in(path):
        host_memory.read(source, stores)
    elif path.is_dir():
        _read_folder(source, path)
    else:
        _read_file(source, path)
    source.report("Reading", len(source.rows), len(source.rows))
    return source


def _read_folder(source: Source, folder: Path) -> None:
    if file := next(filter(Path.is_file, (folder / name for name in _STORES)), None):
        source.path = file
        return _read_file(source, file)
    for each in (folder, folder / ".engram"):
        if any(each.glob("chunks/*.jsonl.gz")):
            return engram_and_leteo.read_chunks(source, each)
    if memento.owns_folder(folder):
        return memento.read_folder(source, folder)
    if folder.name == ".basic-memory" and (folder / "config.json").is_file():
        return _read_file(source, folder / "config.json")
    if projects := basic_memory.project_at(folder):
        return basic_memory.read(source, projects)
    source.format = "Markdown"
    markdown_notes.read_folder(source, folder, SourceRow("", "", ""))
    if not source.rows and not source.left_out.all():
        raise Invalid(f"{folder} holds no Markdown notes and no store. Name the file to import; {_SEE_HELP}")
    return None


def _read_file(source: Source, file: Path) -> None:
    with file.open("rb") as opened:
        if opened.read(len(sqlite.MAGIC)) == sqlite.MAGIC:
            return _read_database(source, file)
    if file.suffix.lower() not in markdown_notes.SUFFIXES:
        return _read_json(source, file)
    if memento.owns_markdown(file, read_text(file)):
        return memento.add_entries(source, memento.markdown_entries(file))
    source.format = "Markdown"
    with source.reading(file.name):
        return markdown_notes.read_file(source, file, SourceRow(file.name, "", ""))


def _read_database(source: Source, file: Path) -> None:
    with sqlite.open_read_only(file) as tables:
        if "sdk_sessions" in tables.names or {"memories", "overviews"} <= tables.names:
            claude_mem.read(source, tables)
        elif {"observations", "sessions"} <= tables.names:
            engram_and_leteo.read_database(source, tables)
        elif {"memories", "versions", "changes"} <= tables.names:
            raise Invalid(f"{file.name} is a store of Eunoe's. Import what `eunoe export` writes from it instead.")
        else:
            raise Invalid(f"{file.name} is a database, but not one of Engram, Leteo or claude-mem. {_SEE_HELP}")
        source.unread.update(tables.unread())


def _read_json(source: Source, file: Path) -> None:
    if not (text := read_json_text(file)).strip():
        raise Invalid(f"{file.name} is empty. If an export made it, run that again.")
    whole = parse(text)
    document = Fields(file.name, whole) if isinstance(whole, dict) else None
    if document and not any(map(document.has, _RECORD_KEYS)):
        if document.has("eunoe_export"):
            return eunoe_export.read(source, whole)
        if any(map(document.has, ("sessions", "observations", "exported_at"))):
            return engram_and_leteo.read_export(source, document)
        if document.has("chunks") and (file.parent / "chunks").is_dir():
            return engram_and_leteo.read_chunks(source, file.parent)
        if projects := basic_memory.projects_in(document):
            return basic_memory.read(source, projects)
        if document.has("entities"):  # as the server's `read_graph` answers
            whole = document.items("entities") + document.items("relations")
    if isinstance(whole, list):
        return _read_records(source, ((f"{file.name}, item {n}", record) for n, record in enumerate(whole, 1)))
    if not isinstance(whole, BadJson):
        return _read_records(source, iter([(f"{file.name}, line 1", whole)]))
    first, *others = (record for _, record in islice(jsonl.lines(file.name, text), _SAMPLE))
    # It is broken JSON, and not JSON Lines, if its first line opens a bracket or if no record follows.
    opens = re.match(r"\s*+.*[{\[,][ \t]*+$", text, re.MULTILINE)
    if isinstance(first, BadJson) and (opens or not any(isinstance(record, dict) for record in others)):
        raise Invalid(f"{file.name}, line {whole.line}: It is not JSON ({whole.cause}). Mend it; {_SEE_HELP}")
    return _read_records(source, jsonl.lines(file.name, text))


def _read_records(source: Source, records: Iterator[tuple[str, object]]) -> None:
    first = list(islice(records, _SAMPLE))
    objects = [Fields(where, record) for where, record in first if isinstance(record, dict)]
    if any(map(memento.is_entry, objects)):
        memento.add_entries(source, memento.graph_entries(source, chain(first, records)))
    elif any(map(mcp_graph.is_graph, objects)):
        source.format = "MCP memory server"
        mcp_graph.read(source, chain(first, records))
    else:
        jsonl.read(source, chain(first, records))
