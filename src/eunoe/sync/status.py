"""The status of git sync, and a preview of what it would send. Neither contacts the remote."""

from collections import Counter
from typing import NamedTuple

from eunoe.memories import projects
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.sync import channel, git_command, remotes
from eunoe.sync.remotes import Choice, Failure

_MAX_EXAMPLES = 20


class Share(NamedTuple):
    """How many memories and files one project has, and whether it is left out."""

    project: str | None  # None for what belongs to no project
    memories: int  # deleted ones too
    files: int
    left_out: bool


class SetAside(NamedTuple):
    """A record on the remote that could not be used: where it is, and why."""

    source: str
    cause: str


class Status(NamedTuple):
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


class Reach(NamedTuple):
    """How far a channel has got, and what it has set aside."""

    bit: int
    sent: int
    position: str
    synced_at: float | None
    set_aside: int
    too_new: int
    examples: tuple[SetAside, ...]


def reach(db: Database, name: str) -> Reach:
    """Read the progress of the channel with this name."""
    sql = "SELECT id, sent, position, synced_at FROM channels WHERE name = ?"
    id, sent, position, synced_at = db.row(sql, name) or (0, 0, "", None)
    sql = f"SELECT source, cause FROM set_aside WHERE channel_id = ? AND NOT is_newer LIMIT {_MAX_EXAMPLES}"
    examples = tuple(map(SetAside._make, db.run(sql, id)))
    return Reach(1 << id, sent, position, synced_at, *channel.count_set_aside(db, id), examples)


def shares(db: Database, choice: Choice) -> list[Share]:
    """Count what each project would send under this config."""
    counts = dict(db.run("SELECT reach, count(*) FROM memories GROUP BY 1"))
    files, folders = Counter[int](), list[Share]()
    for name, count in remotes.folders(db.home).items():
        if name and not (owner := projects.named(db, name)):
            folders.append(Share(name, 0, count, any(each.name == name for each in choice.left_out)))
        else:
            files[owner.id if name and owner else 0] += count
    named = [
        Share(each.name, counts.get(each.id, 0), files[each.id], channel.is_among(db, each, choice.left_out))
        for each in _projects(db)
    ]
    return [Share(None, counts.get(0, 0), files[0], False), *named, *folders]


def status(db: Database) -> Status:
    if not (choice := remotes.chosen(db.home)):
        return Status(on=False)
    progress = reach(db, remotes.NAME)
    unsent = "SELECT count(*) FROM changes WHERE id > ? AND kind != 'stub' AND NOT held & ?"
    known = [each for each in _projects(db) if channel.is_among(db, each, choice.left_out)]
    absent = [each.name for each in choice.left_out if not any(channel.is_among(db, one, [each]) for one in known)]
    return Status(
        on=True,
        remote=git_command.shown(choice.url),
        device=changes.device(db),
        background=choice.background,
        prompts=choice.prompts,
        history=choice.history,
        left_out=(*(each.name for each in known), *absent),
        synced_at=progress.synced_at,
        unsent=db.value(unsent, progress.sent, progress.bit),
        set_aside=progress.set_aside,
        too_new=progress.too_new,
        examples=progress.examples,
        failure=remotes.failure(db.home),
    )


def _projects(db: Database) -> list[Project]:
    return [Project(*row) for row in db.run("SELECT id, uid, name FROM projects ORDER BY name")]
