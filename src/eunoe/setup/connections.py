"""Connecting a host and disconnecting it: work out a plan without touching anything, then carry it out."""

import itertools
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eunoe.errors import EunoeError, Invalid
from eunoe.hosts.catalog import HOSTS, Host
from eunoe.setup import files, launch, layout, receipt
from eunoe.setup.files import Change, Found
from eunoe.setup.formats.lines import Malformed
from eunoe.setup.pieces import Draft, Entry, OwnFile, Piece
from eunoe.setup.receipt import Connection

_BOM = "\ufeff"
_ANYWHERE = launch.Launch(("eunoe",))  # taking pieces out does not depend on where the program is

_Identity = tuple[str, type[Piece], str, tuple[str, ...]]


class Plan(NamedTuple):
    connection: Connection
    leaving: bool
    changes: list[Change]
    found: Found
    notes: list[str]


def current(host: Host) -> Connection:
    """The host as this environment places it, with the choices it was last connected with."""
    place = (host.name, host.moved())
    return next((each for each in receipt.load().connections if (each.host, each.moved) == place), Connection(*place))


def known() -> list[Connection]:
    """Every host, and every other profile of one that was connected."""
    recorded = [each for each in receipt.load().connections if each.host in HOSTS]
    return sorted(
        dict.fromkeys([*map(current, HOSTS.values()), *recorded]), key=lambda each: list(HOSTS).index(each.host)
    )


def is_recorded(connection: Connection) -> bool:
    """Whether it was connected to this store, and not to one in another EUNOE_HOME."""
    return connection in receipt.load().connections


def is_connected(connection: Connection) -> bool:
    """Whether the server's entry is there. A file that cannot be read counts if set-up once wrote to it."""
    entries = [(piece, False) for piece, _ in layout.pieces(connection, _ANYWHERE) if isinstance(piece, Entry)]
    try:
        return bool(_plan(connection, entries, leaving=True).changes)
    except (EunoeError, OSError):
        return is_recorded(connection)


def connect(connection: Connection, tools: Sequence[str]) -> Plan:
    """Hosts that share a folder of commands spell them differently, so the first in the catalog writes them."""
    earlier = itertools.takewhile(lambda each: each.host != connection.host, known())
    written = _needs(filter(is_recorded, earlier))
    pieces = [
        (piece, wanted)
        for piece, wanted in layout.pieces(connection, launch.here(), tools)
        if not (isinstance(piece, OwnFile) and _identity(piece) in written)
    ]
    return _plan(connection, pieces, leaving=False)


def staying(leaving: Sequence[Connection]) -> list[Connection]:
    return [each for each in known() if each not in leaving and is_connected(each)]


def disconnect(connection: Connection, staying: Iterable[Connection]) -> Plan:
    """A file that one of the `staying` hosts also reads, perhaps through a link, keeps what that host needs."""
    pieces = [piece for piece, _ in layout.pieces(connection, _ANYWHERE)]
    entries = {_identity(piece) for piece in pieces if isinstance(piece, Entry)}
    # A host that was never set up can seem connected, by reading this one's entry.
    shared = _needs(other for other in staying if is_recorded(other) or not entries & _needs([other]))
    return _plan(connection, [(piece, False) for piece in pieces if _identity(piece) not in shared], leaving=True)


def todo(plan: Plan) -> list[str]:
    """What only the user can do, where the plan makes it necessary."""
    host = HOSTS[plan.connection.host]
    changed = {what for change in plan.changes for what in change.what}
    steps = [(host.hooks_todo, plan.connection.hooks and "hooks" in changed), (host.todo, "tools" in changed)]
    return plan.notes + [step for step, is_due in steps if step and is_due and not plan.leaving]


def carry_out(plan: Plan) -> None:
    for change in plan.changes:
        files.check(change)
    record = receipt.load()
    others = record.without(plan.connection)
    first_time = not plan.leaving and others == record.connections
    record.connections = others if plan.leaving else [*others, plan.connection]
    if not plan.leaving:  # first, so that even an interrupted set-up can be undone exactly
        record.found |= plan.found
        receipt.save(record)
    edited = {path for path, *_ in _needs(each for each in others if each.host in HOSTS)}  # these have their copy
    for change in plan.changes:
        files.apply(change, record.found, keep_copy=first_time and os.path.realpath(change.path) not in edited)
    record.found |= plan.found
    receipt.save(record)


def _identity(piece: Piece) -> _Identity:
    return os.path.realpath(piece.path), type(piece), piece.what, getattr(piece, "keys", ())


def _needs(connections: Iterable[Connection]) -> set[_Identity]:
    return {_identity(piece) for each in connections for piece, wanted in layout.pieces(each, _ANYWHERE) if wanted}


def _plan(connection: Connection, pieces: Sequence[tuple[Piece, bool]], *, leaving: bool) -> Plan:
    wanted = {_identity(piece) for piece, is_wanted in pieces if is_wanted}
    by_file: dict[str, list[tuple[Piece, bool]]] = {}
    for piece, is_wanted in pieces:
        if is_wanted or _identity(piece) not in wanted:
            by_file.setdefault(os.path.realpath(piece.path), []).append((piece, is_wanted))
    plan, found = Plan(connection, leaving, [], {}, []), receipt.load().found
    for path, steps in by_file.items():
        plan.found[path] = dict(found.get(path, {}))
        try:
            _edit(plan, steps, plan.found[path])
        except Malformed as error:
            if any(is_wanted for _, is_wanted in steps) or _mentions_eunoe(path):
                raise Invalid(
                    f"{files.short(steps[0][0].path)}, line {error.line}: {error}. "
                    f"Nothing of {HOSTS[connection.host].title} was changed. Fix that and run the command again."
                ) from None
        except OSError:
            if not leaving or is_recorded(connection):  # else a host that was never set up would hold up uninstalling
                raise
    return plan


def _edit(plan: Plan, steps: list[tuple[Piece, bool]], found: dict[str, str]) -> None:
    path = steps[0][0].path
    before = files.read(path)
    bom = _BOM if before and before.startswith(_BOM) else ""
    draft = Draft(text := (before or "").removeprefix(bom), found)
    what: list[str] = []
    taken = [piece for piece, is_wanted in reversed(steps) if not is_wanted]
    for step, piece in [(piece.take, piece) for piece in taken] + [
        (piece.put, piece) for piece, is_wanted in steps if is_wanted
    ]:
        old = draft.text
        step(draft)
        what += [piece.what] if draft.text != old else []
    plan.notes.extend(f"{files.short(path)} {note}" for note in draft.notes)
    if draft.text == text:
        return
    if before is not None and not text:
        found["empty"] = ""
    stays = draft.text or found.pop("empty", None) is not None
    in_order = tuple(dict.fromkeys(piece.what for piece, _ in steps if piece.what in what))
    plan.changes.append(Change(path, before, bom + draft.text if stays else None, in_order))


def _mentions_eunoe(path: str) -> bool:
    with open(path, "rb") as file:
        return b"eunoe" in file.read().lower().replace(b"\0", b"")  # it may have been saved as UTF-16
