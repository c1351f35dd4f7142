"""The check of sync, from what its last cycles recorded. It contacts neither the remote nor the team server."""

from collections.abc import Iterator

from eunoe.doctor.findings import CheckContext, Finding
from eunoe.sync.git import git_status
from eunoe.sync.git.git_status import GitStatus
from eunoe.sync.remotes import FAILURES_BEFORE_FAULT
from eunoe.sync.team import team_status
from eunoe.sync.team.team_status import TeamStatus
from eunoe.system import clock
from eunoe.text import display


def check_sync(context: CheckContext) -> Iterator[Finding]:
    git, team = git_status.read(context.here.db), team_status.read(context.here.db)
    if not (git.on or team.on):
        yield Finding("ok", "Sync is off.")
    if git.on:
        yield from _check_cycles(git, git.remote, "eunoe sync", "eunoe sync status")
    if team.projects:
        yield from _check_cycles(team, team.url, "eunoe cloud sync", "eunoe cloud status")
    elif team.on:
        yield Finding("ok", f"No project is enrolled with {team.url}.")
    for each in team.projects:
        if each.obstacle and each.unsent:
            detail = f"{each.team_project} has {display.count(each.unsent, 'memory')} unsent. It is {each.obstacle}."
            yield Finding("warning", display.line(detail), "Ask the server's administrator.")
    for waiting in team.erasures_waiting:
        yield Finding("warning", waiting.describe(), waiting.step)
    if team.refused:
        detail = f"The team's server did not take {display.count(len(team.refused), 'memory')}."
        yield Finding("warning", detail, "`eunoe cloud status` says which and why.")


def _check_cycles(status: GitStatus | TeamStatus, url: str | None, run: str, show: str) -> Iterator[Finding]:
    if failure := status.failure:
        detail = f"Sync has failed {display.count(failure.times, 'time')} in a row: {failure.cause}"
        yield Finding("error" if failure.times >= FAILURES_BEFORE_FAULT else "warning", detail, f"Run `{run}`.")
    elif status.synced_at:
        yield Finding("ok", f"Synced with {url} {clock.ago(status.synced_at)}.")
    else:
        yield Finding("warning", f"Nothing has been synced with {url} yet.", f"Run `{run}`.")
    if status.too_new:
        detail = f"A newer Eunoe wrote {display.count(status.too_new, 'record')}."
        yield Finding("warning", detail, "Run `eunoe update`.")
    if status.set_aside:
        detail = f"{display.count(status.set_aside, 'record')} on the remote could not be used."
        yield Finding("warning", detail, f"`{show}` says where and why.")
