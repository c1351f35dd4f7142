"""Sync with the user's git remote: configuring it, running a cycle, and turning it off."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.files import file_paths
from eunoe.memories import places, projects
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.sync.engine import channel, cycle, sync_lock
from eunoe.sync.engine.channel import LeftOut, Own
from eunoe.sync.engine.cycle import Remote, SyncResult
from eunoe.sync.git import git_command
from eunoe.sync.git.transport import GitTransport
from eunoe.sync.remotes import GIT, GitConfig
from eunoe.system.progress import Progress
from eunoe.text import display


def sync(here: Workspace, progress: Progress, *, pull: bool = True, push: bool = True) -> SyncResult:
    """Sync once with the git remote, record the success or failure, and schedule the next background sync."""
    GIT.require(here.home)  # before waiting for the lock
    with sync_lock.hold(here.home):
        config = GIT.require(here.home)
        audience, transport = Own(config.left_out, config.prompts, config.history), GitTransport(here.home, config.url)
        remote = Remote(GIT.name, git_command.redact_url(config.url), audience, transport)
        with GIT.recording_outcome(here.home):
            return cycle.run(here, remote, progress, pull=pull, push=push)


def last_config(home: str) -> GitConfig:
    """Return the git sync config even if sync is off, in which case its URL is empty."""
    return GIT.read_even_if_off(home) or GitConfig("")


def validate_url(typed: str) -> str:
    """Return a git remote's URL as it is to be stored, or raise. A folder is made absolute."""
    url = typed.strip()
    if not url or url.startswith("-") or not url.isprintable() or "::" in url.partition("/")[0].partition("[")[0]:
        raise Invalid("That is no git remote. Give one such as git@github.com:you/memories.git, or a folder.")
    is_folder = "://" not in url and (not re.match(r"[^/\\]{2,}:", url) or os.path.exists(url))
    url = os.path.abspath(os.path.expanduser(url)) if is_folder else url
    if is_folder and not os.path.isdir(url):
        raise Invalid(f"There is no repository at {display.line(url)}. `git init --bare` makes one there.")
    return url


def with_left_out(db: Database, config: GitConfig, add: Sequence[str] = (), remove: Sequence[str] = ()) -> GitConfig:
    """Return the config with projects added to or removed from those left out, by name or by folder."""
    kept = config.left_out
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
    return msgspec.structs.replace(config, left_out=tuple(dict.fromkeys(kept)))


def _entry_for_folder(db: Database, path: str) -> LeftOut:
    place = places.locate(os.path.abspath(path))
    if project := projects.recorded(db, place) or projects.recognise(db, place):
        return channel.left_out_entry(db, project)
    return LeftOut("", projects.free_name(db, *projects.default_names(place)), tuple(projects.aliases_of(place)))


def count_files(home: str) -> Counter[str]:
    """Count the memory files in each project's folder. All others count under the empty name."""
    areas = map(file_paths.area, file_paths.walk(home))
    return Counter(projects.as_name(area.name) if area.kind == file_paths.PROJECTS else "" for area in areas)


def configure(home: str, config: GitConfig, *, check: bool = False) -> None:
    """Save the git sync config, and schedule or stop background sync. With `check`, raise unless the remote answers."""
    with sync_lock.hold(home):
        if check:
            GitTransport(home, config.url).list_branches()
            GIT.backoff.clear(home)
        GIT.write(home, config)


def leave(db: Database) -> None:
    """Turn git sync off and delete its cache. The remote, the memories and the list of left-out projects stay."""
    with sync_lock.hold(db.home):
        left_out: tuple[LeftOut, ...] = ()
        with suppress(Unavailable):
            left_out = last_config(db.home).left_out
        GitTransport(db.home, "").remove_cache()
        GIT.remove(db, GitConfig("", left_out) if left_out else None)
