"""The pages of what waits for review: pairs without a verdict, and drifted memories."""

from starlette.responses import Response

from eunoe.api import check, curate
from eunoe.memories import pairs, read
from eunoe.ui import queries
from eunoe.ui.web.pages.page_request import PageRequest, parse_number

_PAIRS, _DRIFTED = 10, 30  # at a time; those that are resolved make room


def conflicts(request: PageRequest) -> Response:
    verdict = "conflicts_with" if request.query.get("shelf") == "open" else pairs.PENDING
    found = queries.list_pairs(request.here, request.only, verdict, _PAIRS)
    counts = pairs.counts(request.here, request.only)
    return request.render("conflicts.html", pairs=found, verdict=verdict, counts=counts)


def judge(request: PageRequest) -> Response:
    pair = pairs.get(request.here, request.id)
    both = read.get_many(request.here.db, [pair.from_id, pair.to_id])
    project = next((each.project for each in both if each.project), None)
    verdict, _, winner = request.form.get("verdict", "").partition(" ")
    curate.judge(request.in_project(project), pair.id, verdict, parse_number(winner))
    return request.redirect("/conflicts", "judged")


def drifted(request: PageRequest) -> Response:
    page = queries.drifted(request.here, _DRIFTED)
    return request.render("drifted.html", page=page, has_code=queries.has_code(request.here))


def check_now(request: PageRequest) -> Response:
    check.to_review(request.here, 1)
    return request.redirect("/drifted", "checked")
