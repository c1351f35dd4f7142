"""Every check, in the order of repair: what the others stand on comes first."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from eunoe.doctor import activity, code, files, indexes, reflection, stores, surroundings, sync
from eunoe.doctor.findings import REPAIR, Finding, Patient, Severity
from eunoe.errors import EunoeError, Invalid
from eunoe.progress import Progress
from eunoe.store import faults
from eunoe.store.database import Damaged


class Check(NamedTuple):
    code: str
    examine: Callable[[Patient], Iterable[Finding]]  # changes nothing
    repair: Callable[[Patient, Progress], str] | None = None  # says what it did
    needs_store: bool = True
    is_slow: bool = False  # its time grows with the store, so `eunoe status` leaves it out


CHECKS = (
    Check("permissions", surroundings.permissions, surroundings.make_private, needs_store=False),
    Check("disk", surroundings.disk, surroundings.fit_journals, needs_store=False),
    Check("store", stores.store, stores.rebuild, is_slow=True),
    Check("index", indexes.index, indexes.rebuild_index, is_slow=True),
    Check("anchors", code.anchors, code.clear_findings, is_slow=True),
    Check("code", code.indexes, code.remove_damaged, needs_store=False, is_slow=True),
    Check("write", stores.write_and_read),
    Check("history", indexes.history, indexes.rebuild_history, needs_store=False, is_slow=True),
    Check("files", files.valid, is_slow=True),
    Check("spool", activity.spooled, activity.replay, needs_store=False),
    Check("backups", stores.backed_up, stores.back_up, is_slow=True),
    Check("settings", surroundings.valid_settings, needs_store=False),
    Check("model", indexes.model, indexes.restart_worker),
    Check("switch", surroundings.switched_on, needs_store=False),
    Check("hosts", activity.hosts, needs_store=False),
    Check("reflection", reflection.reflection),
    Check("sync", sync.remote),
    Check("faults", activity.recent_faults, needs_store=False),
    Check("saves", activity.saves),
)


class Result(NamedTuple):
    code: str
    severity: Severity
    detail: str
    fix: str


class Repair(NamedTuple):
    code: str
    detail: str


class Report(NamedTuple):
    healthy: bool
    checks: list[Result]
    repairs: list[Repair]


def named(name: str) -> list[Check]:
    """One check, or with no name all of them."""
    if not (found := [check for check in CHECKS if name in ("", check.code)]):
        codes = [each.code for each in sorted(CHECKS, key=lambda each: not each.needs_store)]
        raise Invalid(f"There is no check {name[:40]!r}. The checks are: {', '.join(codes)}.")
    return found


def run(patient: Patient, checks: list[Check], progress: Progress, *, repair: bool = False) -> Report:
    """With `repair`, the results are those after it."""
    results, repairs = list[Result](), list[Repair]()
    for done, check in enumerate(checks):
        progress("Checking", done, len(checks))
        if check.needs_store and any((each.code, each.severity) == ("store", "error") for each in results):
            found = [Finding("skipped", "Cannot be checked until the store is mended.")]
        else:
            found = _examine(patient, check, results)
        if repair and check.repair and any(each.fix == REPAIR for each in found):
            try:
                repairs.append(Repair(check.code, check.repair(patient, progress)))
                faults.note_repair(patient.home)
                patient.close()
                found = _examine(patient, check, results)
            except (EunoeError, OSError) as error:
                found = [Finding("error", f"The repair failed: {error}")]
        results += [Result(check.code, *each) for each in found]
    return Report(all(each.severity != "error" for each in results), results, repairs)


def _examine(patient: Patient, check: Check, earlier: list[Result]) -> list[Finding]:
    try:
        return list(check.examine(patient))
    except (EunoeError, OSError) as error:
        detail = str(error).removesuffix(REPAIR).strip()
        if any(each.detail == detail for each in earlier):
            return [Finding("skipped", "Cannot be checked, for the reason above.")]
        return [Finding("error", detail, REPAIR if isinstance(error, Damaged) else "")]
    except Exception as error:  # the other checks matter most when something is this wrong
        return [Finding("error", f"The check itself failed: {faults.cause(error)}.", "Please report this.")]
