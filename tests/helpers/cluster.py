"""A PostgreSQL cluster of the tests' own, on a private socket, and processes of the team server on it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from glob import glob
from pathlib import Path

import psycopg

from eunoe.sync.team import enrolment, team_sync
from eunoe.system.progress import no_progress
from eunoe.team_server import accounts, database, projects


def programs():
    """Return the folder of PostgreSQL's programs, or None."""
    found = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="eunoe-pg-"))  # short, for the socket, and open to `nobody`
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.url = f"postgresql://eunoe@/eunoe?host={self.folder}"
        self.run("initdb", "-D", "data", "-U", "eunoe", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust")
        self.start()
        self.run("createdb", "-h", self.folder, "-U", "eunoe", "eunoe")

    def run(self, program, *arguments):
        command, env = [programs() / program, *arguments], {"PATH": os.defpath, "LC_ALL": "C"}
        done = subprocess.run(command, cwd=self.folder, env=env, user=self.user, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {self.folder} -c listen_addresses=''", "start")

    def stop(self):
        """Stop without a checkpoint, as in a crash."""
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def sql(self, statement, *values):
        with psycopg.connect(self.url) as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def everything(self):
        """Return every row of every table, and the planner's samples."""
        with psycopg.connect(self.url) as db:
            tables = [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
            selects = [f"SELECT t::text FROM {name} t" for name in [*tables, "pg_stats"]]
            return "\n".join(row for (row,) in db.execute(" UNION ALL ".join(selects)))

    @contextmanager
    def holding(self, statement):
        """Run a statement, and keep its transaction open for the block."""
        with closing(psycopg.connect(self.url)) as db:
            db.execute(statement)
            yield db

    def waiting(self):
        """Count the sessions that wait for a lock."""
        return self.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'")[0][0]

    def admin(self, work, *arguments, **options):
        with database.connect(self.url) as db:
            return work(db, "admin:test", *arguments, **options)

    def add_member(self, name, *writes, reads=()):
        """Add a user who may write to some projects and read others, and return their token."""
        with database.connect(self.url) as db:
            accounts.add(db, "admin:test", name)
            for project in (*writes, *reads):
                projects.grant(db, "admin:test", name, project, may_write=project in writes)
            return accounts.issue_token(db, "admin:test", name)[1]


class Server:
    def __init__(self, cluster, *options):
        self.cluster, self.options, self.port = cluster, options, 0
        self.log = cluster.folder / f"server-{id(self)}.log"
        self.launch()

    def launch(self):
        env = {"HOME": str(self.cluster.folder / "home"), database.URL_VARIABLE: self.cluster.url}
        command = [sys.executable, "-m", "eunoe", "cloud", "serve", "--json", "--port", str(self.port), *self.options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log)

    def ready(self):
        self.url = json.loads(self.process.stdout.readline() or self.log.read_text())["url"]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


def enrol(here, name=None, existing=True):
    enrolment.enrol(here, enrolment.plan(here, name, existing=existing, keep_in_git=False), keep_in_git=False)


def sync(*devices):
    """Run one cycle of each device in turn, and return the last one's result."""
    return [team_sync.sync(here, no_progress) for here in devices][-1]
