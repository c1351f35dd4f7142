"""Notices of lasting failures, shown to the user at session start: once, and again only a week later."""

import os

from eunoe import settings
from eunoe.store import faults, spool
from eunoe.system import clock, disk, jobs
from eunoe.text import display

FILE = "faults.noticed"
BACKUP_FAILED = "The last automatic backup failed: {}"
_AGAIN_AFTER = 7 * clock.DAY
_SEVERAL, _MANY = 3, 50  # faults: over more than a day, or within one


def take_due(home: str) -> str:
    """Return a notice of a lasting failure that the user was not told of this week, or "", and record it as shown."""
    path = os.path.join(home, FILE)
    given = dict(line.partition(" ")[::2] for line in disk.read(path).splitlines())
    lasting, now = _lasting_failures(home), clock.now()
    # A failure that has ended is forgotten, so that the next of its kind is news.
    still = {kind: at for kind, at in given.items() if kind in lasting and at > clock.iso(now - _AGAIN_AFTER)}
    news = next((kind for kind in lasting if kind not in still), None)
    if news or still != given:
        noted = dict.fromkeys(lasting, clock.iso(now)) if news else still  # they are likely to have one cause
        disk.write(path, "".join(f"{kind} {at}\n" for kind, at in noted.items()))
    if not news:
        return ""
    has_next_step = "`eunoe doctor" in lasting[news]  # it quotes a logged cause, of which only the text is kept
    return f"Eunoe: {lasting[news]}" if has_next_step else f"Eunoe: {lasting[news]} Run `eunoe doctor`."


def _lasting_failures(home: str) -> dict[str, str]:
    found, now = {}, clock.now()
    if restriction := settings.why_restricted(home):
        found["settings"] = display.line(restriction, 600)
    if failure := jobs.BACKUP.backoff.cause(home):
        found["backups"] = BACKUP_FAILED.format(failure)
    logged, yesterday = faults.since(home, now - _AGAIN_AFTER), clock.iso(now - clock.DAY)
    if len(logged) >= _SEVERAL and logged[-1] >= yesterday and (logged[0] < yesterday or len(logged) >= _MANY):
        last = logged[-1].partition(" ")[2].removesuffix(".")
        count = f"{len(logged)} failures since {logged[0][:10]}"
        found["faults"] = f"{count}, so some work may not be remembered. The last, in {last}."
    waiting = spool.pending(home)
    if waiting and now - spool.time_of(waiting[0]) > clock.DAY:
        found["spool"] = f"What agents did has been waiting to be stored since {clock.ago(spool.time_of(waiting[0]))}."
    return found
