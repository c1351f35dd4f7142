"""The check of sync, from what its last cycles recorded. It contacts neither the remote nor the team server."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from eunoe import clock
from eunoe.doctor.findings import Finding, Patient
from eunoe.text import display

if TYPE_CHECKING:
    from eunoe.sync import standing, status


def remote(context: Patient) -> Iterator[Finding]:
    from eunoe.sync import standing, status

    git, team = status.status(context.here.db), standing.status(context.here.db)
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
        detail = f"A team can still read {display.count(waiting.memories, 'erased memory')}."
        yield Finding("warning", detail, waiting.step)
    if team.refused:
        detail = f"The team's server did not take {display.count(len(team.refused), 'memory')}."
        yield Finding("warning", detail, "`eunoe cloud status` says which and why.")


def _check_cycles(
    found: "status.Status | standing.Status", where: str | None, run: str, show: str
) -> Iterator[Finding]:
    from eunoe.sync.remotes import LASTING

    if failure := found.failure:
        detail = f"Sync has failed {display.count(failure.times, 'time')} in a row: {failure.cause}"
        yield Finding("error" if failure.times >= LASTING else "warning", detail, f"Run `{run}`.")
    elif found.synced_at:
        yield Finding("ok", f"Synced with {where} {clock.ago(found.synced_at)}.")
    else:
        yield Finding("warning", f"Nothing has been synced with {where} yet.", f"Run `{run}`.")
    if found.too_new:
        detail = f"A newer Eunoe wrote {display.count(found.too_new, 'record')}."
        yield Finding("warning", detail, "Run `eunoe update`.")
    if found.set_aside:
        detail = f"{display.count(found.set_aside, 'record')} on the remote could not be used."
        yield Finding("warning", detail, f"`{show}` says where and why.")
