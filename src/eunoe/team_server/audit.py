"""The audit log: who did what, written in the transaction that did it."""

from typing import NamedTuple

from eunoe.team_server.database import Connection, rows


class AuditEntry(NamedTuple):
    """One row of the audit log."""

    id: int
    done_at: float
    actor: str
    action: str
    project: str | None
    detail: str


def record(db: Connection, actor: str, action: str, detail: object = "", project: str | None = None) -> None:
    sql = "INSERT INTO audit (actor, action, project, detail) VALUES (%s, %s, %s, %s)"
    db.execute(sql, [actor, action, project, str(detail)])


def latest(db: Connection, limit: int, actor: str | None, project: str | None, before: int | None) -> list[AuditEntry]:
    """Return the newest audit entries, optionally of one actor or project, or from before an id."""
    sql = """SELECT id, date_part('epoch', at), actor, action, project, detail FROM audit
             WHERE coalesce(actor = %s, true) AND (%s::text IS NULL OR project = %s) AND coalesce(id < %s, true)
             ORDER BY id DESC LIMIT %s"""
    return [AuditEntry(*row) for row in rows(db, sql, actor, project, project, before, limit)]
