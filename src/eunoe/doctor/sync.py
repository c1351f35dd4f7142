"""Whether sync works, by what its last cycles left behind. The remote is not asked."""

from collections.abc import Iterator

from eunoe import clock
from eunoe.doctor.findings import Finding, Patient
from eunoe.text import display


def remote(patient: Patient) -> Iterator[Finding]:
    from eunoe.sync import remotes, status

    found = status.status(patient.here.db)
    if not found.on:
        yield Finding("ok", "Sync is off.")
    elif failure := found.failure:
        detail = f"Sync has failed {display.count(failure.times, 'time')} in a row: {failure.cause}"
        yield Finding("error" if failure.times >= remotes.LASTING else "warning", detail, "Run `eunoe sync`.")
    elif found.synced_at:
        yield Finding("ok", f"Synced with {found.remote} {clock.ago(found.synced_at)}.")
    else:
        yield Finding("warning", f"Nothing has been synced with {found.remote} yet.", "Run `eunoe sync`.")
    if found.too_new:
        yield Finding(
            "warning", f"A newer Eunoe wrote {display.count(found.too_new, 'record')}.", "Run `eunoe update`."
        )
    if found.set_aside:
        detail = f"{display.count(found.set_aside, 'record')} on the remote could not be used."
        yield Finding("warning", detail, "`eunoe sync status` says where and why.")
