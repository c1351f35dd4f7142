"""What a device keeps of its team beside the config: the token, and the grants and refusals of the last cycle."""

import os
import re

import msgspec

from eunoe.errors import Invalid
from eunoe.sync.protocol import wire
from eunoe.sync.protocol.wire import Grant
from eunoe.system import disk
from eunoe.system.jobs import Failure

TOKEN_FILE, OUTCOME_FILE = os.path.join("sync", "team.token"), os.path.join("sync", "team.outcome")
TOKEN_VARIABLE = "EUNOE_TEAM_TOKEN"


class Outcome(msgspec.Struct):
    """What the last cycle learned from the server, for `eunoe cloud status`."""

    grants: dict[str, Grant] = {}  # by stream
    refused: dict[str, str] = {}  # why, by the uid of a version
    failure: Failure | None = None  # written only by version 0.1.0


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


def read_outcome(home: str) -> Outcome:
    try:
        return msgspec.json.decode(disk.read(os.path.join(home, OUTCOME_FILE)), type=Outcome)
    except msgspec.DecodeError:
        return Outcome()


def save_outcome(home: str, outcome: Outcome) -> None:
    disk.write(os.path.join(home, OUTCOME_FILE), msgspec.json.encode(outcome).decode())
