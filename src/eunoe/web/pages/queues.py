"""The pages of what waits for review: pairs without a verdict, and drifted memories."""

from starlette.responses import Response

from eunoe import overview
from eunoe.actions import check, curate
from eunoe.memories import read, relations
from eunoe.web.pages.visits import Visit, number

_PAIRS, _DRIFTED = 10, 30  # at a time; those that are resolved make room


def conflicts(request: Visit) -> Response:
    verdict = "conflicts_with" if request.query.get("shelf") == "open" else relations.PENDING
    pairs = overview.pairs(request.here, request.only, verdict, _PAIRS)
    counts = relations.counts(request.here, request.only)
    return request.render("conflicts.html", pairs=pairs, verdict=verdict, counts=counts)


def judge(request: Visit) -> Response:
    pair = relations.get(request.here, request.id)
    both = read.many(request.here.db, [pair.from_id, pair.to_id])
    project = next((each.project for each in both if each.project), None)
    verdict, _, keeper = request.form.get("verdict", "").partition(" ")
    curate.judge(request.in_project(project), pair.id, verdict, number(keeper))
    return request.redirect("/conflicts", "judged")


def drifted(request: Visit) -> Response:
    page = overview.drifted(request.here, _DRIFTED)
    return request.render("drifted.html", page=page, has_code=overview.has_code(request.here))


def check_now(request: Visit) -> Response:
    check.to_review(request.here, 1)
    return request.redirect("/drifted", "checked")
