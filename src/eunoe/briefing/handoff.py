"""Where the work in this worktree stopped."""

from eunoe import clock
from eunoe.briefing import entries
from eunoe.briefing.telling import Telling, say
from eunoe.memories import filters, kinds, read, sessions, shown
from eunoe.memories.filters import Only
from eunoe.memories.sessions import Session
from eunoe.memories.workspace import Workspace
from eunoe.text import display


def earlier_sessions(here: Workspace, length: int, most: int = 1) -> list[Telling]:
    """The sessions that stopped last, then one that is still running. `length` is the room for each text."""
    others = sessions.last_in_worktree(here, most + 5)
    told = [
        _describe(here, each, "Last session here" if not n else "Earlier session", length)
        for n, each in enumerate([each for each in others if not each.is_running][:most])
    ]
    told = told or _last_summary(here, length)
    for running in [each for each in others if each.is_running][:1]:
        told.append(_describe(here, running, "Another session, still running here; its work is not yours", length))
    return told


def this_session(here: Workspace, length: int) -> list[Telling]:
    """After compaction the host has given its own summary, which tends to lose these particulars."""
    session = sessions.find(here.db, here.session)
    if session and (lines := _trail(here, session._replace(answer=None), length)):
        return [say("This session so far:", *lines)]
    return []


def _describe(here: Workspace, session: Session, label: str, length: int) -> Telling:
    facts = [session.host, clock.ago(session.active_at), session.branch and f"branch {session.branch}"]
    told = say(f"{label} ({display.inline(', '.join(filter(None, facts)), 100)}):")
    for summary in read.many(here.db, filter(None, [sessions.summary_id(here.db, session.id)])):
        told = told.then(_summary(summary, length))
        if summary.updated_at >= (session.requested_at or 0):
            return told
    return told.then(say(*_trail(here, session, length)))


def _trail(here: Workspace, session: Session, length: int) -> list[str]:
    edited = sessions.edits(here.db, session.id)
    named, room = list[str](), length
    for path in edited:
        if (room := room - len(path) - 2) >= 0 or not named:
            named.append(path)
    files = ", ".join(named) + (f" and {len(edited) - len(named)} more" if edited != named else "")
    parts = {"Asked": session.request, "Edited": files, "Answered": session.answer}
    limits = {"Edited": length + 20}
    return [
        f"- {name}: {display.inline(display.plain(text[: length * 3]), limits.get(name, length))}"
        for name, text in parts.items()
        if text
    ]


def _last_summary(here: Workspace, length: int) -> list[Telling]:
    """Imported summaries, and those from hosts without hooks, belong to no session."""
    where = "m.session_id IS NULL AND coalesce(m.worktree, ?) = ?"
    filter = filters.build(here, Only(type=kinds.SUMMARY))
    ids = read.current_ids(here.db, filter, 1, where, here.place.root, here.place.root)
    return [say("Last session:").then(_summary(summary, length)) for summary in read.many(here.db, ids)]


def _summary(summary: read.Memory, length: int) -> Telling:
    line = entries.entry(summary, entries.preview(summary, length * 2))
    return Telling([line], [shown.sighting(summary, with_text=False)], [])
