"""Connecting and disconnecting a host: make a plan without touching anything, then apply it."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from eunoe.errors import EunoeError, Invalid
from eunoe.hosts.catalog import HOSTS, Host
from eunoe.setup import config_backups, file_writes, host_entries, launch, manifest
from eunoe.setup.edit_kinds import ConfigEdit, ConfigText, OwnFile, ServerEntry
from eunoe.setup.file_writes import HostFileChange, UndoState
from eunoe.setup.formats.lines import Malformed
from eunoe.setup.manifest import Connection
from eunoe.text import display

_BOM = "\ufeff"
_ANYWHERE = launch.Launch(("eunoe",))  # removing edits does not depend on where the program is

ToolNames = Callable[[str], Sequence[str]]  # lists a profile's tools; passed in, as the tool table is a layer above
_Identity = tuple[str, type[ConfigEdit], str, tuple[str, ...]]


class SetupPlan(NamedTuple):
    """The file changes that would connect a host or, if `leaving`, disconnect it."""

    connection: Connection
    leaving: bool
    changes: list[HostFileChange]
    undo: UndoState
    notes: list[str]


class HostOutcome(NamedTuple):
    """What connecting or disconnecting one host changed, or why it failed."""

    connection: Connection
    changes: Sequence[HostFileChange] = ()
    todo: Sequence[str] = ()
    error: Exception | None = None
    was_connected: bool = False


def select(named: Sequence[Host], *, leaving: bool, refresh: bool) -> list[Connection]:
    """Choose the hosts to set up: those named, or else all installed ones; to refresh or leave, the connected ones."""
    chosen = list(dict.fromkeys(map(current, named)))
    if refresh:
        return [each for each in chosen or known() if is_recorded(each) and is_connected(each)]
    if leaving:
        return chosen or with_entries()
    return chosen or [current(host) for host in HOSTS.values() if host.is_installed()]


def with_entries() -> list[Connection]:
    """Return the hosts that are connected, or whose files still hold entries of Eunoe's."""
    connected = list(filter(is_connected, known()))
    leftovers = disconnect_all([each for each in known() if each not in connected], dry_run=True)
    return connected + [outcome.connection for outcome in leftovers if outcome.changes or outcome.error]


def connect_all(chosen: Sequence[Connection], tool_names: ToolNames, *, dry_run: bool) -> list[HostOutcome]:
    """Connect each host. One host's failure does not stop the others."""
    return [_attempt(each, lambda host: plan_connect(host, tool_names(host.tools)), dry_run) for each in chosen]


def disconnect_all(chosen: Sequence[Connection], *, dry_run: bool) -> list[HostOutcome]:
    """Disconnect each host. One host's failure does not stop the others."""
    staying = remaining(chosen)
    return [_attempt(each, lambda host: plan_disconnect(host, staying), dry_run) for each in chosen]


def current(host: Host) -> Connection:
    """Return a host's connection as set-up recorded it for its current config folder, or else one with the defaults."""
    place = (host.name, host.moved())
    return next((each for each in manifest.load().connections if (each.host, each.moved) == place), Connection(*place))


def known() -> list[Connection]:
    """Return a connection for every supported host, and for each further profile that set-up has connected."""
    recorded = [each for each in manifest.load().connections if each.host in HOSTS]
    unique = dict.fromkeys([*map(current, HOSTS.values()), *recorded])
    return sorted(unique, key=lambda each: list(HOSTS).index(each.host))


def is_recorded(connection: Connection) -> bool:
    """Return whether this home's `hosts.json` records that set-up made this connection to a host."""
    return connection in manifest.load().connections


def is_connected(connection: Connection) -> bool:
    """Return whether a host's config has Eunoe's MCP entry; or, if it cannot be read, whether set-up connected it."""
    entries = [edit for edit in host_entries.edits_for(connection, _ANYWHERE) if isinstance(edit, ServerEntry)]
    try:
        return bool(_plan(connection, entries, leaving=True).changes)
    except (EunoeError, OSError):
        return is_recorded(connection)


def plan_connect(connection: Connection, tools: Sequence[str]) -> SetupPlan:
    """Plan the config edits that connect a host, leaving out files that an earlier connected host already writes."""
    earlier = itertools.takewhile(lambda each: each.host != connection.host, known())
    written = _wanted_by(filter(is_recorded, earlier))
    edits = host_entries.edits_for(connection, launch.current(), tools)
    own = [edit for edit in edits if not (isinstance(edit, OwnFile) and _identity(edit) in written)]
    return _plan(connection, own, leaving=False)


def remaining(leaving: Sequence[Connection]) -> list[Connection]:
    """Return the hosts that stay connected once these are disconnected."""
    return [each for each in known() if each not in leaving and is_connected(each)]


def plan_disconnect(connection: Connection, others: Iterable[Connection]) -> SetupPlan:
    """Plan the edits that disconnect a host, keeping what the `others` need of a file that they share with it."""
    edits = list(host_entries.edits_for(connection, _ANYWHERE))
    entries = {_identity(edit) for edit in edits if isinstance(edit, ServerEntry)}
    # A host that was never set up can seem connected, by reading this one's entry.
    shared = _wanted_by(other for other in others if is_recorded(other) or not entries & _wanted_by([other]))
    return _plan(connection, [edit for edit in edits if _identity(edit) not in shared], leaving=True)


def manual_steps(plan: SetupPlan) -> list[str]:
    """Return the steps that the user must take by hand after this plan."""
    host = HOSTS[plan.connection.host]
    changed = {what for change in plan.changes for what in change.what}
    steps = [(host.hooks_todo, plan.connection.hooks and "hooks" in changed), (host.todo, "tools" in changed)]
    return plan.notes + [step for step, is_due in steps if step and is_due and not plan.leaving]


def apply(plan: SetupPlan) -> None:
    """Write the planned changes to a host's files, backing them up at its first set-up, and update `hosts.json`."""
    for change in plan.changes:
        file_writes.require_writable(change)
    record, place = manifest.load(), (plan.connection.host, plan.connection.moved)
    others = [each for each in record.connections if (each.host, each.moved) != place]
    first_time = not plan.leaving and others == record.connections
    record.connections = others if plan.leaving else [*others, plan.connection]
    if not plan.leaving:  # first, so that even an interrupted set-up can be undone exactly
        record.found |= plan.undo
        manifest.save(record)
    edited = {path for path, *_ in _wanted_by(each for each in others if each.host in HOSTS)}  # already backed up
    for change in plan.changes:
        keep_copy = first_time and os.path.realpath(change.path) not in edited
        config_backups.apply_with_backup(change, record.found, keep_copy=keep_copy)
    record.found |= plan.undo
    manifest.save(record)


def _attempt(connection: Connection, make_plan: Callable[[Connection], SetupPlan], dry_run: bool) -> HostOutcome:
    try:
        plan = make_plan(connection)
        was_connected = not plan.leaving and is_connected(connection)
        if not dry_run:
            apply(plan)
        return HostOutcome(connection, plan.changes, manual_steps(plan), was_connected=was_connected)
    except (EunoeError, OSError) as error:
        return HostOutcome(connection, error=error)


def _identity(edit: ConfigEdit) -> _Identity:
    return os.path.realpath(edit.path), type(edit), edit.label, getattr(edit, "keys", ())


def _wanted_by(connections: Iterable[Connection]) -> set[_Identity]:
    """Return the identities of the config entries that these connected hosts need."""
    edits = (edit for each in connections for edit in host_entries.edits_for(each, _ANYWHERE))
    return {_identity(edit) for edit in edits if edit.is_wanted}


def _plan(connection: Connection, edits: Sequence[ConfigEdit], *, leaving: bool) -> SetupPlan:
    """Work out how these edits would change a host's files, writing nothing. With `leaving`, all are removals."""
    if leaving:
        edits = [replace(edit, is_wanted=False) for edit in edits]
    wanted = {_identity(edit) for edit in edits if edit.is_wanted}
    by_file: dict[str, list[ConfigEdit]] = {}
    for edit in edits:
        if edit.is_wanted or _identity(edit) not in wanted:
            by_file.setdefault(os.path.realpath(edit.path), []).append(edit)
    plan, recorded = SetupPlan(connection, leaving, [], {}, []), manifest.load().found
    for path, file_edits in by_file.items():
        plan.undo[path] = dict(recorded.get(path, {}))
        try:
            _plan_file(plan, file_edits, plan.undo[path])
        except Malformed as error:
            if any(edit.is_wanted for edit in file_edits) or _mentions_eunoe(path):
                cause = f"{display.short_path(file_edits[0].path)}, line {error.line}: {error}."
                fix = f"Nothing of {HOSTS[connection.host].title} was changed. Fix that and run the command again."
                raise Invalid(f"{cause} {fix}") from None
        except OSError:
            if not leaving or is_recorded(connection):  # a host that was never set up must not block uninstalling
                raise
    return plan


def _plan_file(plan: SetupPlan, edits: list[ConfigEdit], undo: dict[str, str]) -> None:
    """Add to the plan the change that these edits make to one file, if any. Removals go first, in reverse order."""
    path = edits[0].path
    before = file_writes.read(path)
    bom = _BOM if before and before.startswith(_BOM) else ""
    text = (before or "").removeprefix(bom)
    config, changed = ConfigText(text, undo), set()
    for edit in [each for each in reversed(edits) if not each.is_wanted] + [each for each in edits if each.is_wanted]:
        old = config.text
        edit.apply(config)
        if config.text != old:
            changed.add(edit.label)
    plan.notes.extend(f"{display.short_path(path)} {note}" for note in config.notes)
    if config.text == text:
        return
    if before is not None and not text:
        undo["empty"] = ""
    keeps_file = config.text or undo.pop("empty", None) is not None
    in_order = tuple(dict.fromkeys(edit.label for edit in edits if edit.label in changed))
    plan.changes.append(HostFileChange(path, before, bom + config.text if keeps_file else None, in_order))


def _mentions_eunoe(path: str) -> bool:
    with open(path, "rb") as file:
        return b"eunoe" in file.read().lower().replace(b"\0", b"")  # it may have been saved as UTF-16
