"""`eunoe cloud serve` and `eunoe cloud admin`: run and manage the team server, on EUNOE_DATABASE_URL."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from eunoe.cli.common import options, output
from eunoe.memories import permissions
from eunoe.system import clock, extras, locale
from eunoe.text import display

if TYPE_CHECKING:
    from eunoe.team_server.database import Connection
    from eunoe.ui.http.sockets import Address

_RATE = 1_200  # a new device reads 100,000 memories in 100 requests, and an idle one makes one in three minutes

_days = click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="The token expires after so many.")


@click.command(cls=output.JsonCommand)
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=7438, show_default=True, help="0 takes a free one.")
@click.option("--rate", type=click.IntRange(1), default=_RATE, show_default=True, help="Requests a minute, per token.")
@click.option("--language", type=click.Choice(list(locale.LANGUAGES)), default="en", help="Of the dashboard.")
def serve(host: str, port: int, rate: int, language: str) -> None:
    """Run one process of the team server, on the database in EUNOE_DATABASE_URL."""
    _require_extra()
    from eunoe.team_server import app, database
    from eunoe.ui.http import sockets

    def announce(address: "Address") -> None:
        output.answer({"url": address.url}, f"The team server is at {output.bold(address.url)}")
        if not address.is_loopback:
            output.note("It speaks plain HTTP. Devices and browsers need a proxy with TLS in front of it.")

    app.run(database.url_from_environment(), sockets.resolve(host, port), rate, language, announce)


@click.group(cls=output.JsonGroup)
def admin() -> None:
    """Manage the team server's users, tokens and projects, in EUNOE_DATABASE_URL."""
    _require_extra()


@admin.group()
def user() -> None:
    """People and service accounts."""


@admin.group()
def token() -> None:
    """What devices and browsers sign in with."""


@admin.group("project")
def project_group() -> None:
    """What is shared."""


@user.command("add")
@click.argument("name")
@click.option("--service", is_flag=True, help="For a program, such as CI. It cannot sign in to the dashboard.")
@click.option("--write", "writes", multiple=True, metavar="PROJECT", help="Grant reading and writing.")
@click.option("--read", "reads", multiple=True, metavar="PROJECT", help="Grant reading only.")
@_days
def add_user(name: str, service: bool, writes: tuple[str, ...], reads: tuple[str, ...], days: int | None) -> None:
    """Add NAME, and show a first token."""
    from eunoe.team_server import accounts, projects

    with _database() as (db, actor):
        name = accounts.add(db, actor, name, is_service=service)
        for each in sorted({*reads, *writes}):
            projects.grant(db, actor, name, each, may_write=each in writes)
        issued = accounts.issue_token(db, actor, name, days=days)
    _show_token(name, *issued)


@user.command("list")
def list_users() -> None:
    """List them with their grants."""
    from eunoe.team_server import accounts

    with _database() as (db, _):
        found = accounts.list_users(db)
    rows = []
    for each in found:
        kind, state = "service" if each.is_service else "person", "disabled" if each.is_disabled else ""
        rows.append((each.name, kind, ", ".join(each.writes), ", ".join(each.reads), state))
    output.answer({"users": found}, output.table(("Name", "Kind", "Writes", "Reads", ""), rows))


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Refuse all of NAME's tokens. Their memories stay."""
    from eunoe.team_server import accounts

    with _database() as (db, actor):
        name = accounts.disable(db, actor, name)
    output.answer({"user": name, "is_disabled": True}, f"{name} is disabled.")


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Take NAME's tokens again."""
    from eunoe.team_server import accounts

    with _database() as (db, actor):
        name = accounts.disable(db, actor, name, False)
    output.answer({"user": name, "is_disabled": False}, f"{name} is enabled.")


@token.command("new")
@click.argument("name", metavar="USER")
@click.option("--label", default="", help="What it is for, such as a machine's name.")
@_days
def new_token(name: str, label: str, days: int | None) -> None:
    """Make a token for USER, and show it once."""
    from eunoe.team_server import accounts

    with _database() as (db, actor):
        name = accounts.require(db, name)
        issued = accounts.issue_token(db, actor, name, label, days)
    _show_token(name, *issued)


@token.command("list")
@click.argument("name", metavar="[USER]", required=False)
def list_tokens(name: str | None) -> None:
    """List their numbers, and when each was last used."""
    from eunoe.team_server import accounts

    with _database() as (db, _):
        found = accounts.list_tokens(db, name)
    rows = []
    for each in found:
        used = clock.ago(each.used_at) if each.used_at else ""
        expires = clock.local_date(each.expires_at) if each.expires_at else ""
        rows.append((each.id, each.user, each.state, used, clock.local_date(each.created_at), expires, each.label))
    output.answer({"tokens": found}, output.table(("Id", "User", "State", "Used", "Made", "Expires", "Label"), rows))


@token.command()
@click.argument("id", type=options.NUMBER)
def revoke(id: int) -> None:
    """Refuse a token from now on, in browsers too."""
    from eunoe.team_server import accounts

    with _database() as (db, actor):
        accounts.revoke_token(db, actor, id)
    output.answer({"id": id, "state": "revoked"}, f"Token {id} is revoked.")


@project_group.command("add")
@click.argument("name")
def add_project(name: str) -> None:
    """Add NAME. The first member to enrol tells the server its repository."""
    from eunoe.team_server import projects

    with _database() as (db, actor):
        name = projects.add(db, actor, name).name
    output.answer({"project": name}, f"Added {name}. `eunoe cloud admin grant USER {name}` lets someone in.")


@project_group.command("list")
def list_projects() -> None:
    """List them with their sizes and repositories."""
    from eunoe.team_server import dashboard_queries, projects

    with _database() as (db, _):
        found = [(each, dashboard_queries.count(db, each.id)) for each in projects.list_all(db)]
    data = [{"name": p.name, "memories": n, "is_paused": p.is_paused, "remotes": p.remotes} for p, n in found]
    rows = [(p.name, f"{n:,}", ", ".join(p.remotes), "paused" if p.is_paused else "") for p, n in found]
    output.answer({"projects": data}, output.table(("Name", "Memories", "Repository", ""), rows))


@project_group.command()
@click.argument("name")
def pause(name: str) -> None:
    """Stop NAME's sync. Changes wait on their devices."""
    from eunoe.team_server import projects

    with _database() as (db, actor):
        name = projects.pause(db, actor, name)
    output.answer({"project": name, "is_paused": True}, f"{name} is paused.")


@project_group.command()
@click.argument("name")
def resume(name: str) -> None:
    """Let NAME sync again."""
    from eunoe.team_server import projects

    with _database() as (db, actor):
        name = projects.pause(db, actor, name, False)
    output.answer({"project": name, "is_paused": False}, f"{name} syncs again.")


@project_group.command()
@click.argument("name")
@options.yes
def remove(name: str, yes: bool) -> None:
    """Remove NAME, its grants and its memories from the server. Devices keep theirs."""
    from eunoe.team_server import projects

    _confirm(f"Remove {display.line(name, 60)} and all of its memories from the server?", yes)
    with _database() as (db, actor):
        found = projects.require(db, name)
        projects.remove(db, actor, found)
    output.answer({"project": found.name, "removed": True}, f"{found.name} is removed.")


@admin.command()
@click.argument("name", metavar="USER")
@click.argument("project")
@click.option("--read-only", is_flag=True, help="USER receives and browses, and sends nothing.")
def grant(name: str, project: str, read_only: bool) -> None:
    """Let USER read and write PROJECT."""
    from eunoe.team_server import projects

    with _database() as (db, actor):
        name, project = projects.grant(db, actor, name, project, may_write=not read_only)
    text = f"{name} may {'read' if read_only else 'read and write'} {project}."
    output.answer({"user": name, "project": project, "may_write": not read_only}, text)


@admin.command()
@click.argument("name", metavar="USER")
@click.argument("project")
def ungrant(name: str, project: str) -> None:
    """Take PROJECT from USER, whose devices keep what they have."""
    from eunoe.team_server import projects

    with _database() as (db, actor):
        name, project = projects.ungrant(db, actor, name, project)
    output.answer(
        {"user": name, "project": project, "granted": False}, f"{name} may no longer read or write {project}."
    )


@admin.command()
@click.argument("name", metavar="PROJECT")
@click.argument("memory")
@options.yes
def erase(name: str, memory: str, yes: bool) -> None:
    """Erase MEMORY, whoever wrote it. Give the address of its page on the dashboard, or the id that ends it."""
    from eunoe.team_server import record_log

    _confirm("Erase it from the server and from teammates' devices, for good?", yes)
    memory = memory.strip().rpartition("/")[2]
    with _database() as (db, actor):
        record_log.erase(db, actor, name, memory)
    text = "Erased. Each device follows at its next sync; those of the member who began it only hide it."
    output.answer({"memory": memory, "erased": True}, text)


@admin.command("audit")
@click.option("--user", "name", metavar="NAME", help="Only what they did.")
@click.option("--project", metavar="NAME", help="Only what concerns it.")
@click.option("--before", type=options.NUMBER, help="Only entries before this one.")
@options.limit(50, 100_000)
def show_audit(name: str | None, project: str | None, before: int | None, limit: int) -> None:
    """Show who did what, the latest first."""
    from eunoe.team_server import audit

    with _database() as (db, _):
        found = audit.latest(db, limit, name and name.lower(), project and project.lower(), before)
    rows = [(row.id, clock.iso(row.done_at), row.actor, row.action, row.project or "", row.detail) for row in found]
    output.answer({"entries": found}, output.table(("Id", "When", "Who", "Did", "Project", ""), rows))


@contextmanager
def _database() -> Iterator[tuple["Connection", str]]:
    """Connect to the team server's database, and yield that with the administrator's name for the audit log."""
    from eunoe.team_server import database

    try:
        login = getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number alone
        login = "unknown"
    with database.connect(database.url_from_environment()) as db:
        yield db, f"admin:{login.lower()}"


def _confirm(question: str, yes: bool) -> None:
    """Refuse an agent, and unless `yes` ask the user to confirm an erasure on the server."""
    permissions.require_user(None, permissions.ERASE)
    if not yes:
        options.confirm(question, refusal="That cannot be undone, and there is no terminal to ask on. Add --yes.")


def _show_token(name: str, id: int, token: str) -> None:
    output.answer({"user": name, "id": id, "token": token}, token)
    output.note(f"That is token {id}, for {name}. It is not shown again. `eunoe cloud config URL` asks for it.")


def _require_extra() -> None:
    extras.require("server", "The team server", "prometheus_client", "psycopg", "psycopg_pool")
