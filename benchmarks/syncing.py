"""Sync through a git remote on this machine: a new device's first cycle, and cycles with little or nothing to do.

    python benchmarks/syncing.py MEMORIES.jsonl

The file is what `eunoe import` takes. Each time is of a whole `eunoe` process, with the git that it runs.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(home, *arguments):
    """Seconds on the clock, and of CPU."""
    env = os.environ | {"EUNOE_HOME": str(home), "EUNOE_SEMANTIC_SEARCH": "off"}
    start, before = time.monotonic(), sum(os.times()[2:4])
    subprocess.run(["eunoe", *map(str, arguments)], env=env, cwd=home.parent, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start, sum(os.times()[2:4]) - before


def show(what, *runs):
    wall, cpu = (statistics.median(each) for each in zip(*runs, strict=True))
    print(f"{what:<48} {wall:7.2f} s {cpu:7.2f} s of CPU", flush=True)


def measure(folder, rows, count):
    first, second, remote = folder / "first", folder / "second", folder / "remote.git"
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    show(f"{count:,} memories: import", timed(first, "import", rows, "--project", "big"))
    show("  the first device sends them", timed(first, "sync", "init", remote, "--manual"))
    show("  a new device takes them in", timed(second, "sync", "init", remote, "--manual"))
    show("  nothing to do (median of 9)", *(timed(second, "sync") for _ in range(9)))
    timed(second, "save", "One more", "Saved after the others.", "--project", "big")
    show("  one save is sent", timed(second, "sync"))
    show("  one save is taken in", timed(first, "sync"))
    timed(first, "delete", 1, "--hard", "--yes", "--project", "big")
    show("  the oldest is erased from the remote", timed(first, "sync"))
    show("  the other device follows that", timed(second, "sync"))


def main(rows):
    lines = rows.read_bytes().splitlines(keepends=True)
    for count in (10, len(lines)):
        with tempfile.TemporaryDirectory() as folder:
            (part := Path(folder, "rows.jsonl")).write_bytes(b"".join(lines[:count]))
            measure(Path(folder), part, count)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
