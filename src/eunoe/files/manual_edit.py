"""Opening a memory file in the user's editor, and committing what they changed."""

import os
from collections.abc import Callable
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.files import file_paths, inventory, repository
from eunoe.files.changeset import Changeset
from eunoe.files.visibility import VisibleFiles
from eunoe.memories import file_origins
from eunoe.system import home
from eunoe.text import intake

_BLANK = "---\ndescription: \n---\n"


class Edited(NamedTuple):
    """The result of an edit in the user's editor."""

    path: str
    commit: str | None  # None if nothing changed
    problems: list[str]


def edit(visible: VisibleFiles, typed: str, editor: Callable[[str], None], reason: str = "") -> Edited:
    """Call `editor` on a new or existing file, and commit the result. No lock is held while it runs."""
    if visible.here.origin != "user":
        raise Invalid("This opens the user's editor. An agent edits memory files with the tool mem_file.")
    reason = intake.accept(reason, "reason", intake.MAX_REASON, required=False)
    path = visible.find(typed) or visible.admit(typed)
    before = repository.commit_pending(visible.home) or repository.ensure(visible.home)
    place, is_new = file_paths.on_disk(visible.home, path), path not in visible.paths
    if is_new:
        Changeset(visible).put(path, b"", None)  # for its checks of the name
        home.write(place, _BLANK)
    try:
        editor(place)
    finally:
        if is_new and home.read(place) == _BLANK:
            os.remove(place)
    after = repository.commit_pending(visible.home, reason)
    if after != before:
        file_origins.record(visible.here, [path])
    files = inventory.build(VisibleFiles(visible.here, everywhere=True)).files
    problems = next((each.problems for each in files if each.path == path), [])
    return Edited(path, after if after != before else None, problems)
