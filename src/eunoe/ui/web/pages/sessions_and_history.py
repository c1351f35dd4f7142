"""The pages of sessions, their injections, and conversation history."""

from starlette.responses import Response

from eunoe.history import browse, retention, search, storage
from eunoe.history.turn_filters import Only
from eunoe.memories import activity
from eunoe.ui import queries
from eunoe.ui.web.pages.page_request import PageRequest

_SESSIONS, _HITS, _TURNS = 30, 20, 40  # on a page
_INJECTIONS = 100
_AROUND = 10


def sessions(request: PageRequest) -> Response:
    end = request.page * _SESSIONS
    found = activity.recent_totals(request.here, end + 1, all_projects=request.everywhere)
    return request.render("sessions.html", sessions=found[end - _SESSIONS : end], has_older=len(found) > end)


def injections(request: PageRequest) -> Response:
    totals = activity.session_totals(request.here, request.query.get("session", ""))
    skipped = (request.page - 1) * _INJECTIONS
    latest = queries.injections(request.here, totals.session.id, skipped + _INJECTIONS)[::-1]
    has_older = totals.times > len(latest)
    return request.render("injections.html", totals=totals, injections=latest[skipped:], has_older=has_older)


def history(request: PageRequest) -> Response:
    """Render a page of past conversations, or with `?q=` delete the expired turns and render those that match."""
    query, end = request.query.get("q", "").strip(), request.page * _SESSIONS
    only = Only(all_projects=request.everywhere)
    if not storage.exists(request.here.home):
        return request.render("history.html", query=query, found=None, sessions=[], has_older=False)
    if query:
        retention.expire(request.here)
        return request.render("history.html", query=query, found=search.search(request.here, query, _HITS, only))
    found, more = browse.sessions(request.here, end, only)
    return request.render("history.html", query="", found=None, sessions=found[end - _SESSIONS :], has_older=bool(more))


def transcript(request: PageRequest) -> Response:
    page = browse.session(request.here, request.query.get("session", ""), _TURNS)
    return request.render("turns.html", page=page, chosen=None)


def turn(request: PageRequest) -> Response:
    return request.render("turns.html", page=browse.around(request.here, request.id, _AROUND), chosen=request.id)
