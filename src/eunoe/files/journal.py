"""Replacing several files atomically. A journal outlives a crash, and puts them back if their commit was never made."""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from eunoe.errors import Invalid
from eunoe.files import file_paths
from eunoe.system import disk

_JOURNAL = ".git/eunoe-journal"


class _Journal(msgspec.Struct):
    parent: str
    changes: dict[str, tuple[bytes | None, bytes | None]]  # before and after


def replace(home: str, parent: str, written: Mapping[str, bytes | None]) -> None:
    """Write or delete memory files, after journalling their old bytes. Call `recover` afterwards in any case."""
    for path in written:
        require_clear_path(home, path)
    journal = _Journal(parent, {path: (read(home, path), data) for path, data in written.items()})
    _write(home, _JOURNAL, msgspec.msgpack.encode(journal))
    for path in sorted(written, key=lambda path: written[path] is not None):  # two names may differ only in case
        _write(home, path, written[path])


def recover(home: str, head: str | None) -> None:
    """Undo the writes to memory files that the journal lists if their commit was never made, and delete it."""
    if data := read(home, _JOURNAL):
        journal = msgspec.msgpack.decode(data, type=_Journal)
        for path, (before, after) in journal.changes.items() if journal.parent == head else ():
            if read(home, path) == after:  # else it was never written, or a person has edited it since
                _write(home, path, before)
        disk.remove(file_paths.on_disk(home, _JOURNAL))


def require_clear_path(home: str, path: str) -> None:
    """Raise if a link, or a file where a folder is needed or the reverse, is in the way of a path."""
    parts = path.split("/")
    for depth in range(1, len(parts) + 1):
        name = "/".join(parts[:depth])
        place = file_paths.on_disk(home, name)
        if os.path.islink(place):
            raise Invalid(f"{file_paths.label(name)} is a link, and links are not followed. Choose another path.")
        if os.path.exists(place) and not (os.path.isfile if name == path else os.path.isdir)(place):
            raise Invalid(f"{file_paths.label(name)} is in the way of {file_paths.label(path)}. Choose another path.")


def read(home: str, path: str) -> bytes | None:
    with suppress(FileNotFoundError), open(file_paths.on_disk(home, path), "rb") as file:
        return file.read()
    return None


def _write(home: str, path: str, data: bytes | None) -> None:
    place = file_paths.on_disk(home, path)
    if data is None:
        disk.remove(place)
        with suppress(OSError):  # the first folder that is not empty ends it
            while path := path.rpartition("/")[0]:
                os.rmdir(file_paths.on_disk(home, path))
        return
    with open(draft := file_paths.on_disk(home, ".git/eunoe-draft"), "wb", opener=disk.open_private) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    disk.make_folder(os.path.dirname(place))
    os.replace(draft, place)
