"""The stores that other tools and agents have on this machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.hosts.catalog import HOSTS
from eunoe.importers import basic_memory, loading, memento, native
from eunoe.importers.fields import read_object
from eunoe.memories import places
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress

_SERVER = "node_modules/@modelcontextprotocol/server-memory/dist"


class Found(NamedTuple):
    name: str
    path: str
    new: int  # memories that an import would add or change
    imported: int  # before
    problem: str | None = None


def candidates(graphs: Iterable[str] = ()) -> list[tuple[str, Path]]:
    """Each tool's name and store. `graphs` are the files that hosts give to the MCP memory server."""
    present = (each for each in _usual_places(graphs) if os.path.isdir(each[1]) or _has_content(each[1]))
    return list({path.resolve(): (name, path) for name, path in present}.values())


def examine(here: Workspace, stores: list[tuple[str, Path]], progress: Progress) -> list[Found]:
    """Those that hold memories. Each is read, and nothing is stored."""
    found = []
    for name, path in stores:
        try:
            trial = loading.load(here, path, progress, apply=False)
        except (Invalid, OSError) as error:
            found.append(Found(name, str(path), 0, 0, str(error)))
            continue
        if (new := trial.added + trial.updated) or trial.already_there:
            found.append(Found(name, str(path), new, trial.already_there))
    return found


def _has_content(file: Path) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0


def _usual_places(graphs: Iterable[str]) -> Iterator[tuple[str, Path]]:
    yield "Engram", _set("ENGRAM_DATA_DIR", "~/.engram") / "engram.db"
    if (repository := Path(places.locate(".").root, ".engram")).joinpath("chunks").is_dir():
        yield "Engram", repository
    yield "Leteo", _set("LETEO_DATABASE", _set("LETEO_DATA_DIR", "~/.leteo") / "leteo.db")
    moved = read_object(_set("CLAUDE_MEM_DATA_DIR", "~/.claude-mem") / "settings.json").raw("CLAUDE_MEM_DATA_DIR")
    usual = moved if moved and isinstance(moved, str) else "~/.claude-mem"
    yield "claude-mem", _set("CLAUDE_MEM_DATA_DIR", usual) / "claude-mem.db"
    if memento.is_its_folder(folder := _set("AGENT_MEMORY_DIR", "~/.agent-memory")):
        yield "Memento", folder
    for path in (os.environ.get("MEMORY_FILE_PATH", ""), *graphs, *map(str, _beside_the_server())):
        if os.path.isabs(path := os.path.expanduser(path)):  # the server reads any other from its own folder
            yield "MCP memory server", Path(path)
    settings = basic_memory.settings_file()
    yield "basic-memory", settings if basic_memory.projects_in(read_object(settings)) else basic_memory.default_folder()
    for host, root in dict.fromkeys((layout.host, native.root_of(layout)) for layout in native.LAYOUTS):
        if native.stores_in(root):
            yield HOSTS[host].title, root


def _beside_the_server() -> Iterator[Path]:
    """Without a setting, it keeps its graph inside whichever copy of its package was run."""
    caches = _set("npm_config_cache", "~/.npm"), _set("LOCALAPPDATA", "~/AppData/Local") / "npm-cache"
    for cache in caches:
        yield from sorted(cache.glob(f"_npx/*/{_SERVER}/memory.json*"))


def _set(variable: str, usual: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual)))
