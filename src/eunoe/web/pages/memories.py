"""Looking at memories: the dashboard, the projects, lists, search, and one in full."""

from itertools import zip_longest
from typing import get_args

from starlette.responses import Response

from eunoe import overview
from eunoe.actions import search
from eunoe.memories import roster
from eunoe.web.pages.visits import Visit

PAGE = 30  # memories
_SHELVES: dict[str, overview.Shelf] = {name: name for name in get_args(overview.Shelf)}
_LATEST = 6
_VERSIONS = 10  # on a page: each costs a comparison


def dashboard(visit: Visit) -> Response:
    latest = overview.listing(visit.here, visit.only, limit=_LATEST).memories
    return visit.show("dashboard.html", figures=overview.dashboard(visit.here, visit.only), latest=latest)


def projects(visit: Visit) -> Response:
    return visit.show("projects.html", projects=roster.overview(visit.here.db))


def browse(visit: Visit) -> Response:
    only, session = visit.only._replace(type=visit.query.get("type")), visit.query.get("session")
    if query := visit.query.get("q", "").strip():
        found = search.search(visit.here, query, PAGE, only, snippet_length=260)
        return visit.show("search.html", query=query, found=found)
    shelf = _SHELVES.get(visit.query.get("shelf", ""), "current")
    skipped = (visit.page - 1) * PAGE
    page = overview.listing(visit.here, only, shelf=shelf, session=session, limit=PAGE, offset=skipped)
    return visit.show("memories.html", page=page, skipped=skipped, shelf=shelf, session=session)


def detail(visit: Visit) -> Response:
    found = overview.detail(visit.here, visit.id)
    steps = list(zip_longest(found.versions, found.versions[1:]))[(visit.page - 1) * _VERSIONS :]
    changes = [(version, overview.diff(earlier, version)) for version, earlier in steps[:_VERSIONS]]
    links = [(overview.link(each, visit.id), each.reason) for each in found.relations]
    return visit.show("memory.html", detail=found, changes=changes, links=links, has_older=len(steps) > _VERSIONS)
