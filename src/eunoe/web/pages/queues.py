"""What waits for a person: pairs without a verdict, and memories that the code has drifted from."""

from starlette.responses import Response

from eunoe import overview
from eunoe.actions import check, curate
from eunoe.memories import read, relations
from eunoe.web.pages.visits import Visit, number

_PAIRS, _DRIFTED = 10, 30  # at a time; those that are settled make room


def conflicts(visit: Visit) -> Response:
    verdict = "conflicts_with" if visit.query.get("shelf") == "open" else relations.PENDING
    pairs = overview.pairs(visit.here, visit.only, verdict, _PAIRS)
    return visit.show("conflicts.html", pairs=pairs, verdict=verdict, counts=relations.counts(visit.here, visit.only))


def judge(visit: Visit) -> Response:
    pair = relations.get(visit.here, visit.id)
    project = next(
        (each.project for each in read.many(visit.here.db, [pair.from_id, pair.to_id]) if each.project), None
    )
    verdict, _, keeper = visit.form.get("verdict", "").partition(" ")
    curate.judge(visit.within(project), pair.id, verdict, number(keeper))
    return visit.go("/conflicts", "judged")


def drifted(visit: Visit) -> Response:
    return visit.show(
        "drifted.html", page=overview.drifted(visit.here, _DRIFTED), has_code=overview.has_code(visit.here)
    )


def check_now(visit: Visit) -> Response:
    check.to_review(visit.here, 1)
    return visit.go("/drifted", "checked")
