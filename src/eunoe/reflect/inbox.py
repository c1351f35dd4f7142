"""What waits for the user: compacted conversations, and edits to approve."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eunoe.actions import ingest, learn
from eunoe.errors import Invalid, NotFound
from eunoe.hosts.said import USER
from eunoe.memories import kinds
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress
from eunoe.reflect import applying, conversations, edits, ledger, running, turns, wording
from eunoe.reflect.conversations import Conversation
from eunoe.reflect.edits import New
from eunoe.reflect.evidence import Ruling
from eunoe.reflect.ledger import Proposal, Run
from eunoe.reflect.turns import Batch, Turn
from eunoe.text import triggers
from eunoe.text.triggers import Capture

_PAGE = 200_000  # characters that are shown, or searched for triggers, at a time


class Inbox(NamedTuple):
    edits: list[Proposal]
    conversations: list[Conversation]


def listing(here: Workspace, *, everywhere: bool = False) -> Inbox:
    return Inbox(ledger.waiting(here, everywhere=everywhere), conversations.waiting(here, everywhere=everywhere))


def edit_called(here: Workspace, item: str) -> Proposal | None:
    return next(iter(ledger.proposals(here.db, "CAST(id AS TEXT) = ?", item)), None)


def unread(here: Workspace, session: str) -> tuple[Conversation, Batch]:
    [conversation] = _named(here, [session])
    return conversation, turns.unread(conversation.workspace(here.db), conversation, _PAGE)


def approve(here: Workspace, ids: Sequence[int]) -> list[Proposal]:
    """Without `ids`, all of this project's. One whose memory has changed since is refused."""
    db, done = here.db, []
    for id, _, session, *_ in _chosen(here, ids):
        if conversation := conversations.find(db, session):
            with applying.transaction(there := conversation.workspace(db)):
                for proposal in ledger.proposals(db, "id = ? AND state = 'waiting'", id):
                    applying.make(there, id, edits.restored(proposal.edit or {}))
            applying.follow_up(there, ledger.proposals(db, "id = ?", id))
            done += ledger.proposals(db, "id = ?", id)
    return done


def reject(here: Workspace, ids: Sequence[int]) -> list[int]:
    with here.db.write():
        for id in (found := [each.id for each in _chosen(here, ids)]):
            here.db.update("proposals", id, state="rejected", why="")
    return found


def drop(here: Workspace, sessions: Sequence[str]) -> list[str]:
    for conversation in (chosen := _named(here, sessions)):
        conversations.drop(here.db, conversation)
    return [each.session for each in chosen]


def process(here: Workspace, sessions: Sequence[str], progress: Progress) -> tuple[int, list[Run]]:
    """Returns how many conversations were read, and a run for each part in which something was marked."""
    runs = []
    with running.alone(here.db, progress):
        chosen = [each for each in _named(here, sessions) if each.is_readable(here)]
        for done, conversation in enumerate(chosen):
            progress("Reading", done, len(chosen))
            for there, now, batch in _batches(here, conversation):
                rulings = [each for turn in batch.turns for each in _marked(turn, here.settings.triggers)]
                run = ledger.begin(here.db, now.session, "", len(batch.turns)) if rulings else None
                running.commit(there, now, batch, run, rulings)
                runs += [ledger.get(here.db, run)] if run else []
    return len(chosen), runs


def _marked(turn: Turn, own: str) -> Iterator[Ruling]:
    """As in a hook, only a trigger near the start of a prompt makes a rule. An agent's "Note:" is about its task."""
    order = triggers.in_prompt(turn.whole, own) if turn.speaker == USER else None
    if turn.speaker == USER:
        captures = [*filter(None, [order]), *triggers.in_document(wording.own_words(turn.whole), own)]
    else:
        captures = [each for each in triggers.in_document(turn.whole) if each.type == "decision"]
        captures += [Capture(each, None) for each in learn.key_learnings(turn.whole)]
    for capture in {each.text: each for each in reversed(captures)}.values():
        draft = ingest.draft(capture)
        type = kinds.DEFAULT_TYPE if draft.type in kinds.RULES and capture != order else draft.type
        yield Ruling(New(draft.content, draft.title, draft.content, type), "applied", speaker=turn.speaker)


def _batches(here: Workspace, first: Conversation) -> Iterator[tuple[Workspace, Conversation, Batch]]:
    """The caller commits each before it asks for the next."""
    while now := conversations.find(here.db, first.session):
        batch = turns.unread(there := now.workspace(here.db), now, _PAGE)
        yield there, now, batch
        if batch.is_last:
            return


def _chosen(here: Workspace, ids: Sequence[int]) -> list[Proposal]:
    found = {each.id: each for each in ledger.waiting(here, everywhere=bool(ids))}
    for id in (id for id in ids if id not in found):
        raise NotFound(f"No edit {id} waits. `eunoe inbox` lists those that do.")
    return [found[id] for id in dict.fromkeys(ids or found)]


def _named(here: Workspace, names: Sequence[str]) -> list[Conversation]:
    """By their sessions' ids, or the start of those. Without names, all of this project's."""
    waiting, found = conversations.waiting(here, everywhere=bool(names)), []
    for name in names:
        alike = [each for each in waiting if each.session == name]
        if not (alike := alike or [each for each in waiting if name and each.session.startswith(name)]):
            raise NotFound(f"Nothing called {name[:60]!r} waits. `eunoe inbox` lists what does.")
        if len(alike) > 1:
            raise Invalid(f"{len(alike)} sessions start with {name[:60]!r}. Give more of the id.")
        found += alike
    return list(dict.fromkeys(found)) if names else waiting
