"""The team server on this machine: a new device's first cycle, idle cycles, and 200 devices at once.

    python benchmarks/team.py MEMORIES.jsonl

The file is what `eunoe import` takes. PostgreSQL and two server processes are started as the tests start them. Each
time is of a whole `eunoe` process, and the server's CPU is that of its two processes and of PostgreSQL.
"""

import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from syncing import show, timed

import eunoe as api
from eunoe.sync.team import team_sync
from eunoe.sync.team.client import TOKEN_VARIABLE
from eunoe.team_server import projects

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from cluster import Cluster, Server, enrol, sync

DEVICES = 200


@contextmanager
def watched(cluster, servers):
    def used():
        postgres = psutil.Process(int((cluster.folder / "data/postmaster.pid").read_text().split()[0]))
        total = 0
        for each in (postgres, *postgres.children(), *(psutil.Process(each.process.pid) for each in servers)):
            with suppress(psutil.NoSuchProcess):
                total += sum(each.cpu_times()[:4])
        return total

    before = used()
    yield
    print(f"    the server took {used() - before:.1f} s of CPU", flush=True)


def by_size(folder, rows, count, cluster, servers):
    name, homes = f"of-{count}", [folder / f"{which}-{count}" for which in ("first", "second")]
    cluster.admin(projects.add, name)
    show(f"{count:,} memories: import", timed(homes[0], "import", rows, "--project", name))
    for home, server, what in zip(homes, servers, ("the first device sends", "a new device takes"), strict=True):
        os.environ[TOKEN_VARIABLE] = cluster.add_member(home.name, name)
        timed(home, "cloud", "config", server.url, "--manual")
        with watched(cluster, servers):
            show(f"  {what} them", timed(home, "cloud", "enroll", "--project", name, "--existing", "--yes"))
    with api.open(home=homes[1], project=name) as here:
        print(f"    it has {here.db.value('SELECT count(*) FROM memories'):,}")
    with watched(cluster, servers):
        show("  nothing to do (median of 5)", *(timed(homes[1], "cloud", "sync") for _ in range(5)))
    timed(homes[1], "save", "One more", "Saved after the others.", "--project", name)
    show("  one save is sent", timed(homes[1], "cloud", "sync"))
    show("  one save is taken in", timed(homes[0], "cloud", "sync"))


def at_once(folder, cluster, servers):
    """Each device is a thread with its own store, user and token. All save, and then sync at the same moment."""
    cluster.admin(projects.add, "crowd")
    start, sent = threading.Barrier(DEVICES + 1), threading.Barrier(DEVICES)

    def prepare(n):
        with api.open(home=folder / f"device{n}", project="crowd") as here:
            team_sync.join(here.db, servers[n % 2].url, cluster.add_member(f"device{n}", "crowd"), False)
            enrol(here)
            api.save(here, f"Finding {n}", f"Device {n} found out something of its own.")
            return here.home

    def device(home):
        with api.open(home=home, project="crowd") as here:
            start.wait()
            try:
                sync(here)
            finally:
                sent.wait()
            sync(here)
            return here.db.value("SELECT count(*) FROM memories")

    homes = list(map(prepare, range(DEVICES)))
    with watched(cluster, servers), ThreadPoolExecutor(DEVICES) as pool:
        futures = [pool.submit(device, home) for home in homes]
        start.wait()
        began = time.monotonic()
        errors = [error for each in futures if (error := each.exception())]
        whole = sum(not each.exception() and each.result() == DEVICES for each in futures)
        took = time.monotonic() - began
        print(f"{DEVICES} devices sync twice at once: {took:.1f} s, errors: {errors}, {whole} have every memory")
    for server in servers:
        with closing(httpx2.Client(trust_env=False)) as http:
            lines = http.get(f"{server.url}/metrics").text.splitlines()
        print("   ", *(line.removeprefix("eunoe_requests_total") for line in lines if "_requests_total{" in line))


def main(rows):
    os.environ["EUNOE_SEMANTIC_SEARCH"] = "off"
    lines = rows.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder, closing(Cluster()) as cluster:
        servers = [Server(cluster) for _ in range(2)]
        try:
            servers = [each.ready() for each in servers]
            for count in (10, len(lines)):
                (part := Path(folder, "rows.jsonl")).write_bytes(b"".join(lines[:count]))
                by_size(Path(folder), part, count, cluster, servers)
            at_once(Path(folder), cluster, servers)
        finally:
            for each in servers:
                each.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
