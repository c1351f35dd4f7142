"""Sync remotes for tests. Each has `remote(home)` for a device to sync with, `wipe()`, `everything()` and `is_team`."""

import json
import shutil
import subprocess
from contextlib import closing

from eunoe.store.database import Database
from eunoe.sync.engine.channel import Enrolment, Own, Team
from eunoe.sync.engine.cycle import Remote
from eunoe.sync.git.transport import GitTransport
from eunoe.sync.protocol.transport import Envelope, PulledPage, RemoteState


class Relay:
    """A list of envelopes in memory. Given a random source, it delivers them shuffled and repeated."""

    is_team = False

    def __init__(self, random=None):
        self.random, self.envelopes, self.generation = random, [], 0

    def remote(self, home, audience=None, user=None, name="relay"):
        return Remote(name, "memory", audience or Own(), _RelayTransport(self, user))

    def wipe(self):
        self.envelopes, self.generation = [], self.generation + 1

    def everything(self):
        return b"\n".join(envelope.line for envelope in self.envelopes)


class TeamRelay(Relay):
    """A relay for a team: each home is a teammate's, with one enrolled project. Records come in order, some twice."""

    is_team = True

    def remote(self, home):
        with closing(Database(str(home))) as db:
            enrolment = Enrolment(db.value("SELECT uid FROM projects") or "", "5" * 32)
        return super().remote(home, Team((enrolment,)), home.name, "team")


class _RelayTransport:
    def __init__(self, relay, user):
        self.relay, self.user = relay, user

    def open(self, device, position):
        return RemoteState(is_lost=bool(position) and json.loads(position)[0] != self.relay.generation)

    def pull(self, position):
        relay, random = self.relay, self.relay.random
        start, end = json.loads(position or "[0, 0]")[1], len(relay.envelopes)
        news = [each._replace(author=None if each.author == self.user else each.author) for each in relay.envelopes]
        old, news = news[:start], news[start:]
        if random and news and relay.is_team:
            news += random.choices(old + news, k=random.randrange(4))
        elif random and news:
            news += random.choices(old + news, k=random.randrange(4))
            random.shuffle(news)
            cut = random.randrange(len(news))
            yield PulledPage(news[:cut], json.dumps([relay.generation, start]))
            news = news[cut:]
        if news:
            yield PulledPage(news, json.dumps([relay.generation, end]))

    def push(self, device, position, envelopes):
        self.relay.envelopes += [Envelope(each.line, each.stream, self.user) for each in envelopes]
        return position or json.dumps([self.relay.generation, 0])

    def scrub(self, clean):
        if not self.user:
            cleaned = [each._replace(line=each.line and clean(each.line)) for each in self.relay.envelopes]
            if cleaned != self.relay.envelopes:
                self.relay.envelopes, self.relay.generation = (
                    [each for each in cleaned if each.line],
                    self.relay.generation + 1,
                )


class Bare:
    """A real git repository."""

    is_team = False

    def __init__(self, path):
        self.path = path
        self.wipe()

    def __str__(self):
        return str(self.path)

    def remote(self, home):
        return Remote("git", str(self), Own(), GitTransport(str(home), str(self)))

    def wipe(self):
        shutil.rmtree(self.path, ignore_errors=True)
        subprocess.run(["git", "init", "-q", "--bare", "--template=", self.path], check=True)

    def everything(self):
        """Return the bytes of every object that its refs reach."""
        ids = git_bytes(self.path, "rev-list", "--all", "--objects", "--no-object-names")
        return git_bytes(self.path, "cat-file", "--batch", stdin=ids)


def git_bytes(folder, *arguments, stdin=b""):
    return subprocess.run(["git", "--git-dir", folder, *arguments], input=stdin, capture_output=True, check=True).stdout


def in_home(home):
    """Return every byte of a home, and every object of its git cache, reachable or not."""
    found = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    if (cache := home / "sync" / "git").exists():
        found.append(git_bytes(cache, "cat-file", "--batch-all-objects", "--batch"))
    return b"".join(found)
