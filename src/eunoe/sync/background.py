"""The background job that runs a cycle with each remote: `python -m eunoe.sync.background HOME`."""

import os
import sys
import time
from contextlib import closing, suppress
from types import ModuleType
from typing import TYPE_CHECKING

from eunoe.errors import Unavailable
from eunoe.system import clock, jobs
from eunoe.system import home as disk

if TYPE_CHECKING:
    from eunoe.sync.git.git_sync import Failure
    from eunoe.sync.team.membership import Membership

_DEBOUNCE = 3  # seconds in which more saves may join this cycle


def main(home: str) -> None:
    os.chdir(os.sep)  # the folder that it was started in may be removed meanwhile
    time.sleep(_DEBOUNCE)
    starting = os.path.join(home, jobs.SYNC_STARTING)
    if not os.path.exists(os.path.join(home, jobs.SYNC_DUE)):  # it was turned off, or the home removed
        disk.remove(starting)
        return
    from eunoe.api import access
    from eunoe.store.database import Database
    from eunoe.sync.engine import cycle
    from eunoe.sync.git import git_sync
    from eunoe.sync.team import membership, team_sync
    from eunoe.system.progress import no_progress

    with cycle.lock(home):  # while another cycle runs, this process stands for every save that is made
        jobs.put_off(home, jobs.SYNC_DUE, jobs.SYNC_INTERVAL)
        disk.remove(starting)
    git, shared = _wanted(home)
    if not (git or shared):  # an erasure asked for this run, and the user syncs by hand
        update_schedule(home)
    # With both, a cycle falls due at the pace of the one that works, and the other sits out its own wait.
    ways: list[ModuleType] = [git_sync] if git and not (shared and _is_resting(git_sync.read_failure(home))) else []
    if shared and not _is_resting(membership.read_outcome(home).failure):
        ways.append(team_sync)
    for way in ways:
        try:
            here = access.open_workspace(Database(home), home, origin="user", start_jobs=False)
        except Exception as error:
            way.note_failure(home, error)
            continue
        with here, suppress(Exception):  # it has been noted, for `status` and `eunoe doctor`
            way.sync(here, no_progress)
    if shared and os.path.exists(os.path.join(home, jobs.SYNC_DUE)):
        jobs.put_off(home, jobs.SYNC_DUE, jobs.SYNC_INTERVAL)


def update_schedule(home: str) -> None:
    """Turn the schedule on or off, by whether either remote wants background cycles. Call it after a config change."""
    if not any(_wanted(home)):
        disk.remove(os.path.join(home, jobs.SYNC_DUE))
    elif not os.path.exists(os.path.join(home, jobs.SYNC_DUE)):
        jobs.put_off(home, jobs.SYNC_DUE, jobs.SYNC_INTERVAL)


def _wanted(home: str) -> tuple[bool, bool]:
    """Return whether git, and the team, want background cycles. An unreadable config does, so that its fault shows."""
    from eunoe.sync.git import git_sync
    from eunoe.sync.team import membership

    git = shared = True
    with suppress(Unavailable):
        git = bool((choice := git_sync.read_config(home)) and choice.background)
    with suppress(Unavailable):
        team = membership.read(home)
        shared = bool(team and team.background and (team.enrolled or _has_erasures_for(team, home)))
    return git, shared


def _has_erasures_for(team: "Membership", home: str) -> bool:
    from eunoe.store.database import Database
    from eunoe.sync.team import retract

    with closing(Database(home)) as db:
        return bool(retract.due(db, team))


def _is_resting(failure: "Failure | None") -> bool:
    return failure is not None and 0 <= clock.now() - failure.failed_at < failure.rest


if __name__ == "__main__":
    main(sys.argv[1])
