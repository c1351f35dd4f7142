"""Running an export: choosing its format, validating its destination, and writing it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from eunoe.errors import Invalid, Unavailable
from eunoe.files import file_export
from eunoe.memories import filters
from eunoe.memories.filters import EVERYTHING_HERE, Only
from eunoe.memories.workspace import Workspace
from eunoe.store import tombstones
from eunoe.system import disk
from eunoe.system.progress import Progress
from eunoe.transfer.exporters import json_formats, markdown, obsidian
from eunoe.transfer.exporters.selection import Selection

FORMATS = ("json", "obsidian", "markdown", "graph")
_BY_SUFFIX = {".json": "json", ".md": "markdown", ".markdown": "markdown", ".jsonl": "graph", "": "obsidian"}


class ExportResult(NamedTuple):
    """A summary of what an export wrote."""

    format: str
    path: str | None
    memories: int  # live ones
    in_other_projects: int  # live ones that were not asked for
    notes: obsidian.VaultChanges | None = None


def export(
    here: Workspace,
    to: Path | TextIO,
    progress: Progress,
    *,
    format: str | None = None,
    only: Only = EVERYTHING_HERE,
    replace: bool = False,
) -> ExportResult:
    """Export memories to a path or a stream. The suffix is the default `format`; an existing file needs `replace`."""
    db, filter = here.db, filters.build(here, only)
    path = Path(os.path.abspath(os.path.expanduser(to))) if isinstance(to, Path) else None
    format = format or (_format_of(path) if path else "json")
    _validate_destination(here, path, format, replace)
    with db.snapshot():
        selection = Selection(db, filter)
        conditions = filter.sql(), filter._replace(reach=None).sql()
        live, total = (db.value(f"SELECT count(*) FROM memories m WHERE {sql}", *values) for sql, values in conditions)
        others = total - live
        if path and format == "obsidian":
            with _reporting_write_errors(path):
                disk.make_folder(str(path))
                written = obsidian.update(db, selection, path, progress)
            return ExportResult(format, str(path), written.memories, others, written)
        if format == "json":
            files = file_export.export_files(here) if only == Only(all_projects=True) else []
            pieces = json_formats.lossless(selection, tombstones.read(here.home) if only.all_projects else (), files)
        else:
            notes = [note for note in selection.notes(selection.ids) if not note.superseded_by]
            pieces, live = (markdown.render if format == "markdown" else json_formats.graph)(notes), len(notes)
        pieces = _with_progress(pieces, len(selection.ids), progress)
        if isinstance(to, Path):
            with _reporting_write_errors(to):
                disk.write(str(path), pieces, durable=True)
        else:
            to.writelines(pieces)
    return ExportResult(format, str(path) if path else None, live, others)


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        step = "Choose a place that you can write to, on a disk with room."
        raise Unavailable(f"Cannot write {path}: {error.strerror}. {step}") from error


def _format_of(path: Path) -> str:
    if format := "obsidian" if path.is_dir() else _BY_SUFFIX.get(path.suffix.lower()):
        return format
    raise Invalid(f"The ending {path.suffix} names no format. Use .json, .md or .jsonl, or give --format.")


def _validate_destination(here: Workspace, path: Path | None, format: str, replace: bool) -> None:
    if format not in FORMATS:
        raise Invalid(f"There is no format {format[:40]!r}. The formats are: {', '.join(FORMATS)}.")
    if path and path.resolve().is_relative_to(os.path.realpath(here.home)):
        raise Invalid(f"{here.home} is Eunoe's own folder. Export to another place.")
    if format == "obsidian":
        if not path or (path.exists() and not path.is_dir()):
            raise Invalid("An Obsidian export is a folder of notes. Name your vault, or a new folder.")
    elif path and path.exists():
        if not path.is_file():
            raise Invalid(f"A {format} export is one file, and {path} is not one. Name a file, or - to print it.")
        # The file may be an MCP memory server's live store, or the only copy of a project.
        if not replace and path.stat().st_size:
            raise Invalid(f"{path} exists. Add --force to replace it, or name another file.")


def _with_progress(pieces: Iterable[str], total: int, progress: Progress) -> Iterator[str]:
    for done, piece in enumerate(pieces, 1):
        if not done % 500:
            progress("Writing", min(done, total), total)
        yield piece
