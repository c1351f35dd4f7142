"""The status of git sync, and a preview of what it would send. Neither contacts the remote."""

from collections import Counter
from typing import NamedTuple

from eunoe.memories import projects
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.sync.engine import channel
from eunoe.sync.engine.channel import SetAside
from eunoe.sync.git import git_command, git_sync
from eunoe.sync.remotes import GIT, GitConfig
from eunoe.system.jobs import Failure


class ProjectCounts(NamedTuple):
    """How many memories and files one project has, and whether it is left out."""

    project: str | None  # None for what belongs to no project
    memories: int  # deleted ones too
    files: int
    left_out: bool


class GitStatus(NamedTuple):
    """The state of git sync, as `eunoe sync status` shows it."""

    on: bool
    remote: str | None = None
    device: str | None = None
    background: bool = False
    prompts: bool = False
    history: bool = False
    left_out: tuple[str, ...] = ()
    synced_at: float | None = None
    unsent: int = 0  # changes that the next cycle will look at
    set_aside: int = 0
    too_new: int = 0
    examples: tuple[SetAside, ...] = ()
    failure: Failure | None = None


def project_counts(db: Database, config: GitConfig) -> list[ProjectCounts]:
    """Count each project's memories and files, and say whether this config leaves it out of sync."""
    counts = dict(db.run("SELECT reach, count(*) FROM memories GROUP BY 1"))
    files, folders = Counter[int](), list[ProjectCounts]()
    for name, count in git_sync.count_files(db.home).items():
        owner = projects.by_name(db, name) if name else None
        if name and not owner:
            folders.append(ProjectCounts(name, 0, count, any(each.name == name for each in config.left_out)))
        else:
            files[owner.id if owner else 0] += count
    rows = [ProjectCounts(None, counts.get(0, 0), files[0], False)]
    for each in _projects(db):
        is_left_out = channel.is_left_out(db, each, config.left_out)
        rows.append(ProjectCounts(each.name, counts.get(each.id, 0), files[each.id], is_left_out))
    return rows + folders


def read(db: Database) -> GitStatus:
    """Return the status of git sync, without contacting the remote."""
    if not (config := GIT.read(db.home)):
        return GitStatus(on=False)
    progress = channel.read_progress(db, GIT.name)
    unsent = "SELECT count(*) FROM changes WHERE id > ? AND kind != 'stub' AND NOT held & ?"
    known = [each for each in _projects(db) if channel.is_left_out(db, each, config.left_out)]
    absent = [each.name for each in config.left_out if not any(channel.is_left_out(db, one, [each]) for one in known)]
    return GitStatus(
        on=True,
        remote=git_command.redact_url(config.url),
        device=changes.device_id(db),
        background=config.background,
        prompts=config.prompts,
        history=config.history,
        left_out=(*(each.name for each in known), *absent),
        synced_at=progress.synced_at,
        unsent=db.value(unsent, progress.sent, progress.bit),
        set_aside=progress.set_aside,
        too_new=progress.too_new,
        examples=progress.examples,
        failure=GIT.backoff.failure(db.home),
    )


def _projects(db: Database) -> list[Project]:
    return [Project(*row) for row in db.run("SELECT id, uid, name FROM projects ORDER BY name")]
