"""Finding the memory stores that other tools and agents keep on this machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.hosts.catalog import HOSTS
from eunoe.memories import places
from eunoe.memories.workspace import Workspace
from eunoe.system.progress import Progress
from eunoe.transfer.importers import basic_memory, host_memory, memento, pipeline
from eunoe.transfer.importers.fields import read_object

_SERVER = "node_modules/@modelcontextprotocol/server-memory/dist"


class FoundStore(NamedTuple):
    """Another tool's store, and how much importing it would add."""

    name: str
    path: str
    new: int  # memories that an import would add or change
    imported: int  # memories that were imported before
    problem: str | None = None


def candidates(graphs: Iterable[str] = ()) -> list[tuple[str, Path]]:
    """Return each other tool's store on this machine as (tool, path). `graphs` adds MCP memory server files to try."""
    return list({path.resolve(): (name, path) for name, path in _usual_places(graphs) if _has_content(path)}.values())


def count_memories(here: Workspace, stores: list[tuple[str, Path]], progress: Progress) -> list[FoundStore]:
    """Dry-run an import of each store, and return those that hold memories or cannot be read."""
    found = []
    for name, path in stores:
        try:
            trial = pipeline.run_import(here, path, progress, apply=False)
        except (Invalid, OSError) as error:
            found.append(FoundStore(name, str(path), 0, 0, str(error)))
            continue
        if (new := trial.added + trial.updated) or trial.already_there:
            found.append(FoundStore(name, str(path), new, trial.already_there))
    return found


def _has_content(path: Path) -> bool:
    return os.path.isdir(path) or (os.path.isfile(path) and os.path.getsize(path) > 0)


def _usual_places(graphs: Iterable[str]) -> Iterator[tuple[str, Path]]:
    yield "Engram", _env_path("ENGRAM_DATA_DIR", "~/.engram") / "engram.db"
    repository = Path(places.locate(".").root, ".engram")
    if (repository / "chunks").is_dir():
        yield "Engram", repository
    yield "Leteo", _env_path("LETEO_DATABASE", _env_path("LETEO_DATA_DIR", "~/.leteo") / "leteo.db")
    moved = read_object(_env_path("CLAUDE_MEM_DATA_DIR", "~/.claude-mem") / "settings.json").raw("CLAUDE_MEM_DATA_DIR")
    usual = moved if moved and isinstance(moved, str) else "~/.claude-mem"
    yield "claude-mem", _env_path("CLAUDE_MEM_DATA_DIR", usual) / "claude-mem.db"
    folder = _env_path("AGENT_MEMORY_DIR", "~/.agent-memory")
    if memento.owns_folder(folder):
        yield "Memento", folder
    for path in map(os.path.expanduser, (os.environ.get("MEMORY_FILE_PATH", ""), *graphs, *_default_graphs())):
        if os.path.isabs(path):  # the server resolves a relative path against its own folder
            yield "MCP memory server", Path(path)
    settings = basic_memory.settings_file()
    yield "basic-memory", settings if basic_memory.projects_in(read_object(settings)) else basic_memory.default_folder()
    for host, root in dict.fromkeys((layout.host, host_memory.root_of(layout)) for layout in host_memory.LAYOUTS):
        if host_memory.stores_in(root):
            yield HOSTS[host].title, root


def _default_graphs() -> Iterator[str]:
    """Yield the graphs that the MCP memory server keeps by default, inside each npx copy of its package."""
    for cache in _env_path("npm_config_cache", "~/.npm"), _env_path("LOCALAPPDATA", "~/AppData/Local") / "npm-cache":
        yield from map(str, sorted(cache.glob(f"_npx/*/{_SERVER}/memory.json*")))


def _env_path(variable: str, usual: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual)))
