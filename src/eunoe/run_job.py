"""`python -m eunoe.run_job NAME HOME`: the process of a background job, which `system/jobs.py` starts."""

import os
import sys


def main(name: str, home: str, *arguments: str) -> None:
    """Run one job, after letting go of the starter's folder and open files. Only that job's code is imported."""
    os.chdir(os.sep)  # Windows cannot remove a folder that a process is in, and no system can unmount it
    os.closerange(3, 1024)  # a host waits until every copy of the pipes that it gave a hook is closed
    if not os.path.isdir(home):
        return
    if name == "worker":
        from eunoe.worker import process

        process.main(home)
    elif name == "backup":
        from eunoe.api.backup import create

        create.main(home)
    elif name == "anchors":
        from eunoe.anchors import pending

        pending.main(home, *arguments)
    elif name == "reflect":
        from eunoe.reflect import background as reflection

        reflection.main(home)
    elif name == "sync":
        from eunoe.sync import background as sync

        sync.main(home)


if __name__ == "__main__":
    main(*sys.argv[1:])
