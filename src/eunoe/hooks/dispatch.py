"""Handling a hook's event: every host's events are answered and recorded here.

What only some moments need is imported at those moments, because every event is a new process.
"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from eunoe import anchors, settings
from eunoe.api import access, capture
from eunoe.errors import Busy, Unavailable
from eunoe.hooks import agent_instructions, reminders, session_folder
from eunoe.hosts.events import Event, Reply, is_host_message, without_injections
from eunoe.memories import render, sessions, shown
from eunoe.memories.injection import Injection, from_lines
from eunoe.memories.workspace import Workspace
from eunoe.settings import opt_out
from eunoe.store import announcements
from eunoe.store.database import Database, digest
from eunoe.system import clock
from eunoe.system import home as disk
from eunoe.text import display, intake

_LOCK_TIMEOUT = 0.25  # seconds to wait for another writer before spooling
_ANCHOR_TIME = 0.5  # seconds for checking memories against the code
_REPLAY_TIME = 0.2  # seconds of a hook's time that the spool may take


def handle(home: str, event: Event, until: float = float("inf"), on_safe: Callable[[], None] = lambda: None) -> Reply:
    """Record an event and return the answer to it.

    Raises `TimeoutError`, with the event not recorded, if the answer is not ready by `until`. Only the worker gives
    that, and the hook then does the work itself. `on_safe` is called once ending the process would lose no memory.
    """
    off_by = opt_out.off_reason(home, event.folder)
    # Even where a folder is off, the tools must know that the session is in it. A variable reaches them by itself.
    followed = event if off_by and not os.path.isabs(off_by) else session_folder.relocate_event(home, event)
    if off_by or (followed.started_in and opt_out.off_reason(home, followed.folder)):
        capture.record_skipped_session(home, event)
        if off_by == opt_out.UNREADABLE and event.moment == "start":
            return Reply(notice=display.line(opt_out.why_unreadable(home)))
        return Reply() if off_by else Reply(notice=_not_kept(home, followed))
    if not (cleaned := _redact(followed if session_folder.belongs_to_repository(event) else event)):
        return Reply()
    event, at = cleaned, clock.now()
    if at > until:
        raise TimeoutError
    spooled = None
    with suppress(OSError):  # the store may still take it
        spooled = capture.spool_if_triggered(home, event, at)
    on_safe()
    return _respond(home, event, at, until, spooled)


def _respond(home: str, event: Event, at: float, until: float, spooled: str | None) -> Reply:
    """`spooled` is the entry that holds this prompt until its memory is stored."""
    spoken = ""
    injection = from_lines(agent_instructions.PROTOCOL) if event.moment == "start" else from_lines()
    try:
        with ExitStack() as stack:
            db = Database(home, _LOCK_TIMEOUT)
            stack.callback(db.close, tidy=False)
            here = access.open_workspace(
                db,
                event.folder,
                origin="agent",
                host=event.host,
                start_jobs=False,
                replay_time=_REPLAY_TIME,
                skip_entry=spooled,
            )
            here.deadline = time.monotonic() + _ANCHOR_TIME
            capture.enter_session(here, event)
            if (reflects := _starts_reflection(here, event)) and until < float("inf"):
                raise TimeoutError  # it needs the keys and the PATH of this agent, and the worker has another's
            if event.moment == "start":
                anchors.anchor_pending(here)
            injection = _answer(here, event) if event.heard else from_lines()
            if clock.now() > until:
                raise TimeoutError
            if event.only_reads and not injection.lines:  # as most reads are, which are spared a write
                return Reply()
            recorded = capture.record(here, event, injection, at)
            if spooled:
                disk.remove(spooled)
            if not recorded.is_new:
                return Reply()
            if reflects:
                from eunoe.memories import reflection_queue

                reflection_queue.start(home)
            if recorded.remembered:
                from eunoe.hooks import prompt_hints

                injection = injection.then(prompt_hints.acknowledge(here, event, recorded.remembered))
            has_work = recorded.remembered or event.moment in ("start", "subagent_end", "compacted")
            if has_work and event.moment != "start":
                anchors.anchor_pending(here)
            if has_work and here.settings.semantic_search:
                from eunoe.embeddings import worker_client

                worker_client.wake(home, here.settings)
            spoken = _status_lines(here, event, injection)
    except Busy:
        capture.spool_event(home, event, injection, at)
        if spooled:
            disk.remove(spooled)  # the deferred event holds the same
            injection = injection.then(from_lines(agent_instructions.QUEUED))
    except Unavailable as error:
        from eunoe.store import faults

        faults.record(home, f"{event.host} {event.moment}", error)
        must_know = event.moment == "start"
        try:
            capture.spool_event(home, event, from_lines(), at)
        except (OSError, Unavailable):  # so it is lost, and the user may have asked for it to be kept
            must_know |= not spooled and bool(capture.find_trigger(settings.load(home), event))
        return Reply(notice=f"Eunoe is not remembering. {error}" if must_know else "")
    return Reply(render.block(injection.lines), "\n".join(filter(None, [spoken, _look_after(home, event)])))


def _not_kept(home: str, event: Event) -> str:
    """Return a notice for the user, who may not know that the work has moved to a folder where Eunoe is off."""
    if not capture.find_trigger(settings.load(home), event):
        return ""
    return f"Eunoe saved nothing: it is off in {display.line(event.folder, 200)}, where this session is working."


def _starts_reflection(here: Workspace, event: Event) -> bool:
    if here.settings.reflect == "off":
        return False
    from eunoe.memories import reflection_queue

    return reflection_queue.should_start(here, event)


def _status_lines(here: Workspace, event: Event, injection: Injection) -> str:
    """Return what the user sees: the status line, and announcements of changes, which no setting silences."""
    lines = announcements.take(here.home) if event.shows_notices and not event.agent else []
    if injection.reasons and here.settings.voice != "off":
        from eunoe.hooks import voice

        lines.insert(0, voice.status_line(injection, here.settings, event.language))
    return "\n".join(filter(None, lines))


def _look_after(home: str, event: Event) -> str:
    """Start due jobs at the ends of a session or a turn. At a session's start, return any notice of failures."""
    if event.moment not in ("start", "turn_end", "end"):
        return ""
    from eunoe.system import jobs

    jobs.start_if_due(home)
    if event.moment != "start":
        return ""
    from eunoe.hooks import notices

    with suppress(OSError):  # the briefing matters more
        return notices.take_due(home)
    return ""


def _redact(event: Event) -> Event | None:
    """Return the event with nothing in it that may not be stored, or None if it is only the host's own message."""
    text = without_injections(event.text)
    if event.moment == "prompt" and is_host_message(text):
        return None
    return event._replace(
        session=sessions.clean_id(event.session or f"{event.host}-{digest(event.started_in or event.folder)[:12]}"),
        folder=os.path.abspath(event.folder),
        agent=event.agent and sessions.clean_id(event.agent),
        text=intake.redact_and_truncate(text),
        edited=tuple(intake.redact_and_truncate(path, 1000) for path in event.edited[:200]),
        read=tuple(intake.redact_and_truncate(path, 1000) for path in event.read[:20]),
        # Commands are full of secrets, and all that is needed is to know a commit, and to tell one from the next.
        command="git commit" if reminders.is_commit(event.command) else digest(event.command)[:4],
    )


def _answer(here: Workspace, event: Event) -> Injection:
    """Compose the injection for an event, from reads alone."""
    if event.moment in ("start", "subagent_start"):
        from eunoe.hooks import briefing

        return briefing.at_start(here, event).because("briefing")
    if event.moment == "prompt":
        from eunoe.hooks import prompt_hints

        return prompt_hints.at_prompt(here, event, capture.find_trigger(here.settings, event))
    return _after_tool(here, event) if event.moment == "tool" else from_lines()


def _after_tool(here: Workspace, event: Event) -> Injection:
    injection = from_lines()
    if here.settings.hints and (event.read or event.edited):
        from eunoe.hooks import file_hints

        injection = file_hints.build(here, event)
    if here.settings.hints and event.errors:
        from eunoe.hooks import error_hints

        injection = injection.then(error_hints.build(here, event, injection))
    once_key = digest("briefing")
    if event.started_in and not shown.has_once_key(here.db, here.session, event.agent, once_key):
        from eunoe.hooks import briefing

        injection = injection.then(briefing.on_arrival(here, event, injection, once_key))
    return injection if event.only_reads else injection.then(reminders.build(here, event))
