"""Unpacks the data that a release wrote, and compares what today's commands print with what that release printed."""

import json
import lzma
import os
import subprocess
import tarfile
import time
from contextlib import chdir
from pathlib import Path
from unittest import mock

from click.testing import CliRunner
from support import Eunoe

from eunoe.cli.app import program
from eunoe.system import clock, date_parsing, jobs

VERSION1 = Path(__file__).parents[1] / "fixtures" / "released" / "version1"
WRITTEN_IN = Path("/tmp/eunoe-release")  # the only folder that the fixtures name
REMOTE = "git@git.example.com:ada/memories.git"
OF_THE_CHECKOUT = ("state", "drift", "caveats", "anchors")  # the keys of a memory that its code decides
_OF_THE_DEVICE = ("id", "superseded_by", "worktree", "session", *OF_THE_CHECKOUT)
_FILES_WITH_PATHS = ("*/.gitconfig", "*/.eunoe/off", "*/.eunoe/spool/*.json", "*/.claude/projects/*/*.jsonl")


def unpack(folder, *archives):
    """Extracts archives of version 1, and points the paths in their text files at `folder`.

    Databases stay byte for byte as the release wrote them, so to Eunoe each checkout has moved.
    """
    for archive in archives:
        with tarfile.open(VERSION1 / f"{archive}.tar.xz") as tar:
            tar.extractall(folder, filter="tar")
    for pattern in _FILES_WITH_PATHS:
        for path in folder.glob(pattern):
            path.write_bytes(path.read_bytes().replace(WRITTEN_IN.as_posix().encode(), folder.as_posix().encode()))
    for home in folder.glob("*/.eunoe"):
        jobs.BACKUP.schedule(str(home))  # or a background backup would race with the test


def unpack_backup(folder):
    """Extracts the backup of version 1, and returns its path."""
    path = folder / "backup.db"
    path.write_bytes(lzma.decompress((VERSION1 / "backup.db.xz").read_bytes()))
    return path


def set_clock(monkeypatch):
    """Makes this process's clock run on from just after version 1 was written. Call it before `unpack`."""
    offset = date_parsing.parse("2027-01-02T10:00Z") - time.time()
    monkeypatch.setattr(clock, "now", lambda: time.time() + offset)


def machine(user_home):
    """Returns the program as run in the clone of the shop in an unpacked user's folder."""
    return Eunoe(user_home / "shop", user_home / ".eunoe", HOME=str(user_home), USERPROFILE=str(user_home))


def recorded(name):
    """Returns what the release printed for the "laptop" or the "team"."""
    return json.loads((VERSION1 / "expected.json").read_text("utf-8"))[name]


class InProcess(Eunoe):
    """Runs commands in the test's own process, since reading a whole home takes some sixty of them."""

    def run(self, *arguments, stdin=""):
        with chdir(self.folder), mock.patch.dict(os.environ, self.env):
            done = CliRunner().invoke(program, list(map(str, arguments)), stdin, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def in_process(eunoe):
    return InProcess(eunoe.folder, eunoe.home, **eunoe.env)


def read_memories(eunoe):
    """Returns every memory with its versions, verdicts and anchors, by number."""
    listed = [eunoe.json("recent", "--all-projects", "-n", 1000, *more) for more in ([], ["--deleted"])]
    pairs = eunoe.json("conflicts", "list", "--all-projects", "--verdict", "supersedes")["pairs"]
    ids = {memory["id"] for page in listed for memory in page["memories"]} | {pair["to_id"] for pair in pairs}
    return {str(id): eunoe.json("show", id, "--versions") for id in sorted(ids)}


def read_files(eunoe):
    """Returns the memory files' text by path."""
    files = eunoe.home / "files"
    return {path.relative_to(files).as_posix(): path.read_text("utf-8") for path in sorted(files.rglob("*.md"))}


def read_everything(eunoe):
    """Returns all that the commands show of a home."""
    conversations = [each["id"] for each in eunoe.json("history", "list", "--all-projects")["sessions"]]
    runs = eunoe.json("reflect", "log", "--all-projects")["runs"]
    return {
        "stats": eunoe.json("stats"),
        "projects": eunoe.json("projects", "list"),
        "memories": read_memories(eunoe),
        "sessions": eunoe.json("session", "list", "--all-projects"),
        "activity": eunoe.json("activity", "--all-projects"),
        "history": {session: eunoe.json("history", "show", session) for session in conversations},
        "reflections": [eunoe.json("reflect", "log", run["id"]) for run in runs],
        "inbox": eunoe.json("inbox", "list", "--all-projects"),
        "files": read_files(eunoe),
        "file_list": eunoe.json("files", "list", "--all-projects"),
        "file_log": eunoe.json("files", "log", "--all-projects"),
        "settings": eunoe.json("config", "list"),
    }


def as_synced(memories):
    """Returns memories by uid, without the numbers and the order of arrival that each device has for itself."""

    def pick(rows, *keys):
        return sorted(([row[key] for key in keys] for row in rows), key=str)

    synced = {}
    for memory in memories.values():
        shared = {key: value for key, value in memory.items() if key not in _OF_THE_DEVICE}
        shared["versions"] = pick(memory["versions"], "created_at", "action", "origin", "author", "title", "content")
        shared["relations"] = pick(memory["relations"], "from_title", "verdict", "to_title", "reason")
        synced[memory["uid"]] = shared
    return synced


def differences(then, now, ignoring=(), path=""):
    """Lists each recorded value that is missing or different now. Output may gain keys, but not items of a list."""
    if isinstance(then, dict) and isinstance(now, dict):
        found = []
        for key in then:
            if key not in ignoring:
                found += differences(then[key], now.get(key, "(missing)"), ignoring, f"{path}/{key}")
        return found
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        found = []
        for n, (old, new) in enumerate(zip(then, now, strict=True)):
            found += differences(old, new, ignoring, f"{path}/{n}")
        return found
    return [] if then == now else [f"{path}: was {then!r}, is {now!r}"]
