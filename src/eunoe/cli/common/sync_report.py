"""The output that `eunoe sync` and `eunoe cloud` share: the result of a cycle, and the parts of a status."""

from collections.abc import Iterable

from eunoe.api.erasure.erase import format_ids
from eunoe.cli.common import output
from eunoe.sync.engine.cycle import SyncResult
from eunoe.sync.git.git_status import GitStatus
from eunoe.sync.team.team_status import TeamStatus
from eunoe.system import clock
from eunoe.text import display


def cycle(done: SyncResult, command: str, conflict: str, then: str = "") -> str:
    """Render what one sync sent, received and warned of. `conflict` is the sentence for conflicting edits."""
    moved = f"Received {display.count(done.received, 'change')} and sent {done.sent:,}."
    warnings = [*_unusable_records(done, f" `eunoe {command} status` says why."), *map(display.line, done.notes)]
    summary = f"{moved if done.received or done.sent else 'Nothing new.'} {then}".strip()
    conflicts = conflict.format(format_ids(done.conflicts)) if done.conflicts else ""
    return output.lines(summary, conflicts, *map(output.warn, warnings))


def last_sync(status: GitStatus | TeamStatus) -> tuple[str, str]:
    """Return the status row that says when the last sync ran, and whether syncing is automatic."""
    when = clock.ago(status.synced_at) if status.synced_at else "never"
    return "Last sync", f"{when}; runs {'by itself' if status.background else 'only when told to'}"


def rows(facts: Iterable[tuple[str, str]]) -> list[str]:
    """Render labels and their values in two aligned columns."""
    return [f"{output.dim(name.ljust(10))} {display.line(value)}" for name, value in facts]


def problems(status: GitStatus | TeamStatus, refused: Iterable[str] = ()) -> list[str]:
    """Return warnings about the last failed sync, and about records that were refused or could not be used."""
    lines = [f"The server did not take {display.line(each)}" for each in refused] + _unusable_records(status)
    if failure := status.failure:
        lines.insert(0, f"Failed {clock.ago(failure.failed_at)}: {display.line(failure.cause)}")
    examples = (f"    {display.line(f'{source}: {cause}')}" for source, cause in status.examples)
    return [*map(output.warn, lines), *examples]


def _unusable_records(found: SyncResult | GitStatus | TeamStatus, step: str = "") -> list[str]:
    lines = []
    if found.too_new:
        lines.append(f"Waiting for `eunoe update`: {display.count(found.too_new, 'record')} from a newer Eunoe.")
    if found.set_aside:
        lines.append(f"Set aside: {display.count(found.set_aside, 'record')} that could not be used.{step}")
    return lines
