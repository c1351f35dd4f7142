"""The two remotes that a home can have, git and a team: their config files, their failures, and the schedule."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.store import faults, retractions
from eunoe.store.database import Database
from eunoe.store.retractions import Retraction
from eunoe.sync.engine.channel import LeftOut
from eunoe.system import clock, disk, jobs

FAILURES_BEFORE_FAULT = 3  # in a row, after which the cause is logged as a fault
TOKEN_FILE, OUTCOME_FILE = os.path.join("sync", "team.token"), os.path.join("sync", "team.outcome")


class GitConfig(msgspec.Struct, frozen=True):
    """The settings of git sync: its remote, and what is sent. While it is off, only `left_out` is kept."""

    url: str
    left_out: tuple[LeftOut, ...] = ()
    prompts: bool = False
    history: bool = False
    background: bool = True


class EnrolledProject(msgspec.Struct, frozen=True):
    """A local project that is shared as one of the team's."""

    project_uid: str
    stream: str  # its id on the server
    name: str  # on the server
    since: float  # memories from before then are not shared


class TeamConfig(msgspec.Struct, frozen=True):
    """The settings of team sync: the server, the user's name there, and the enrolled projects."""

    url: str
    user: str
    enrolled: tuple[EnrolledProject, ...] = ()
    background: bool = True

    @property
    def address(self) -> str:
        """Return "USER URL", the key under which the store records what this team has been sent."""
        return f"{self.user} {self.url}"

    def due_erasures(self, db: Database) -> list[Retraction]:
        """Return the erasures that this team's server has yet to confirm, with those whose team is not known."""
        return [each for each in retractions.pending(db) if each.recipient in (self.address, retractions.UNKNOWN_TEAM)]


Config = TypeVar("Config", GitConfig, TeamConfig)


@dataclass(frozen=True)
class RemoteKind(Generic[Config]):
    """The config file, failures and schedule of one kind of remote. `GIT` and `TEAM` are the two instances."""

    name: str  # of its channel, and of its file in sync/
    config_type: type[Config]
    backoff: jobs.Backoff
    fault_source: str
    not_set_up: str  # the error when it has no config
    how_to_reset: str  # when its config is damaged
    other_files: tuple[str, ...] = ()  # in the home, which go when it is turned off

    def path(self, home: str) -> str:
        return os.path.join(home, "sync", f"{self.name}.json")

    def read_even_if_off(self, home: str) -> Config | None:
        text = disk.read(self.path(home))
        try:
            return msgspec.json.decode(text, type=self.config_type) if text else None
        except msgspec.DecodeError:
            raise Unavailable(f"{self.path(home)} cannot be read. {self.how_to_reset}") from None

    def read(self, home: str) -> Config | None:
        """Return the config, or None if this remote is not set up. Raise if its file is damaged."""
        config = self.read_even_if_off(home)
        return config if config and config.url else None

    def require(self, home: str) -> Config:
        """Return the config, or raise with the command that sets this remote up."""
        if not (config := self.read(home)):
            raise Invalid(self.not_set_up)
        return config

    def write(self, home: str, config: Config) -> None:
        """Save the config, and schedule or unschedule the background job to match."""
        disk.write(self.path(home), msgspec.json.encode(config).decode(), durable=True)
        update_schedule(home)

    def remove(self, db: Database, remainder: Config | None = None) -> None:
        """Turn this remote off: delete its config, token and sync position. Save any `remainder` as its config."""
        for name in (self.backoff.file, *self.other_files):
            disk.remove(os.path.join(db.home, name))
        if remainder:
            self.write(db.home, remainder)
        else:
            disk.remove(self.path(db.home))
            update_schedule(db.home)
        with db.write():  # last, since the store may be busy
            db.run("DELETE FROM channels WHERE name = ?", self.name)

    def wants_background(self, home: str) -> bool:
        """Return whether this remote is to sync in the background. It is if its config is damaged."""
        try:
            config = self.read(home)
            if isinstance(config, TeamConfig) and config.background and not config.enrolled:
                with closing(Database(home)) as db:
                    return bool(config.due_erasures(db))
            return bool(config and config.background)
        except Unavailable:
            return True

    @contextmanager
    def recording_outcome(self, home: str) -> Iterator[None]:
        """Record and re-raise the block's error as a failed sync, or else clear the failure. Reschedule the job."""
        try:
            yield
        except Exception as error:
            with suppress(OSError):
                self.record_failure(home, error)
            raise
        self.backoff.clear(home)
        self._reschedule(home)

    def record_failure(self, home: str, error: Exception) -> None:
        """Record a failed sync and put off the next one. The third in a row is also logged as a fault."""
        if self.backoff.record(home, faults.cause(error)).times == FAILURES_BEFORE_FAULT:
            faults.record(home, self.fault_source, error)
        self._reschedule(home)

    def _reschedule(self, home: str) -> None:
        """Set the background job's next run by git's backoff. Do nothing for the team, which skips runs instead."""
        if self.backoff is jobs.SYNC.backoff and jobs.SYNC.is_scheduled(home):
            retry_at = self.backoff.retry_at(home)
            jobs.SYNC.schedule(home, retry_at - clock.now() if retry_at else None)


GIT = RemoteKind(
    "git",
    GitConfig,
    jobs.SYNC.backoff,
    fault_source="sync",
    not_set_up="Sync is not set up. Run `eunoe sync init REMOTE`, with a private git repository as REMOTE.",
    how_to_reset="Run `eunoe sync off`, then `eunoe sync init` again.",
)
TEAM = RemoteKind(
    "team",
    TeamConfig,
    jobs.TEAM_BACKOFF,
    fault_source="team",
    not_set_up="No team server is set up. Run `eunoe cloud config URL`.",
    how_to_reset="Run `eunoe cloud config --clear`, and join again.",
    other_files=(TOKEN_FILE, OUTCOME_FILE),
)


def update_schedule(home: str) -> None:
    """Schedule the background job if either remote wants it, and unschedule it if neither does."""
    if not (GIT.wants_background(home) or TEAM.wants_background(home)):
        jobs.SYNC.unschedule(home)
    elif not jobs.SYNC.is_scheduled(home):
        jobs.SYNC.schedule(home)
