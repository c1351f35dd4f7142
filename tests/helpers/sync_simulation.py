"""Devices that work offline, crash, are copied and sync in any order, over any remote of `fake_remotes.py`.

python tests/helpers/sync_simulation.py memory|git|team FIRST_SEED LAST_SEED
"""

import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random
from unittest.mock import patch

from fake_remotes import Bare, Relay, TeamRelay, in_home

from eunoe.api import curate, manage_projects, save
from eunoe.api.erasure import erase
from eunoe.errors import Invalid
from eunoe.memories import projects, read
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.sync.engine import cycle, sync_lock
from eunoe.system.progress import no_progress

STEPS = {
    "save": 5,
    "edit": 12,
    "sync": 16,
    "crash": 3,
    "delete": 2,
    "restore": 2,
    "erase": 1,
    "move": 3,
    "mark": 3,
    "judge": 4,
    "merge": 0.4,
    "rename": 0.4,
    "copy": 0.7,
    "wipe": 0.5,
}
# Teammates share one project and none of their own data, so they agree on less.
OF_A_TEAM = {name: STEPS[name] for name in ("save", "edit", "sync", "crash", "delete", "restore", "judge", "copy")}
PROJECTS = ("shop", "blog", "docs")


class Crash(BaseException):
    pass


class Device:
    def __init__(self, home, skew):
        self.home, self.skew = home, skew
        self.db = Database(str(home))
        self.here = Workspace(self.db, str(home))

    def in_project(self, project):
        self.here.project_name = project or PROJECTS[0]
        return self.here

    def uids(self):
        return set(self.db.column("SELECT uid FROM memories"))

    def state(self, is_team):
        """What devices must agree on, and its versions. A project is known by the least of its uids.

        Text that was edited out or deleted before it left is on one device only.
        """
        same = """(SELECT min(uid) FROM (SELECT p.uid UNION SELECT substr(alias, 5) FROM aliases
                                         WHERE project_id = p.id AND alias LIKE 'uid:%'))"""
        own = "0" if is_team else f"{same}, pinned, muted, reviewed_at, m.updated_at"
        memories = f"""SELECT m.uid, v.title, v.content, m.type, m.scope, m.topic_key, m.superseded_by NOTNULL,
                              {own},
                              m.id IN (SELECT memory_id FROM passages)
                       FROM memories m JOIN versions v ON v.id = version_id LEFT JOIN projects p ON p.id = project_id
                       WHERE m.deleted_at IS NULL"""
        reason = "NULL" if is_team else "reason"  # which does not go to a team
        verdicts = f"""SELECT a.uid, b.uid, verdict, {reason} FROM relations JOIN memories a ON a.id = from_id
                       JOIN memories b ON b.id = to_id
                       WHERE verdict != 'pending' AND a.deleted_at IS NULL AND b.deleted_at IS NULL"""
        return [set(self.db.run(sql)) for sql in (memories, verdicts, "SELECT uid, content FROM versions")]


class Simulation:
    def __init__(self, seed, folder, hub):
        self.random, self.folder, self.hub, self.time = Random(seed), folder, hub, 1.8e9
        self.devices, self.active, self.tally = [], None, Counter()
        self.written = {}  # each acknowledged text, with the uid of its memory
        self.replaced = set()  # texts that someone wrote over who had them in view or in the history
        self.erased_words = set()
        self.begun, self.deleted, self.restored, self.erased = set(), set(), set(), set()  # uids
        self.words = (f"zq{n}x" for n in range(10**9))

    def run(self, steps=60):
        odds = OF_A_TEAM if self.hub.is_team else STEPS
        with ExitStack() as stack:
            stack.enter_context(patch("eunoe.system.clock.now", self.now))
            stack.enter_context(patch("os.urandom", Random(self.random.random()).randbytes))
            stack.enter_context(patch("time.sleep", lambda _: None))
            stack.callback(lambda: [device.db.close() for device in self.devices])
            for _ in range(self.random.randint(3, 4)):
                self.add_device()
            for step in ["save", "sync"] * 2 + self.random.choices(list(odds), list(odds.values()), k=steps):
                self.active = self.random.choice(self.devices)
                with suppress(Invalid):
                    getattr(self, step)()
                    self.tally[step] += 1
            self.converge()
            self.check()
        return self.tally

    def now(self):
        self.time += 1
        return self.time + (self.active.skew if self.active else 0)

    def add_device(self, like=None):
        home = self.folder / f"home{len(self.devices)}"
        if like:
            like.db.truncate_wal()
            shutil.copytree(like.home, home)
        self.devices.append(device := Device(home, self.random.choice([0, 0, 90, -3600, 4e7, -4e7])))
        if self.hub.is_team:
            device.in_project(None).ensure_project()
        return device

    def pick(self, where="deleted_at IS NULL"):
        if not (ids := self.active.db.column(f"SELECT id FROM memories WHERE {where} ORDER BY uid")):
            raise Invalid
        (memory,) = read.get_many(self.active.db, [self.random.choice(ids)])
        return self.active.in_project(memory.project), memory

    def history(self, memory):
        return set(self.active.db.column("SELECT content FROM versions WHERE memory_id = ?", memory.id))

    def wrote(self, word, memory):
        self.begun |= {memory.uid} if self.history(memory) == {word} else set()
        self.replaced |= self.history(memory) - {word}
        self.written[word] = memory.uid

    def save(self):
        word, choice = next(self.words), self.random.choice
        labels = {"scope": choice(["project"] * 3 + ["personal"]), "topic_key": choice([None, None, "key"])}
        project = choice(PROJECTS)
        if self.hub.is_team:
            project, labels["scope"] = None, "project"
        self.wrote(word, save.save(self.active.in_project(project), word, word, **labels).memory)

    def edit(self):
        (here, memory), word = self.pick(), next(self.words)
        self.wrote(word, save.edit(here, memory.id, title=word, content=word).memory)

    def move(self):
        here, memory = self.pick()
        moves = [{"scope": "personal"}, {"type": "preference"}, *({"project": name} for name in PROJECTS)]
        save.edit(here, memory.id, **self.random.choice(moves))

    def delete(self):
        here, memory = self.pick()
        self.deleted.add(curate.delete(here, memory.id).uid)

    def restore(self):
        here, memory = self.pick("deleted_at")
        self.restored.add(curate.restore(here, memory.id).uid)

    def erase(self):
        here, memory = self.pick("1")
        self.erased_words.update(self.history(memory))
        erase.erase(here, memory.id)
        self.erased.add(memory.uid)

    def mark(self):
        here, memory = self.pick()
        self.random.choice(
            [
                lambda: curate.pin(here, memory.id, not memory.pinned),
                lambda: curate.mute(here, memory.id, not memory.muted),
                lambda: curate.mark_reviewed(here, memory.id),
            ]
        )()

    def judge(self):
        _, a = self.pick()
        here, b = self.pick(f"deleted_at IS NULL AND id != {a.id} AND reach = {a.project_id or 0}")
        verdict = self.random.choice(["supersedes", "supersedes", "related"])
        curate.relate(here, a.id, b.id, verdict, curate.Grounds(f"at {self.time}"))

    def merge(self):
        source, target = self.random.sample(PROJECTS, 2)
        manage_projects.merge(self.active.here, [source], target, apply=True)

    def rename(self):
        manage_projects.rename(self.active.db, self.random.choice(PROJECTS), self.random.choice(["one", "two"]))

    def copy(self):
        """Copy a device's home. Half of the copies are of a whole disk, which the device cannot detect."""
        if len(self.devices) == 5:
            raise Invalid
        twin = self.add_device(like=self.active)
        if self.random.random() < 0.5:
            twin.db.run("DELETE FROM meta WHERE name = 'place'")

    def wipe(self):
        self.hub.wipe()

    def sync(self, **ways):
        ways = ways or self.random.choice([{}, {}, {}, {"pull": False}, {"push": False}])
        with sync_lock.hold(self.active.here.home):
            return cycle.run(self.active.here, self.hub.remote(self.active.home), no_progress, **ways)

    def crash(self):
        """Crash a sync at a random request to the store, perhaps just after the remote has taken a push."""
        db, left = self.active.db, int(2 ** self.random.uniform(2, 8.5))

        def run(sql, *values):
            nonlocal left
            if (left := left - 1) < 0 and sql != "ROLLBACK":
                raise Crash
            return Database.run(db, sql, *values)

        with suppress(Crash), patch.object(db, "run", run):
            self.sync()
        self.tally["crashed"] += left < 0

    def converge(self):
        for _ in range(8):
            moved = 0
            for device in self.devices:
                self.active = device
                done = self.sync(pull=True)
                assert not (done.set_aside or done.too_new or done.notes), done
                moved += done.received + done.sent
            if not moved:
                return
        raise AssertionError("The devices never fall silent")

    def check(self):
        first, *others = self.devices
        memories, verdicts, versions = first.state(self.hub.is_team)
        all_have_all = all(first.uids() == other.uids() for other in others)
        for other in others:
            its_memories, its_verdicts, its_versions = other.state(self.hub.is_team)
            if not all_have_all:  # a chain of verdicts may pass through a memory that never left
                memories, its_memories = (
                    {(*row[:6], None, *row[7:]) for row in each} for each in (memories, its_memories)
                )
            apart = its_memories ^ memories, its_verdicts ^ verdicts
            assert not any(apart), apart
            versions |= its_versions
        assert len(dict(versions)) == len(versions), "a version has two texts"
        live = {row[2] for row in memories}
        uids = {uid for device in self.devices for uid in device.uids()}
        kept = {content for _, content in versions}
        buried = set(first.db.column("SELECT subject FROM changes WHERE kind = 'tombstone'"))
        assert self.erased <= buried
        assert not uids & buried
        assert not {row[0] for row in memories} & (self.deleted - self.restored), "a deletion was undone"
        assert not (buried - self.erased) & self.begun, "only forks go with a memory"
        for word, uid in self.written.items():
            if uid not in buried and word not in self.erased_words:
                assert word in kept, f"{word} is lost"
                # A text that met another is a memory of its own, which may have been deleted in turn.
                sql = "SELECT m.uid FROM versions JOIN memories m ON m.id = memory_id WHERE content = ?"
                is_deleted = any(self.deleted.intersection(each.db.column(sql, word)) for each in self.devices)
                assert word in live or word in self.replaced or is_deleted, f"{word} is out of sight"
        if gone := self.written.keys() - kept:
            for place in [self.hub.everything(), *(in_home(device.home) for device in self.devices)]:
                assert not gone & {word.decode() for word in re.findall(rb"zq\d+x", place)}, "erased text is left"
        assert not any(
            projects.by_name(first.db, f"project-{uid[:6]}") for uid in first.db.column("SELECT uid FROM projects")
        )
        self.tally["forks"] += first.db.value("SELECT count(*) FROM versions WHERE action = 'forked'")


def simulate(kind, seed, folder):
    hub = Bare(folder / "remote.git") if kind == "git" else {"memory": Relay, "team": TeamRelay}[kind](Random(seed))
    return Simulation(seed, folder, hub).run()


if __name__ == "__main__":
    os.environ["EUNOE_SEMANTIC_SEARCH"] = "off"
    total, failed = Counter(), []
    for seed in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
        with tempfile.TemporaryDirectory() as folder:
            try:
                total += simulate(sys.argv[1], seed, Path(folder))
            except AssertionError as error:
                failed.append(seed)
                print(f"Seed {seed}: {error!r}", flush=True)
    print(f"Failed: {failed}. {dict(total)}. {sum(os.times()[:4]):.0f} s of CPU, {time.process_time():.0f} in Python.")
    sys.exit(bool(failed))
