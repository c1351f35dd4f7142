"""`python -m eunoe.sync.background HOME`: one cycle in a process of its own. `store/schedule.py` starts it."""

import os
import sys
import time
from contextlib import suppress

from eunoe import home as files
from eunoe.store import schedule

_GATHERING = 3  # seconds in which more saves may join this cycle


def main(home: str) -> None:
    time.sleep(_GATHERING)
    starting = os.path.join(home, schedule.SYNC_STARTING)
    if not os.path.exists(os.path.join(home, schedule.SYNC_DUE)):  # it was turned off, or the home removed
        files.remove(starting)
        return
    from eunoe.actions.erase import quietly
    from eunoe.memories.workspace import Workspace
    from eunoe.store.database import Database
    from eunoe.sync import cycle, remotes

    with cycle.held(home):  # while another cycle runs, this process stands for every save that is made
        schedule.put_off(home, schedule.SYNC_DUE, schedule.SYNC_INTERVAL)
        files.remove(starting)
    try:
        here = Workspace(Database(home), home)
    except Exception as error:
        remotes.note_failure(home, error)
        return
    with here, suppress(Exception):  # it has been noted, for `eunoe sync status` and `eunoe doctor`
        remotes.sync(here, quietly)


if __name__ == "__main__":
    main(sys.argv[1])
