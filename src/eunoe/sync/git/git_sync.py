"""Sync with the user's git remote: configuring it, running a cycle, and turning it off."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.files import file_paths
from eunoe.memories import places, projects
from eunoe.memories.workspace import Workspace
from eunoe.store import changes, faults
from eunoe.store.database import Database
from eunoe.sync import background
from eunoe.sync.engine import channel, cycle
from eunoe.sync.engine.channel import LeftOut, Own
from eunoe.sync.engine.cycle import Remote, SyncResult
from eunoe.sync.git import git_command
from eunoe.sync.git.transport import GitTransport
from eunoe.system import clock, jobs
from eunoe.system import home as disk
from eunoe.system.progress import Progress
from eunoe.text import display, intake

NAME, FILE = "git", os.path.join("sync", "git.json")
FAILURES_BEFORE_FAULT = 3  # failures in a row, after which one is logged as a fault


class GitConfig(msgspec.Struct, frozen=True):
    """The git remote, and what is sent to it, as stored in sync/git.json."""

    url: str
    left_out: tuple[LeftOut, ...] = ()
    prompts: bool = False
    history: bool = False
    background: bool = True

    @property
    def audience(self) -> Own:
        return Own(self.left_out, self.prompts, self.history)


class Failure(NamedTuple):
    """How many cycles have failed in a row, and the last cause."""

    times: int
    failed_at: float
    cause: str

    @property
    def rest(self) -> float:
        """Return the seconds until the next try, which double with each failure in a row."""
        return float(min(clock.MINUTE * 2 ** min(self.times - 1, 10), jobs.SYNC_LONGEST_WAIT))


def read_config(home: str) -> GitConfig | None:
    """Return the config, or None if sync is off."""
    return choice if (choice := last_config(home)).url else None


def was_used(db: Database) -> bool:
    """Return whether a git remote has had any memory of this store, even if sync is off now."""
    return bool(db.value("SELECT 1 FROM recipients WHERE recipient = ?", changes.OWN))


def last_config(home: str) -> GitConfig:
    """Return the config even if sync is off, in which case its URL is empty."""
    path = os.path.join(home, FILE)
    text = disk.read(path)
    try:
        return msgspec.json.decode(text, type=GitConfig) if text else GitConfig("")
    except msgspec.DecodeError:
        raise Unavailable(f"{path} cannot be read. Run `eunoe sync off`, then `eunoe sync init` again.") from None


def require_config(home: str) -> GitConfig:
    if not (choice := read_config(home)):
        raise Invalid("Sync is not set up. Run `eunoe sync init REMOTE`, with a private git repository as REMOTE.")
    return choice


def validate_url(typed: str) -> str:
    """Validate a remote as it was typed. A folder is made absolute, since sync runs from anywhere."""
    url = typed.strip()
    if not url or url.startswith("-") or not url.isprintable() or "::" in url.partition("/")[0].partition("[")[0]:
        raise Invalid("That is no git remote. Give one such as git@github.com:you/memories.git, or a folder.")
    is_folder = "://" not in url and (not re.match(r"[^/\\]{2,}:", url) or os.path.exists(url))
    url = os.path.abspath(os.path.expanduser(url)) if is_folder else url
    if is_folder and not os.path.isdir(url):
        raise Invalid(f"There is no repository at {display.line(url)}. `git init --bare` makes one there.")
    return url


def with_left_out(db: Database, choice: GitConfig, add: Sequence[str] = (), remove: Sequence[str] = ()) -> GitConfig:
    """Return the config with projects added to or removed from those left out, by name or by folder."""
    kept = choice.left_out
    for name in remove:
        project = projects.by_name(db, name)
        same = [each for each in kept if each.name == name or (project and channel.is_left_out(db, project, [each]))]
        kept = tuple(each for each in kept if each not in same)
        if not same:
            raise Invalid(f"{display.line(name, 60)} is not left out. `eunoe sync status` shows what is.")
    for name in add:
        if (name == os.curdir or os.sep in name) and os.path.isdir(os.path.expanduser(name)):
            kept += (_entry_for_folder(db, os.path.expanduser(name)),)
        elif not projects.by_name(db, name) and projects.clean_name(name) in count_files(db.home):
            kept += (LeftOut("", projects.clean_name(name)),)
        elif not channel.is_left_out(db, projects.require(db, name), kept):
            kept += (channel.left_out_entry(db, projects.require(db, name)),)
    return msgspec.structs.replace(choice, left_out=tuple(dict.fromkeys(kept)))


def _entry_for_folder(db: Database, path: str) -> LeftOut:
    place = places.locate(os.path.abspath(path))
    if project := projects.recorded(db, place) or projects.recognise(db, place):
        return channel.left_out_entry(db, project)
    return LeftOut("", projects.free_name(db, *projects.default_names(place)), tuple(projects.aliases_of(place)))


def count_files(home: str) -> Counter[str]:
    """Count the memory files in each project's folder. All others count under the empty name."""
    areas = map(file_paths.area, file_paths.walk(home))
    return Counter(projects.as_name(area.name) if area.kind == file_paths.PROJECTS else "" for area in areas)


def configure(home: str, choice: GitConfig, *, check: bool = False) -> None:
    """Save the config. With `check`, do so only if the remote answers."""
    with cycle.lock(home):
        if check:
            GitTransport(home, choice.url).list_branches()
            disk.remove(os.path.join(home, jobs.SYNC_FAILURE))
        disk.write(os.path.join(home, FILE), msgspec.json.encode(choice).decode(), durable=True)
        background.update_schedule(home)


def leave(db: Database) -> None:
    """Turn git sync off, leaving the remote and the store as they are. What is left out is kept for the next time."""
    with cycle.lock(db.home):
        left_out: tuple[LeftOut, ...] = ()
        with suppress(Unavailable):
            left_out = last_config(db.home).left_out
        for name in (FILE, jobs.SYNC_FAILURE):
            disk.remove(os.path.join(db.home, name))
        if left_out:
            disk.write(os.path.join(db.home, FILE), msgspec.json.encode(GitConfig("", left_out)).decode(), durable=True)
        GitTransport(db.home, "").remove_cache()
        with db.write():
            db.run("DELETE FROM channels WHERE name = ?", NAME)
        background.update_schedule(db.home)


def ensure_github_repository(name: str) -> str:
    """Return the URL of the user's private GitHub repository of this name, creating it if there is none."""
    if not re.fullmatch(r"(\w[\w-]*/)?\w[\w.-]*", name):
        raise Invalid("With --github, give a repository's name, such as eunoe-memories.")
    view = "repo", "view", name, "--json", "isPrivate,sshUrl,url"
    if (found := _gh(*view, check=False)) is None:
        _gh("repo", "create", name, "--private", "--description", "Memories kept by Eunoe")
        found = _gh(*view)
    try:
        facts = msgspec.json.decode(found or "", type=_Repository)
    except msgspec.DecodeError:
        raise Unavailable("gh did not describe the repository. Update gh, or give the repository's address.") from None
    if not facts.is_private:
        raise Invalid(f"{name} on GitHub is public, so anyone could read your memories. Give another name.")
    protocol = _gh("config", "get", "git_protocol", "--host", "github.com", check=False) or ""
    return validate_url(facts.ssh_url if protocol.strip() == "ssh" else facts.url)


class _Repository(msgspec.Struct, rename="camel"):
    is_private: bool
    ssh_url: str
    url: str


def _gh(*arguments: str, check: bool = True) -> str | None:
    env = os.environ | {"GH_PROMPT_DISABLED": "1"}
    try:
        done = subprocess.run(["gh", *arguments], input="", capture_output=True, encoding="utf-8", timeout=60, env=env)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        raise Unavailable("--github needs GitHub's `gh`, which is not installed or does not answer.") from None
    if done.returncode and check:
        message = display.line(intake.redact_and_truncate(done.stderr), 300)
        raise Unavailable(f"gh {arguments[1]} failed: {message} `gh auth login` signs you in.")
    return None if done.returncode else done.stdout


def sync(here: Workspace, progress: Progress, *, pull: bool = True, push: bool = True) -> SyncResult:
    """Run one cycle with the git remote. Its outcome decides when the next starts in the background."""
    require_config(home := here.home)
    with cycle.lock(home):
        choice = require_config(home)
        remote = Remote(NAME, git_command.redact_url(choice.url), choice.audience, GitTransport(home, choice.url))
        try:
            done = cycle.run(here, remote, progress, pull=pull, push=push)
        except Exception as error:
            with suppress(OSError):
                record_failure(home, error)
            raise
        disk.remove(os.path.join(home, jobs.SYNC_FAILURE))
        _put_off(home, jobs.SYNC_INTERVAL)
        return done


def read_failure(home: str) -> Failure | None:
    """Return the last failure, unless a cycle has worked since."""
    try:
        return msgspec.json.decode(disk.read(os.path.join(home, jobs.SYNC_FAILURE)), type=Failure)
    except msgspec.DecodeError:
        return None


def record_failure(home: str, error: Exception) -> None:
    times = 1 + (last.times if (last := read_failure(home)) else 0)
    noted = Failure(times, clock.now(), faults.cause(error))
    disk.write(os.path.join(home, jobs.SYNC_FAILURE), msgspec.json.encode(noted).decode())
    _put_off(home, noted.rest)
    if times == FAILURES_BEFORE_FAULT:
        faults.record(home, "sync", error)


def _put_off(home: str, seconds: float) -> None:
    if os.path.exists(os.path.join(home, jobs.SYNC_DUE)):
        jobs.put_off(home, jobs.SYNC_DUE, seconds)
