"""The route of every page and form."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from eunoe.errors import EunoeError
from eunoe.web import refusals
from eunoe.web.limits import Threads
from eunoe.web.pages import console, conversations, editing, memories, queues, visits
from eunoe.web.service import Service

PAGES: dict[str, visits.View] = {
    "/": memories.dashboard,
    "/projects": memories.projects,
    "/memories": memories.browse,
    "/memories/{id}": memories.detail,
    "/memories/{id}/edit": editing.edit_form,
    "/new": editing.new_form,
    "/conflicts": queues.conflicts,
    "/drifted": queues.drifted,
    "/sessions": conversations.sessions,
    "/sessions/told": conversations.told,
    "/history": conversations.history,
    "/history/session": conversations.transcript,
    "/history/{id}": conversations.turn,
    "/assistant": console.page,
}
FORMS: dict[str, visits.View] = {
    "/new": editing.create,
    "/memories/{id}/edit": editing.edit,
    "/memories/{id}/{verb}": editing.act,
    "/conflicts/{id}": queues.judge,
    "/drifted": queues.check_now,
}


def routes(service: Service, threads: Threads) -> list[Route]:
    def route(method: str, path: str, view: visits.View) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await request.body()
            try:
                return await threads.run(lambda: visits.answer(service, view, request, body))
            except EunoeError as error:
                return refusals.as_json(error)

        return Route(path, endpoint, methods=[method])

    return [route(method, *each) for method, views in (("GET", PAGES), ("POST", FORMS)) for each in views.items()]
