"""The files in which a device keeps its team: the server, the token, the enrolled projects and the last outcome."""

import os
import re

import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.sync import background
from eunoe.sync.engine.channel import Enrolment, Team
from eunoe.sync.git.git_sync import Failure
from eunoe.sync.protocol import wire
from eunoe.sync.protocol.wire import Grant
from eunoe.system import home as disk

NAME = "team"  # of its channel
FILE, TOKEN_FILE, OUTCOME_FILE = (os.path.join("sync", f"team.{end}") for end in ("json", "token", "outcome"))
TOKEN_VARIABLE = "EUNOE_TEAM_TOKEN"


class Enrolled(msgspec.Struct, frozen=True):
    """An enrolled project, as it is stored."""

    project_uid: str
    stream: str
    name: str  # on the server
    since: float


class Membership(msgspec.Struct, frozen=True):
    """The team's server and the enrolled projects, as stored in sync/team.json."""

    url: str
    user: str
    enrolled: tuple[Enrolled, ...] = ()
    background: bool = True

    @property
    def audience(self) -> Team:
        return Team(tuple(Enrolment(each.project_uid, each.stream, each.since) for each in self.enrolled))

    @property
    def address(self) -> str:
        """Return the user and the server, which together name this team as a recipient."""
        return f"{self.user} {self.url}"


class Outcome(msgspec.Struct):
    """What the last cycle learned from the server, for `eunoe cloud status`."""

    grants: dict[str, Grant] = {}  # by stream
    refused: dict[str, str] = {}  # why, by the uid of a version
    failure: Failure | None = None


def read(home: str) -> Membership | None:
    path = os.path.join(home, FILE)
    text = disk.read(path)
    try:
        return msgspec.json.decode(text, type=Membership) if text else None
    except msgspec.DecodeError:
        raise Unavailable(f"{path} cannot be read. Run `eunoe cloud config --clear`, and join again.") from None


def require(home: str) -> Membership:
    if not (found := read(home)):
        raise Invalid("No team server is set up. Run `eunoe cloud config URL`.")
    return found


def write(home: str, membership: Membership) -> None:
    disk.write(os.path.join(home, FILE), msgspec.json.encode(membership).decode(), durable=True)
    background.update_schedule(home)


def clear(home: str) -> None:
    for name in (FILE, TOKEN_FILE, OUTCOME_FILE):
        disk.remove(os.path.join(home, name))
    background.update_schedule(home)


def parse_token(typed: str) -> str:
    """Validate a pasted token, after stripping white space, quotes and a byte-order mark."""
    token = typed.strip().lstrip("\ufeff").strip("\"'")
    if not re.fullmatch(wire.TOKEN, token):
        raise Invalid("That is no team token. One starts with eunoe_, and comes from the server's administrator.")
    return token


def read_token(home: str) -> str:
    if not (kept := disk.read(os.path.join(home, TOKEN_FILE))):
        raise Invalid("The team's token is missing. Run `eunoe cloud config URL` again.")
    return parse_token(kept)


def save_token(home: str, token: str) -> None:
    disk.write(os.path.join(home, TOKEN_FILE), token + "\n", durable=True)


def read_outcome(home: str) -> Outcome:
    try:
        return msgspec.json.decode(disk.read(os.path.join(home, OUTCOME_FILE)), type=Outcome)
    except msgspec.DecodeError:
        return Outcome()


def save_outcome(home: str, outcome: Outcome) -> None:
    disk.write(os.path.join(home, OUTCOME_FILE), msgspec.json.encode(outcome).decode())
