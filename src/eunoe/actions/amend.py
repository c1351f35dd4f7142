"""Saving a form that a person has had open for a while, without undoing what was changed meanwhile."""

from collections.abc import Mapping

from eunoe.actions import save
from eunoe.actions.save import Saved
from eunoe.memories import kinds, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.store.database import digest

Fields = dict[str, str]
BLANK = {"title": "", "content": "", "type": kinds.DEFAULT_TYPE, "scope": "project", "topic_key": ""}


class _Overtaken(Exception):
    pass


def fields(memory: Memory | None) -> Fields:
    return {name: getattr(memory, name) or "" for name in BLANK} if memory else BLANK


def digests(texts: Mapping[str, str]) -> Fields:
    """What a form keeps of the fields that it opened with. Line ends do not count, since a browser changes them."""
    return {name: digest(text.replace("\r\n", "\n").replace("\r", "\n")) for name, text in texts.items()}


def amend(here: Workspace, id: int, changes: Fields, seen: Fields) -> Saved | Memory:
    """`seen` are the form's `digests`. If someone else has given one of the same fields another text since, nothing is
    saved, and the memory is returned as it now is."""

    def guard(now: Memory) -> None:
        theirs = digests(fields(now))
        if any(theirs[name] not in (seen.get(name), ours) for name, ours in digests(changes).items()):
            raise _Overtaken

    try:
        return save.edit(here, id, guard=guard, **changes)  # type: ignore[arg-type]
    except _Overtaken:
        return read.get(here, id)
