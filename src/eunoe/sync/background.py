"""The background job that syncs with the git remote and the team server."""

import os
import time
from contextlib import suppress

from eunoe.system import disk, jobs

_DEBOUNCE = 3  # seconds in which more saves may join this cycle


def main(home: str) -> None:
    """Wait a few seconds for more saves, then sync with each remote that is set to sync in the background."""
    time.sleep(_DEBOUNCE)
    starting = os.path.join(home, jobs.SYNC_STARTING)
    if not jobs.SYNC.is_scheduled(home):  # it was turned off, or the home removed
        disk.remove(starting)
        return
    from eunoe.api import access
    from eunoe.store.database import Database
    from eunoe.sync.engine import sync_lock
    from eunoe.sync.git import git_sync
    from eunoe.sync.remotes import GIT, TEAM, update_schedule
    from eunoe.sync.team import team_sync
    from eunoe.system.progress import no_progress

    with sync_lock.hold(home):  # while it waits for another cycle, the marker keeps saves from starting more jobs
        jobs.SYNC.schedule(home)
        disk.remove(starting)
    update_schedule(home)  # an erasure starts this job even if the user syncs by hand
    # With a team, the job keeps its interval, and a remote that is backing off skips its turn.
    has_team = TEAM.wants_background(home)
    for remote, sync in ((GIT, git_sync.sync), (TEAM, team_sync.sync)):
        if not remote.wants_background(home) or (has_team and remote.backoff.retry_at(home)):
            continue
        try:
            here = access.open_workspace(Database(home), home, origin="user", start_jobs=False)
        except Exception as error:
            remote.record_failure(home, error)
            continue
        with here, suppress(Exception):  # it has been recorded, for `status` and `eunoe doctor`
            sync(here, no_progress)
    if has_team and jobs.SYNC.is_scheduled(home):
        jobs.SYNC.schedule(home)
