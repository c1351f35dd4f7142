"""The hook's part of reflection: noting that a conversation waits, and deciding when to start the job."""

import os

from eunoe.hosts.events import Event
from eunoe.memories.workspace import Workspace
from eunoe.settings import Settings
from eunoe.store.database import Database, digest, placeholders
from eunoe.system import clock, jobs

# For each value of `reflect`, what makes a conversation due. A short session never has enough steps.
TRIGGERS = {"off": (), "steps": ("steps", "compaction", "end"), "compaction": ("compaction",), "end": ("end",)}
TRIES = 3  # after so many unusable answers a conversation waits for a person
KEPT = 30 * clock.DAY  # in the inbox; Claude Code deletes a transcript after as long
OPEN = "(c.reason IS NOT NULL OR c.steps > 0)"  # spelled as in the partial index, so that SQLite uses it
_OVER_AFTER = 30 * clock.MINUTE  # of silence: a session may be killed, and some hosts never say that one has ended


def record_event(here: Workspace, event: Event, at: float) -> None:
    """Count a hook's event towards its session's next reflection, and mark the session as waiting if one is due."""
    if event.agent or not here.settings.capture_prompts:
        return
    triggered_by = TRIGGERS[here.settings.reflect]
    is_step = event.moment in ("prompt", "tool") and not event.only_reads
    steps, reason = int(is_step and "end" in triggered_by), _due_reason(here, event)
    if steps or reason or (triggered_by and event.transcript):
        sql = """INSERT INTO conversations (session_id, transcript, steps, reason, waiting_at)
                 VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT DO UPDATE SET transcript = iif(?2 = '', transcript, ?2), steps = iif(?6, 0, steps + ?3),
                     reason = coalesce(?4, reason), waiting_at = coalesce(?5, waiting_at)"""
        transcript = event.transcript and os.path.join(event.folder, event.transcript)
        here.db.run(sql, here.session, transcript, steps, reason, at if reason else None, reason in triggered_by)


def _due_reason(here: Workspace, event: Event) -> str | None:
    triggered_by = TRIGGERS[here.settings.reflect]
    if event.moment == "compacted":
        return "compaction"
    if event.moment == "end" and "end" in triggered_by:
        return "end"
    if event.moment == "turn_end" and "steps" in triggered_by:
        steps = here.db.value("SELECT steps FROM conversations WHERE session_id = ?", here.session) or 0
        return "steps" if steps >= here.settings.reflect_steps else None
    return None


def should_start(here: Workspace, event: Event) -> bool:
    """Return whether a hook's event should start the background reflection job."""
    if event.agent or event.moment not in ("start", "turn_end", "compacted", "end"):
        return False
    if not here.settings.capture_prompts or paused_until(here):
        return False
    return _due_reason(here, event) in TRIGGERS[here.settings.reflect] or bool(due_sessions(here.db, here.settings))


def due_sessions(db: Database, settings: Settings) -> list[str]:
    """Return the sessions that are due for a background reflection, oldest first."""
    triggered_by, now = TRIGGERS[settings.reflect], clock.now()
    sql = f"""SELECT session_id FROM conversations c CROSS JOIN sessions s ON s.id = session_id
              WHERE {OPEN} AND failures < ? AND active_at > ?
                AND (reason IN ({placeholders(triggered_by)}) OR ? AND active_at < ? AND active_at > read_at)
              ORDER BY failures, active_at"""
    return db.column(sql, TRIES, now - KEPT, *triggered_by, "end" in triggered_by, now - _OVER_AFTER)


def paused_until(here: Workspace) -> float | None:
    """Return when background reflection may be tried again after failing, or None if it is not backing off."""
    return jobs.REFLECT.backoff.retry_at(here.home, backoff_key(here.settings))


def backoff_key(settings: Settings) -> str:
    """Return a digest of reflection's model and token cap. Changing either ends the job's backoff."""
    return digest(settings.llm_model, settings.llm_aux_model, settings.llm_base_url, settings.reflect_daily_tokens)
