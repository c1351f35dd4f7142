"""Checks that Eunoe is in use: hosts call it, hooks work, and agents save."""

import os
from collections.abc import Iterator

from eunoe.api import capture
from eunoe.doctor.findings import REPAIR, CheckContext, Finding
from eunoe.memories import kinds
from eunoe.setup import status
from eunoe.store import faults, spool
from eunoe.system import clock
from eunoe.system.progress import Progress
from eunoe.text import display

_WEEK = 7 * clock.DAY
_WORKING_DAYS = 3  # days with edits; otherwise a holiday between two sessions would count as a week of work


def check_spool(context: CheckContext) -> Iterator[Finding]:
    if waiting := spool.pending(context.home):
        amount, oldest = display.count(len(waiting), "event"), clock.ago(spool.time_of(waiting[0]))
        yield Finding("warning", f"{amount} could not be stored yet, the first from {oldest}.", REPAIR)
    else:
        yield Finding("ok", "No event is waiting.")


def replay_spool(context: CheckContext, progress: Progress) -> str:
    waiting = spool.pending(context.home)
    with context.here.db.unrestricted():
        capture.replay(context.here.db, float("inf"))
    return f"Stored {display.count(sum(not os.path.exists(path) for path in waiting), 'waiting event')}."


def check_hosts(context: CheckContext) -> Iterator[Finding]:
    hosts = status.of_all_hosts(context.tool_names)
    found = [each for each in hosts if each.connected or each.todo or each.last_call_at]
    yield from map(_host_finding, found)
    if not found:
        yield Finding("warning", "No agent is connected.", "Run `eunoe setup`.")


def _host_finding(host: status.HostStatus) -> Finding:
    last_call = f"last called {clock.ago(host.last_call_at)}" if host.last_call_at else "has not called yet"
    if host.todo:
        detail = f"{host.title} is {host.state}, and {last_call}."
        return Finding("error" if host.state == "broken" else "warning", detail, " ".join(host.todo))
    if host.hooks and (host.last_mcp_at or 0) - (host.last_hook_at or 0) > clock.DAY:
        fix = "Check that hooks are allowed in its settings, then restart it."
        return Finding("warning", f"{host.title} starts Eunoe's tools, but does not run its hooks.", fix)
    state = f"is connected, and {last_call}" if host.connected else last_call
    return Finding("ok", f"{host.title} {state}.")


def check_faults(context: CheckContext) -> Iterator[Finding]:
    if found := faults.since(context.home, clock.now() - clock.DAY):
        last = found[-1].partition(" ")[2]
        detail = f"{display.count(len(found), 'fault')} in the last day. The last, in {last}"
        log = os.path.join(context.home, faults.FILE)
        yield Finding("warning", detail, f"Mend what is named above. If it goes on, report it with {log}.")
    else:
        yield Finding("ok", "No hook has failed in the last day, or since the last repair.")


def check_saves(context: CheckContext) -> Iterator[Finding]:
    """Report the time of the last save, or warn if agents have edited files for a week and saved no memory."""
    db, now = context.here.db, clock.now()
    sql = "SELECT created_at FROM versions WHERE origin IN ('user', 'agent') AND type != ? ORDER BY id DESC LIMIT 1"
    saved_at = db.value(sql, kinds.SUMMARY)
    sql = "SELECT min(edited_at), max(edited_at), count(DISTINCT floor(edited_at / ?)) FROM edits WHERE edited_at > ?"
    first, last, days = db.row(sql, clock.DAY, saved_at or 0)
    if days >= _WORKING_DAYS and now - last < _WEEK and now - (saved_at or first) >= _WEEK:
        detail = f"Agents have edited files on {days} days since {clock.ago(first)}, and saved nothing."
        fix = "Ask your agent to call mem_save. If it has no such tool, or is refused it, run `eunoe setup` again."
        yield Finding("warning", detail, fix)
    else:
        yield Finding("ok", f"The last save was {clock.ago(saved_at)}." if saved_at else "Nothing has been saved yet.")
