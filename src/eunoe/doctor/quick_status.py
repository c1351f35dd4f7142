"""`eunoe status`: a few facts about the store, and the checks that are quick."""

from contextlib import suppress
from typing import NamedTuple

from eunoe.doctor import table
from eunoe.doctor.findings import CheckContext
from eunoe.doctor.table import CheckResult
from eunoe.errors import EunoeError
from eunoe.hooks import notices
from eunoe.hosts import shell
from eunoe.memories import confidential
from eunoe.store import backups
from eunoe.system import jobs
from eunoe.system.progress import no_progress


class QuickStatus(NamedTuple):
    """The output of `eunoe status`."""

    healthy: bool
    home: str
    project: str | None  # these three are None when the store cannot be read
    project_memories: int | None
    memories: int | None
    last_backup_at: float | None
    checks: list[CheckResult]


def collect(context: CheckContext) -> QuickStatus:
    """Run the quick checks, and count the memories."""
    report = table.run(context, [check for check in table.CHECKS if not check.is_slow], no_progress)
    name = own = total = None
    with suppress(EunoeError, OSError):  # one of the checks reports this failure
        here = context.here
        if shell.is_run_by_agent():
            here.db.restrict_to_coding_agent()
        sql = f"""SELECT count(*) FILTER (WHERE reach = ?), count(*) FROM memories m
                  WHERE deleted_at IS NULL AND {confidential.visible_sql(here.db, "m")}"""
        name, (own, total) = here.name, here.db.row(sql, here.project and here.project.id)
    if failure := jobs.BACKUP.backoff.cause(context.home):
        report.checks.append(CheckResult("backups", "warning", notices.BACKUP_FAILED.format(failure), ""))
    last = next((each.made_at for each in backups.listing(context.home)), None)
    return QuickStatus(report.healthy, context.home, name, own, total, last, report.checks)
