"""`eunoe session`: start, end, list and erase sessions by hand."""

from typing import Any

import click

from eunoe.api import save
from eunoe.api.erasure import forget
from eunoe.cli.common import options, output
from eunoe.cli.forget import preview_options, preview_then_remove
from eunoe.memories import sessions
from eunoe.memories.sessions import Session
from eunoe.store.database import new_uid
from eunoe.system import clock
from eunoe.text import display


def _session_json(session: Session) -> dict[str, object]:
    return output.omit(session, "project_id", "settled_at", "steps")


@click.group(cls=output.JsonGroup)
def session_command() -> None:
    """Sessions by hand, for scripts. Hooks keep an agent's own."""


@session_command.command()
@click.argument("id", required=False)
@options.in_project
def start(id: str | None) -> None:
    """Open a session. Until it ends, what is saved from this worktree joins it."""
    session = sessions.start(options.here(may_be_new=True), id or new_uid()[:12])
    output.answer(_session_json(session), f"Session {display.line(session.id)} is open.")


@session_command.command()
@click.argument("id", required=False)
@click.option("--summary", default="", help="What the next session should know, or - for standard input.")
@options.in_project
def end(id: str | None, summary: str) -> None:
    """Close a session: by default, the one open in this worktree."""
    here = options.here()
    id = id or sessions.current_id(here)
    if not id:
        raise click.UsageError("No session is open here. `eunoe session list` shows their ids.")
    session = save.end_session(here, id, options.text_or_stdin(summary))
    output.answer(_session_json(session), f"Session {display.line(session.id)} has ended.")


@session_command.command()
@click.argument("id")
@click.option("--keep-memories", is_flag=True, help="Erase only what was said.")
@preview_options
def delete(id: str, keep_memories: bool, **how: Any) -> None:
    """Erase a session with its prompts, history and memories, after a preview."""
    here = options.here()
    preview_then_remove(here, forget.plan_session(here, id, keep_memories=keep_memories), **how)


@session_command.command("list")
@options.limit(20)
@options.everywhere
def list_sessions(limit: int) -> None:
    """List the latest sessions."""
    found = sessions.recent(options.here(), limit, all_projects=options.only().all_projects)
    rows = []
    for each in found:
        active = "running" if each.is_running else clock.ago(each.active_at)
        rows.append((each.id, each.host, active, display.line(each.request or "", 50)))
    text = output.table(("Session", "Host", "Active", "Last request"), rows) if rows else "No sessions yet."
    output.answer({"sessions": list(map(_session_json, found))}, text)
