"""The inbox: edits that wait for the user's approval, and conversations that wait for reflection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eunoe.api import ingest, key_learnings
from eunoe.errors import Invalid, NotFound
from eunoe.hosts.said import USER
from eunoe.memories import kinds
from eunoe.memories.workspace import Workspace
from eunoe.reflect import apply, conversations, edits, grounding, run_log, runner, unread_turns
from eunoe.reflect.approval_rules import Decision
from eunoe.reflect.conversations import Conversation
from eunoe.reflect.edits import New
from eunoe.reflect.run_log import Proposal, Run
from eunoe.reflect.unread_turns import Batch, UnreadTurn
from eunoe.system.progress import Progress
from eunoe.text import triggers
from eunoe.text.triggers import Capture

_PAGE = 200_000  # characters that are shown, or searched for triggers, at a time


class Inbox(NamedTuple):
    """The edits and the conversations that wait for the user."""

    edits: list[Proposal]
    conversations: list[Conversation]


def listing(here: Workspace, *, everywhere: bool = False) -> Inbox:
    return Inbox(run_log.waiting(here, everywhere=everywhere), conversations.waiting(here, everywhere=everywhere))


def find_edit(here: Workspace, item: str) -> Proposal | None:
    return next(iter(run_log.proposals(here.db, "CAST(id AS TEXT) = ?", item)), None)


def unread(here: Workspace, session: str) -> tuple[Conversation, Batch]:
    """Return a waiting conversation and the first batch of its unread turns."""
    [conversation] = _find_conversations(here, [session])
    return conversation, unread_turns.unread(conversation.workspace(here.db), conversation, _PAGE)


def approve(here: Workspace, ids: Sequence[int]) -> list[Proposal]:
    """Apply these waiting edits, or else all of this project's, and return each as applied or refused."""
    db, done = here.db, []
    for id, _, session, *_ in _find_proposals(here, ids):
        if conversation := conversations.find(db, session):
            workspace = conversation.workspace(db)
            with apply.transaction(workspace):
                for proposal in run_log.proposals(db, "id = ? AND state = 'waiting'", id):
                    apply.apply_proposal(workspace, id, edits.from_fields(proposal.edit or {}))
            apply.follow_up(workspace, run_log.proposals(db, "id = ?", id))
            done += run_log.proposals(db, "id = ?", id)
    return done


def reject(here: Workspace, ids: Sequence[int]) -> list[int]:
    with here.db.write():
        found = [each.id for each in _find_proposals(here, ids)]
        for id in found:
            here.db.update("proposals", id, state="rejected", why="")
    return found


def drop(here: Workspace, sessions: Sequence[str]) -> list[str]:
    chosen = _find_conversations(here, sessions)
    for conversation in chosen:
        conversations.drop(here.db, conversation)
    return [each.session for each in chosen]


def process(here: Workspace, sessions: Sequence[str], progress: Progress) -> tuple[int, list[Run]]:
    """Save what trigger phrases mark in waiting conversations, and mark them read. Return their count and the runs."""
    runs = []
    with runner.exclusive(here.db, progress):
        chosen = [each for each in _find_conversations(here, sessions) if each.is_readable(here)]
        for done, conversation in enumerate(chosen):
            progress("Reading", done, len(chosen))
            while now := conversations.find(here.db, conversation.session):
                workspace = now.workspace(here.db)
                batch = unread_turns.unread(workspace, now, _PAGE)
                decisions = [each for turn in batch.turns for each in _triggered_edits(turn, here.settings.triggers)]
                run = run_log.begin(here.db, now.session, "", len(batch.turns)) if decisions else None
                runner.commit(workspace, batch, run, decisions)
                if run:
                    runs.append(run_log.get(here.db, run))
                if batch.is_last:
                    break
    return len(chosen), runs


def _triggered_edits(turn: UnreadTurn, custom: str) -> Iterator[Decision]:
    """Yield a proposed memory for each trigger phrase or key learning in a turn. `custom` has the user's triggers."""
    command = triggers.find_in_prompt(turn.whole, custom) if turn.speaker == USER else None
    if turn.speaker == USER:
        captures = [*filter(None, [command]), *triggers.find_in_document(grounding.own_words(turn.whole), custom)]
    else:
        captures = [each for each in triggers.find_in_document(turn.whole) if each.type == "decision"]
        captures += [Capture(each, None) for each in key_learnings.extract(turn.whole)]
    for capture in {each.text: each for each in reversed(captures)}.values():
        draft = ingest.draft_from(capture)
        type = kinds.DEFAULT_TYPE if draft.type in kinds.RULE_TYPES and capture != command else draft.type
        yield Decision(New(draft.content, draft.title, draft.content, type), "applied", speaker=turn.speaker)


def _find_proposals(here: Workspace, ids: Sequence[int]) -> list[Proposal]:
    found = {each.id: each for each in run_log.waiting(here, everywhere=bool(ids))}
    if missing := [id for id in ids if id not in found]:
        raise NotFound(f"No edit {missing[0]} waits. `eunoe inbox` lists those that do.")
    return [found[id] for id in dict.fromkeys(ids or found)]


def _find_conversations(here: Workspace, names: Sequence[str]) -> list[Conversation]:
    """Return waiting conversations by session id or its prefix, or without names all of this project's."""
    waiting, found = conversations.waiting(here, everywhere=bool(names)), []
    for name in names:
        alike = [each for each in waiting if each.session == name]
        alike = alike or [each for each in waiting if name and each.session.startswith(name)]
        if not alike:
            raise NotFound(f"Nothing called {name[:60]!r} waits. `eunoe inbox` lists what does.")
        if len(alike) > 1:
            raise Invalid(f"{len(alike)} sessions start with {name[:60]!r}. Give more of the id.")
        found += alike
    return list(dict.fromkeys(found)) if names else waiting
