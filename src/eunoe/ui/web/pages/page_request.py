"""Handling a request for a page: its parameters, its project, and its response or error page."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from eunoe import settings
from eunoe.errors import Invalid, NotFound
from eunoe.memories import kinds
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.text import i18n
from eunoe.text.i18n import _, labels
from eunoe.ui import queries
from eunoe.ui.http import errors
from eunoe.ui.http.rendering import PageRenderer
from eunoe.ui.web.service import Service

EVERYWHERE = "*"  # in place of a project's name
_MAX_FIELDS = 50
_RENDERER = PageRenderer(
    __package__, TYPES=kinds.TYPES, SCOPES=kinds.SCOPES, SHELVES=labels.SHELVES, EVERYWHERE=EVERYWHERE
)


class PageRequest:
    """A request for a page, with its query, its form and the workspace of the chosen project."""

    def __init__(self, request: Request, body: bytes, served: Workspace) -> None:
        self.http, self.query, self.form, self._served = request, request.query_params, parse_form(body), served
        self.base: str = request.scope["root_path"]
        self.chosen = self.query.get("project", "").strip()
        # A server that was started outside any project would otherwise open on nothing.
        self.everywhere = self.chosen == EVERYWHERE or not (self.chosen or served.project or served.project_name)
        self.only = Only(all_projects=self.everywhere)
        self.here = self.in_project(None if self.everywhere else self.chosen)

    def in_project(self, project: str | None) -> Workspace:
        return queries.in_project(self._served, project)

    @property
    def id(self) -> int:
        if not (id := parse_number(self.http.path_params["id"])):
            raise NotFound(_("There is no such page."))
        return id

    @property
    def page(self) -> int:
        return min(parse_number(self.query.get("page", "")) or 1, 1_000_000)

    @property
    def path(self) -> str:
        return str(self.http.scope["path"]).removeprefix(self.base)

    def link(self, path: str, **query: object) -> str:
        """Return the URL of a page, in the chosen project."""
        given = {name: value for name, value in ({"project": self.chosen} | query).items() if value}
        return f"{self.base}{path}?{urlencode(given)}" if given else self.base + path

    def link_here(self, **changes: object) -> str:
        """Return this page's URL with some query parameters changed."""
        kept: dict[str, object] = {name: self.query.get(name) for name in ("q", "type", "shelf", "session", "page")}
        return self.link(self.path, **kept | changes)

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        """Render a template in the user's language, with the confirmation that `?done=` names."""
        # The URL only names a confirmation, so that no link can put words of its own on the page.
        name, _dash, id = self.query.get("done", "").partition("-")
        done = labels.confirmation(name, parse_number(id)) if name in labels.CONFIRMATIONS else ""
        values |= {"request": self, "link": self.link, "done": done}
        return _RENDERER.page(template, i18n.set_language(self.here.settings.interface), values, status)

    def redirect(self, path: str, done: str, id: int = 0) -> Response:
        """Redirect to the form's `back` page, or else to `path`, which then shows the confirmation `done`."""
        back = self.form.get("back", "")
        is_ours = back.startswith(f"{self.base}/") and not back.startswith(("//", "/\\")) and back.isprintable()
        target = back if is_ours else self.link(path)
        query = f"done={done}-{id}" if id else f"done={done}"
        return RedirectResponse(f"{target}{'&' if '?' in target else '?'}{query}", 303)


View = Callable[[PageRequest], Response]


def respond(service: Service, view: View, request: Request, body: bytes) -> Response:
    """Open the store and return the response of the page function `view`, or the failure page on any error."""
    try:
        with service.open() as here:
            i18n.set_language(here.settings.interface)
            return view(PageRequest(request, body, here))
    except Exception as error:
        failure, typed = service.explain(error), ""
        with suppress(Invalid):  # what was typed must outlive a store that is damaged, or a memory that was erased
            typed = "\n\n".join(text for name, text in parse_form(body).items() if name in ("title", "content"))
        return render_failure(service, request, errors.status(failure), str(failure), typed)


def render_failure(service: Service, request: Request, status: int, message: str = "", typed: str = "") -> Response:
    base = request.scope["root_path"]
    return render_standalone(service, "failure.html", status, base=base, message=message, typed=typed)


def render_standalone(service: Service, template: str, status: int, **values: Any) -> Response:
    """Render a page that needs no store, such as the sign-in or the failure page."""
    language = i18n.set_language(settings.load(service.home).interface)
    return _RENDERER.page(template, language, values, status)


def parse_form(body: bytes) -> dict[str, str]:
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS))
    except ValueError:
        raise Invalid(_("The form could not be read. Load its page again.")) from None


def parse_number(text: str) -> int:
    """Parse a non-negative integer from a URL or a form, or return 0 if the text is not one."""
    return int(text) if text.isdecimal() and len(text) < 16 else 0
