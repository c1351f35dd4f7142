"""The simulation of `sync_simulation.py`, over two processes of the team server, and with git beside it.

PYTHONPATH=tests/helpers python tests/team_server/team_simulation.py team|both FIRST_SEED SECONDS_OF_CPU
"""

import os
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest.mock import patch

import psutil
import sync_simulation
from cluster import Cluster, Server
from fake_remotes import Bare

from eunoe.api.erasure import erase
from eunoe.errors import EunoeError, Invalid
from eunoe.memories import projects as own_projects
from eunoe.memories import read
from eunoe.store import changes
from eunoe.store.database import digest
from eunoe.sync.engine import cycle, sync_lock, teammates
from eunoe.sync.engine.channel import Enrolment, Team
from eunoe.sync.team.client import TeamClient
from eunoe.sync.team.transport import TeamTransport
from eunoe.system.progress import no_progress
from eunoe.team_server import database, projects

STEPS = sync_simulation.OF_A_TEAM | {"erase": 1, "wipe": 0.5}
TOMBSTONES = "SELECT subject FROM changes WHERE kind = 'tombstone'"
USERS, STREAM = ("ada", "bob", "ada", "cy"), digest("team", "shop")


class Hub:
    is_team = True

    def __init__(self, cluster, servers, bare=None):
        self.cluster, self.bare, self.turns = cluster, bare, count()
        cluster.sql(";".join(f"DELETE FROM {name}" for name in ("projects", "sessions", "tokens", "users", "audit")))
        tokens = {name: cluster.add_member(name) for name in sorted(set(USERS))}
        self.clients = {name: [TeamClient(each.url, token) for each in servers] for name, token in tokens.items()}
        self.wipe()

    def wipe(self):
        with database.connect(self.cluster.url) as db:
            db.execute("DELETE FROM projects")
            projects.add(db, "test", "shop")
            for name in self.clients:
                projects.grant(db, "test", name, "shop")

    def remote(self, device):
        client = self.clients[device.user][next(self.turns) % 2]
        enrolment = Enrolment(own_projects.by_name(device.db, "shop").uid, STREAM)
        return cycle.Remote("team", "server", Team((enrolment,)), TeamTransport(device.db, client, [STREAM]))

    def everything(self):
        return self.cluster.everything().encode() + (self.bare.everything() if self.bare else b"")


class Device(sync_simulation.Device):
    def state(self, is_team):
        """Return the state without verdicts' reasons, which do not go to a team."""
        memories, verdicts, versions = super().state(is_team)
        return [memories, {each[:3] for each in verdicts}, versions]


class Simulation(sync_simulation.Simulation):
    """Ada has two devices, which also share the git remote if there is one. A copy of a home is the same user's."""

    def add_device(self, like=None):
        device = super().add_device(like)
        device.user = like.user if like else USERS[len(self.devices) - 1]
        return device

    def erase(self):
        """Erase a memory that this user began, since no other erasure is meant to reach everyone."""
        here, memory = self.pick("1")
        if teammates.begun_by_teammates(here.db, [memory.uid]):
            raise Invalid
        self.erased_words.update(self.history(memory))
        erase.erase(here, memory.id)
        self.erased.add(memory.uid)

    def check(self):
        """A device keeps no tombstone for a teammate's memory that never reached it, and the checks go by one's."""
        while erase_forks := self.erase_forks():
            for device, memory in erase_forks:
                self.active = device
                self.erased_words.update(self.history(memory))
                erase.erase(self.active.in_project(None), memory.id)
            self.converge()
        first = self.devices[0].db
        with first.write():
            for device in self.devices:
                for uid in device.db.column(TOMBSTONES):
                    changes.append(first, changes.OWN, "tombstone", uid)
        super().check()

    def erase_forks(self):
        """Have teammates erase their forks of an erased memory, which that erasure only hides."""
        buried = {uid for each in self.devices for uid in each.db.column(TOMBSTONES)}
        sql = """SELECT m.id FROM memories m JOIN versions v ON v.memory_id = m.id JOIN changes c ON c.subject = m.uid
                 WHERE v.action = 'forked' AND c.kind = 'withdrawal' GROUP BY 1"""
        found = [(each, memory) for each in self.devices for memory in read.get_many(each.db, each.db.column(sql))]
        return [(each, memory) for each, memory in found if memory.uid in buried]

    def sync(self, **ways):
        device, remotes = self.active, [self.hub.remote(self.active)]
        if self.hub.bare and device.user == "ada":
            remotes += [self.hub.bare.remote(device.home)]
            remotes = remotes if ways else self.random.sample(remotes, self.random.randint(1, 2))
        ways = ways or self.random.choice([{}, {}, {}, {"pull": False}, {"push": False}])
        with sync_lock.hold(device.here.home):
            done = [cycle.run(device.here, each, no_progress, **ways) for each in remotes]
        return cycle.SyncResult(*(sum(rest, first) for first, *rest in zip(*done, strict=True)))


def simulate(kind, seed, folder, cluster, servers):
    hub = Hub(cluster, servers, Bare(folder / "remote.git") if kind == "both" else None)
    with patch.dict(sync_simulation.OF_A_TEAM, STEPS), patch.object(sync_simulation, "Device", Device):
        return Simulation(seed, folder, hub).run()


def main(kind, seeds, budget):
    total, failed = Counter(), []
    with closing(Cluster()) as cluster:
        servers = [Server(cluster, "--rate", "1000000") for _ in range(2)]
        try:
            postgres = psutil.Process(int((cluster.folder / "data/postmaster.pid").read_text().split()[0]))
            others = [postgres, *(psutil.Process(each.ready().process.pid) for each in servers)]
            for seed in seeds:
                with tempfile.TemporaryDirectory() as folder:
                    try:
                        total += simulate(kind, seed, Path(folder), cluster, servers)
                    except (AssertionError, EunoeError) as error:
                        failed.append(seed)
                        print(
                            f"Seed {seed}: {error!r} in {traceback.extract_tb(error.__traceback__)[-1].line}"[:1500],
                            flush=True,
                        )
                print(f"{seed}", end="\r", flush=True)
                if (used := sum(os.times()[:4]) + sum(sum(each.cpu_times()[:4]) for each in others)) > budget:
                    break
        finally:
            for each in servers:
                each.kill()
    print(f"Seeds {seeds[0]} to {seed}, in {used:.0f} s of CPU. Failed: {failed}. {dict(total)}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    os.environ["EUNOE_SEMANTIC_SEARCH"] = "off"
    main(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[2]) + 1000), float(sys.argv[3]))
