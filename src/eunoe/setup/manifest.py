"""`hosts.json`, the record of what set-up did. Without it, Eunoe's entries can still be recognised and removed."""

import os

import msgspec

from eunoe.errors import Unavailable
from eunoe.setup.file_writes import UndoState
from eunoe.system import disk


class Connection(msgspec.Struct, frozen=True):
    """A host, and what the user asked for when connecting it."""

    host: str
    moved: str = ""  # the value of the variable that moves the host's folder, which tells its profiles apart
    tools: str = "core"
    hooks: bool = True


class Manifest(msgspec.Struct):
    """The connected hosts, and what is needed to restore their files."""

    connections: list[Connection] = []
    found: UndoState = {}  # the state in which set-up found each file


def load() -> Manifest:
    try:
        return msgspec.json.decode(disk.read(_path()) or "{}", type=Manifest)
    except msgspec.DecodeError as error:
        raise Unavailable(f"{_path()} is damaged ({error}). Delete it and run the command again.") from None


def save(manifest: Manifest) -> None:
    manifest.found = {path: facts for path, facts in manifest.found.items() if facts}
    if manifest == Manifest():
        disk.remove(_path())
    else:
        disk.write(_path(), msgspec.json.format(msgspec.json.encode(manifest)).decode() + "\n")


def _path() -> str:
    return os.path.join(disk.locate_home(), "hosts.json")
