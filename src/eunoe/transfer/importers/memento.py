"""Importing from Memento, which writes each entry to a Markdown file and to a graph. Either can lack some."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from eunoe.transfer.importers import jsonl, markdown_sections, mcp_graph
from eunoe.transfer.importers.fields import Fields, read_json_text
from eunoe.transfer.importers.file_reading import read_text
from eunoe.transfer.importers.source import Source, SourceRow

_Entry = tuple[str, str, str]  # its place, its category and its text

_GRAPH = "graph/memory-graph.jsonl"

# Memento's category, that category's section, and our type.
_KINDS = (
    ("learning", "key learnings", "discovery"),
    ("decision", "validated approaches", "decision"),
    ("preference", "user preferences", "preference"),
    ("gotcha", "gotchas & traps", "discovery"),
    ("rule", "hard rules", "policy"),
    ("convention", "conventions", "pattern"),
    ("architecture", "architecture decisions", "architecture"),
    ("workflow", "workflows", "pattern"),
    ("project-fact", "project conventions", "discovery"),
)
_TYPES = {word: type for *words, type in _KINDS for word in words}
_FILES = {"memories.md": "", "rules.md": "rule", "preferences.md": "preference"}
_DATED = re.compile(r"\[(\d[^\]\n]{4,30}\d{2}Z?)\](?!\()\s*")


def is_entry(fields: Fields) -> bool:
    """Return whether a graph's record is Memento's. Those of the MCP memory server also have a `type`."""
    return fields.has("entityType") and not fields.has("type")


def owns_markdown(path: Path, text: str) -> bool:
    """Return whether a Markdown file is Memento's, judging by its name and headings."""
    headings = (line.strip("# ").lower() for line in text.split("\n") if line.startswith("##"))
    return path.name == "memories.md" and any(heading in _TYPES for heading in headings)


def owns_folder(folder: Path) -> bool:
    return (folder / _GRAPH).is_file() or (folder / "global/memories.md").is_file()


def read_folder(source: Source, folder: Path) -> None:
    entries = list[_Entry]()
    for file in filter(Path.is_file, (*(folder / "global" / name for name in _FILES), folder / _GRAPH)):
        with source.reading(file.name):
            if file.suffix == ".md":
                entries += markdown_entries(file)
            else:
                entries += graph_entries(source, jsonl.lines(file.name, read_json_text(file)))
    add_entries(source, entries)


def add_entries(source: Source, entries: Iterable[_Entry]) -> None:
    """Add Memento's entries to the source, oldest first and each text once."""
    source.format = "Memento"
    rows: dict[str, SourceRow] = {}
    for where, category, text in entries:
        date = _DATED.match(text)
        created_at = source.time(Fields(where, {"date": date and date[1]}), "date")
        content = text[date.end() :] if date and created_at else text
        row = SourceRow(where, "", content, type=_TYPES.get(category, category), created_at=created_at, everywhere=True)
        rows.setdefault(" ".join(content.split()), row)
    for row in sorted(rows.values(), key=lambda row: row.created_at or 0):
        source.add(row)


def markdown_entries(file: Path) -> Iterator[_Entry]:
    for line, headings, text in markdown_sections.entries(read_text(file)):
        known = [name for name in map(str.lower, headings) if name in _TYPES]
        if not text.startswith(">"):  # its templates explain each section in a quotation
            yield f"{file.name}, line {line}", known[-1] if known else _FILES.get(file.name, ""), text


def graph_entries(source: Source, records: jsonl.Records) -> Iterator[_Entry]:
    """Yield Memento's entries in a graph, and add its other records to the source as the MCP memory server's."""
    others = []
    for where, record in records:
        with source.reading(where):
            fields = Fields(where, record)
            if not is_entry(fields):
                others.append((where, record))
                continue
            for text in fields.texts("observations"):
                if not text.lower().startswith("source:"):
                    yield where, fields.text("entityType").lower(), text
    mcp_graph.read(source, others)
