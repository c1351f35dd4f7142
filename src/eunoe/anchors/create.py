"""Making and storing memories' anchors: a new one's from the working tree, an older one's from git's history."""

import time
from collections.abc import Callable, Iterator

from eunoe.anchors import mentions, storage
from eunoe.anchors.storage import Anchor, Origin
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.system import clock


def anchor_memories(
    here: Workspace,
    memories: list[Memory],
    deadline: float,
    *,
    as_of_now: bool = False,
    report: Callable[[int], None] = lambda _: None,
) -> None:
    """Find and store the code that each memory cites. At the deadline, store what is done and raise `TimeoutError`."""
    mentioned = {each: _mentions(each) for each in memories}
    ready = {memory: list[Anchor]() for memory, found in mentioned.items() if not found}
    try:
        if citing := {memory: found for memory, found in mentioned.items() if found}:
            stored_at = time.monotonic()
            for done, (memory, made) in enumerate(_resolve(here, citing, deadline, as_of_now), len(ready)):
                ready[memory] = made
                report(done)
                if time.monotonic() > stored_at + 2:
                    _store(here, ready)
                    stored_at = time.monotonic()
    finally:
        _store(here, ready)


def _resolve(
    here: Workspace, citing: dict[Memory, list[mentions.Mention]], deadline: float, as_of_now: bool
) -> Iterator[tuple[Memory, list[Anchor]]]:
    from eunoe.anchors import git_history, resolver  # these load the parsers
    from eunoe.anchors.resolve_context import ResolveContext
    from eunoe.anchors.working_tree import WorkingTree

    tree = WorkingTree(here.place, deadline, is_in_hook=bool(here.deadline))
    words = {word for found in citing.values() for word in resolver.words_to_find(found)}
    tree.expect(words)
    history = git_history.FileHistory(tree, min(map(_written_at, citing)), words)
    for memory in sorted(citing, key=_written_at):  # neighbours in time cite the same versions of the same files
        tree.check_deadline()
        text, found = _text(memory), citing[memory]
        view = tree if as_of_now else git_history.TimeView(history, _written_at(memory), found, text)
        context = ResolveContext(text, view, tree, memory.subfolder or "")
        yield memory, list(resolver.resolve(context, found)) if tree.paths else []


def _store(here: Workspace, ready: dict[Memory, list[Anchor]]) -> None:
    db, branch = here.db, here.place.branch

    def store(memory: Memory) -> None:
        sql = """UPDATE memories SET anchored = 1
                 WHERE id = ? AND NOT anchored AND digest = ? AND reviewed_at IS ? RETURNING 1"""
        if db.value(sql, memory.id, memory.digest, memory.reviewed_at):  # it may have been changed meanwhile
            origin = Origin(min(_written_at(memory), clock.now()), branch, here.place.root)
            storage.replace(db, memory.id, ready[memory], origin)

    if len(ready) > 1:
        db.for_each(ready, store)
    elif ready:
        with db.write(durable=False):
            store(*ready)
    ready.clear()


def _mentions(memory: Memory) -> list[mentions.Mention]:
    found = mentions.find(_text(memory)) if memory.state != "unanchored" else []
    if memory.reviewed_at and memory.reviewed_at >= memory.updated_at:  # it was confirmed whatever values it gives
        return [each._replace(value="") if each.kind == "name" else each for each in found]
    return found


def _text(memory: Memory) -> str:
    return f"{memory.title}\n{memory.content}"


def _written_at(memory: Memory) -> float:
    return max(memory.updated_at, memory.reviewed_at or 0)
