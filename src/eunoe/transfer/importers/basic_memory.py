"""Importing from basic-memory: Markdown notes, in folders that its settings assign to projects."""

import os
from pathlib import Path

from eunoe.transfer.importers import markdown_notes
from eunoe.transfer.importers.fields import Fields, read_object
from eunoe.transfer.importers.source import Source, SourceProject, SourceRow

_CATCH_ALL = "main"


def settings_file() -> Path:
    return Path(os.environ.get("BASIC_MEMORY_CONFIG_DIR") or "~/.basic-memory", "config.json").expanduser()


def default_folder() -> Path:
    return Path(os.environ.get("BASIC_MEMORY_HOME") or "~/basic-memory").expanduser()


def projects_in(settings: Fields) -> dict[str, Path]:
    """Return the folder of each project that basic-memory's settings list, by the project's name."""
    listed = settings.mapping("projects")
    paths = {name: entry.get("path") if isinstance(entry, dict) else entry for name, entry in listed.items()}
    return {name: Path(os.path.expanduser(path)) for name, path in paths.items() if path and isinstance(path, str)}


def project_at(folder: Path) -> dict[str, Path]:
    """Return `{name: folder}` if the folder is one of basic-memory's projects, and otherwise nothing."""
    known = projects_in(read_object(settings_file())) or {_CATCH_ALL: default_folder()}
    return {name: folder for name, path in known.items() if path.resolve() == folder.resolve()}


def read(source: Source, projects: dict[str, Path]) -> None:
    source.format = "basic-memory"
    for name, folder in projects.items():
        project = None if name == _CATCH_ALL else SourceProject(name, str(folder))
        markdown_notes.read_folder(source, folder, SourceRow("", "", "", project=project, everywhere=not project))
