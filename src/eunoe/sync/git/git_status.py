"""The status of git sync, and a preview of what it would send. Neither contacts the remote."""

from collections import Counter
from typing import NamedTuple

from eunoe.memories import projects
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.sync.engine import channel
from eunoe.sync.git import git_command, git_sync
from eunoe.sync.git.git_sync import Failure, GitConfig

_MAX_EXAMPLES = 20


class ProjectCounts(NamedTuple):
    """How many memories and files one project has, and whether it is left out."""

    project: str | None  # None for what belongs to no project
    memories: int  # deleted ones too
    files: int
    left_out: bool


class SetAside(NamedTuple):
    """A record on the remote that could not be used: where it is, and why."""

    source: str
    cause: str


class GitStatus(NamedTuple):
    """What `eunoe sync status` shows."""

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


class ChannelProgress(NamedTuple):
    """How far a channel has got, and what it has set aside."""

    bit: int
    sent: int
    position: str
    synced_at: float | None
    set_aside: int
    too_new: int
    examples: tuple[SetAside, ...]


def channel_progress(db: Database, name: str) -> ChannelProgress:
    """Read the progress of the channel with this name."""
    sql = "SELECT id, sent, position, synced_at FROM channels WHERE name = ?"
    id, sent, position, synced_at = db.row(sql, name) or (0, 0, "", None)
    sql = f"SELECT source, cause FROM set_aside WHERE channel_id = ? AND NOT is_newer LIMIT {_MAX_EXAMPLES}"
    examples = tuple(map(SetAside._make, db.run(sql, id)))
    return ChannelProgress(1 << id, sent, position, synced_at, *channel.count_set_aside(db, id), examples)


def project_counts(db: Database, choice: GitConfig) -> list[ProjectCounts]:
    """Count what each project would send under this config."""
    counts = dict(db.run("SELECT reach, count(*) FROM memories GROUP BY 1"))
    files, folders = Counter[int](), list[ProjectCounts]()
    for name, count in git_sync.count_files(db.home).items():
        if name and not (owner := projects.by_name(db, name)):
            folders.append(ProjectCounts(name, 0, count, any(each.name == name for each in choice.left_out)))
        else:
            files[owner.id if name and owner else 0] += count
    named = [
        ProjectCounts(each.name, counts.get(each.id, 0), files[each.id], channel.is_left_out(db, each, choice.left_out))
        for each in _projects(db)
    ]
    return [ProjectCounts(None, counts.get(0, 0), files[0], False), *named, *folders]


def read(db: Database) -> GitStatus:
    if not (choice := git_sync.read_config(db.home)):
        return GitStatus(on=False)
    progress = channel_progress(db, git_sync.NAME)
    unsent = "SELECT count(*) FROM changes WHERE id > ? AND kind != 'stub' AND NOT held & ?"
    known = [each for each in _projects(db) if channel.is_left_out(db, each, choice.left_out)]
    absent = [each.name for each in choice.left_out if not any(channel.is_left_out(db, one, [each]) for one in known)]
    return GitStatus(
        on=True,
        remote=git_command.redact_url(choice.url),
        device=changes.device_id(db),
        background=choice.background,
        prompts=choice.prompts,
        history=choice.history,
        left_out=(*(each.name for each in known), *absent),
        synced_at=progress.synced_at,
        unsent=db.value(unsent, progress.sent, progress.bit),
        set_aside=progress.set_aside,
        too_new=progress.too_new,
        examples=progress.examples,
        failure=git_sync.read_failure(db.home),
    )


def _projects(db: Database) -> list[Project]:
    return [Project(*row) for row in db.run("SELECT id, uid, name FROM projects ORDER BY name")]
