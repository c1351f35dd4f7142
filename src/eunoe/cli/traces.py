"""What an erasure leaves in the memory files. They are the user's own text, so they are named, and not changed."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from eunoe.actions.quotes import Quotes
from eunoe.cli import output
from eunoe.cli.files import purge_command
from eunoe.errors import EunoeError, Invalid
from eunoe.files import paths
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace

_NAMED = 10


class Told(NamedTuple):
    data: dict[str, Any]
    lines: list[str]


def watch(here: Workspace, uids: Sequence[str]) -> Callable[[], Told]:
    """Call it before these memories are erased, and what it returns afterwards."""
    if not os.path.isdir(paths.folder(here.home)):
        return lambda: Told({}, [])
    from eunoe.files import erasing

    quotes = Quotes(here.db, uids)

    def tell() -> Told:
        try:
            now, earlier = erasing.traces(here.home, quotes.are_in)
        except EunoeError as error:
            return Told({}, [output.warn(f"The memory files could not be searched for the same text. {error}")])
        steps = [(path, "has the same text. Take it out, then run") for path in now]
        steps += [(path, "has the same text in its history. Run") for path in earlier]
        lines = [
            f"The memory file {paths.label(path)} {step} `{purge_command(path)}`." for path, step in steps[:_NAMED]
        ]
        lines += [f"So do {len(steps) - _NAMED:,} more."] * (len(steps) > _NAMED)
        return Told({"in_files": now, "in_file_history": earlier}, list(map(output.warn, lines)))

    return tell


def folders_of(here: Workspace, project_uids: Sequence[str]) -> list[str]:
    """Under these projects' names, present and past."""
    found = set()
    for path in paths.walk(here.home, lambda area: area.kind == paths.PROJECTS) if project_uids else ():
        with suppress(Invalid):
            if (project := projects.named(here.db, paths.area(path).name)) and project.uid in project_uids:
                found.add("/".join([*path.split("/")[:2], ""]))
    return sorted(found)


def delete_folder(here: Workspace, folder: str) -> str:
    """Of a project that is gone: the next one of its name would be told them."""
    from eunoe.files import editing

    try:
        editing.remove(here, folder, "Delete the project")
    except EunoeError as error:
        return output.warn(f"Its memory files stay. Delete {paths.on_disk(here.home, folder)} by hand. {error}")
    return output.warn(f"Its memory files are deleted, but stay in their history until `{purge_command(folder)}`.")
