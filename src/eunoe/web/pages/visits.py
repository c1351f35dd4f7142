"""One request for a page: what it asks, which project it is about, and how it is answered."""

import os
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from eunoe import i18n, settings
from eunoe.errors import EunoeError, Invalid, NotFound
from eunoe.i18n import N_, _
from eunoe.memories import kinds, projects, roster
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.web import refusals
from eunoe.web.look.site import Site
from eunoe.web.service import Service

EVERYWHERE = "*"  # in place of a project's name
_MOST_FIELDS = 50
_SITE = Site(__package__, TYPES=kinds.TYPES, SCOPES=kinds.SCOPES, EVERYWHERE=EVERYWHERE)

# An address carries the name of what was done, and never the words, so that no link can put its own on the page.
_DONE = {
    "saved": N_("The memory is saved."),
    "revised": N_("The memory is revised. Its earlier text stays in its versions."),
    "duplicate": N_("This memory already says exactly that."),
    "unchanged": N_("Nothing was changed."),
    "redacted": N_("The memory is saved, and a secret or private text in it was replaced."),
    "pin": N_("The memory is pinned, and leads every briefing."),
    "unpin": N_("The memory is no longer pinned."),
    "mute": N_("Agents are no longer offered the memory unasked. A search still finds it."),
    "unmute": N_("Agents can be offered the memory again."),
    "delete": N_("The memory is deleted. You can restore it."),
    "restore": N_("The memory is restored."),
    "confirm": N_("The memory is confirmed, against the code as it is now."),
    "judged": N_("The verdict is recorded."),
    "checked": N_("The memories were checked against the code."),
}


class Visit:
    def __init__(self, request: Request, body: bytes, served: Workspace) -> None:
        self.request, self.query, self.form, self._served = request, request.query_params, fields(body), served
        self.base: str = request.scope["root_path"]
        self.chosen = self.query.get("project", "").strip()
        # A server that was started outside any project would otherwise open on nothing.
        self.everywhere = self.chosen == EVERYWHERE or not (self.chosen or served.project or served.project_name)
        self.only = Only(all_projects=self.everywhere)
        self.here = self.within(None if self.everywhere else self.chosen)

    def within(self, project: str | None) -> Workspace:
        """In that project's own folder if it has one here, so that its memories are checked against its code."""
        served = self._served
        wanted = projects.require(served.db, project) if project else served.project
        if not wanted or wanted == served.project == served.project_on_disk:
            return served
        folders = next(each.folders for each in roster.overview(served.db) if each.name == wanted.name)
        for folder in filter(os.path.isdir, folders):
            if (there := Workspace(served.db, folder)).project == wanted:
                return there
        return Workspace(served.db, served.place.folder, project=wanted.name)

    @property
    def id(self) -> int:
        if not (id := number(self.request.path_params["id"])):
            raise NotFound(_("There is no such page."))
        return id

    @property
    def page(self) -> int:
        return min(number(self.query.get("page", "")) or 1, 1_000_000)

    @property
    def path(self) -> str:
        return str(self.request.scope["path"]).removeprefix(self.base)

    def link(self, path: str, **query: object) -> str:
        """Stays in the project that was chosen."""
        given = {name: value for name, value in ({"project": self.chosen} | query).items() if value}
        return self.base + path + f"?{urlencode(given)}" * bool(given)

    def again(self, **changes: object) -> str:
        """This page, with other choices."""
        kept: dict[str, object] = {name: self.query.get(name) for name in ("q", "type", "shelf", "session", "page")}
        return self.link(self.path, **kept | changes)

    def show(self, template: str, status: int = 200, **values: Any) -> Response:
        done = _(_DONE[name]) if (name := self.query.get("done")) in _DONE else ""
        values |= {"visit": self, "link": self.link, "done": done}
        return _SITE.page(template, i18n.use(self.here.settings.interface), values, status)

    def go(self, path: str, done: str) -> Response:
        """Or back to the page that the form names."""
        back = self.form.get("back", "")
        is_ours = back.startswith(f"{self.base}/") and not back.startswith(("//", "/\\")) and back.isprintable()
        target = back if is_ours else self.link(path)
        return RedirectResponse(f"{target}{'&' if '?' in target else '?'}done={done}", 303)


View = Callable[[Visit], Response]


def answer(service: Service, view: View, request: Request, body: bytes) -> Response:
    try:
        with service.open() as here:
            i18n.use(here.settings.interface)
            return view(Visit(request, body, here))
    except Exception as error:
        return _failure(service, request, service.explain(error))


def unrouted(service: Service, request: Request, error: HTTPException) -> Response:
    return alone(service, "failure.html", error.status_code, base=request.scope["root_path"], message="")


def alone(service: Service, template: str, status: int, **values: Any) -> Response:
    """A page that needs nothing of the store."""
    return _SITE.page(template, i18n.use(settings.load(service.home).interface), values | {"status": status}, status)


def fields(body: bytes) -> dict[str, str]:
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise Invalid(_("The form could not be read. Load its page again.")) from None


def number(text: str) -> int:
    """0 for anything else."""
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def _failure(service: Service, request: Request, error: EunoeError) -> Response:
    return alone(service, "failure.html", refusals.status(error), base=request.scope["root_path"], message=str(error))
