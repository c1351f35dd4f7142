"""Saving a form that a person has had open for a while, without undoing what was changed meanwhile."""

import time
from collections.abc import Mapping
from copy import copy

from eunoe import anchors
from eunoe.actions import save
from eunoe.actions.save import Saved
from eunoe.memories import kinds, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.store.database import digest

Fields = dict[str, str]
BLANK = {"title": "", "content": "", "type": kinds.DEFAULT_TYPE, "scope": "project", "topic_key": ""}


def fields(memory: Memory | None) -> Fields:
    return {name: getattr(memory, name) or "" for name in BLANK} if memory else BLANK


def digests(texts: Mapping[str, str]) -> Fields:
    """What a form keeps of the fields that it opened with. Line ends do not count, since a browser changes them."""
    return {name: digest(text.replace("\r\n", "\n").replace("\r", "\n")) for name, text in texts.items()}


def amend(here: Workspace, id: int, changes: Fields, seen: Fields) -> Saved | Memory:
    """`seen` are the form's `digests`. If someone else has given one of the same fields another text since, nothing is
    saved, and the memory is returned as it now is."""
    # `save.edit` ends by pairing and anchoring. Under our lock it must wait for no model and parse no file.
    hurried = copy(here)
    hurried.settings, hurried.hurry_until = here.settings._replace(semantic_search=False), time.monotonic()
    with here.db.write():
        theirs = digests(fields(now := read.get(here, id)))
        if any(theirs[name] not in (seen.get(name), ours) for name, ours in digests(changes).items()):
            return now
        saved = save.edit(hurried, id, **changes)  # type: ignore[arg-type]
    client.wake(here.home, here.settings)  # the worker pairs it by meaning
    return saved._replace(memory=anchors.checked(here, [saved.memory], as_of_now=saved.status == "revised")[0])
