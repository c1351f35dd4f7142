"""Sessions: what each agent was told, and what was said."""

from starlette.responses import Response

from eunoe import overview
from eunoe.history import archive, browse, retention, search
from eunoe.history.reach import Only
from eunoe.memories import activity
from eunoe.web.pages.visits import Visit

_SESSIONS, _HITS, _TURNS = 30, 20, 40  # on a page
_TELLINGS = 100
_AROUND = 10


def sessions(visit: Visit) -> Response:
    end = visit.page * _SESSIONS
    found = activity.tallies(visit.here, end + 1, all_projects=visit.everywhere)
    return visit.show("sessions.html", tallies=found[end - _SESSIONS : end], has_older=len(found) > end)


def told(visit: Visit) -> Response:
    tally, skipped = activity.tally(visit.here, visit.query.get("session", "")), (visit.page - 1) * _TELLINGS
    latest = overview.told(visit.here, tally.session.id, skipped + _TELLINGS)[::-1]
    return visit.show("told.html", tally=tally, told=latest[skipped:], has_older=tally.times > len(latest))


def history(visit: Visit) -> Response:
    query, only, end = visit.query.get("q", "").strip(), Only(all_projects=visit.everywhere), visit.page * _SESSIONS
    if not archive.exists(visit.here.home):
        return visit.show("history.html", query=query, found=None, sessions=[], has_older=False)
    retention.apply(visit.here)
    if query:
        return visit.show("history.html", query=query, found=search.search(visit.here, query, _HITS, only))
    found, more = browse.sessions(visit.here, end, only)
    return visit.show("history.html", query="", found=None, sessions=found[end - _SESSIONS :], has_older=bool(more))


def transcript(visit: Visit) -> Response:
    retention.apply(visit.here)
    page = browse.session(visit.here, visit.query.get("session", ""), _TURNS)
    return visit.show("turns.html", page=page, chosen=None)


def turn(visit: Visit) -> Response:
    retention.apply(visit.here)
    return visit.show("turns.html", page=browse.around(visit.here, visit.id, _AROUND), chosen=visit.id)
