"""The assistant's console page, which has a script of its own that polls the server."""

import time
from importlib import resources

from markupsafe import Markup
from starlette.responses import Response

from eunoe.assistant import console_view
from eunoe.memories import permissions
from eunoe.text.i18n import N_, _
from eunoe.ui.http.security_headers import csp_hash
from eunoe.ui.web.pages.page_request import PageRequest

_SCRIPT = (resources.files(__package__) / "console.js").read_text("utf-8")
_EXTRA_POLICY = f"connect-src 'self'; script-src {csp_hash(_SCRIPT)} "
_LABELS = {
    "cortex": N_("cortex"),
    "brainstem": N_("brainstem"),
    "dmn": N_("default mode network"),
    "amygdala": N_("amygdala"),
    "subagent": N_("subagent"),
    "planned": N_("planned"),
    "running": N_("running"),
    "blocked": N_("blocked"),
    "done": N_("done"),
    "failed": N_("failed"),
    "max_turns": N_("out of rounds"),
    "killed": N_("stopped"),
}


def page(request: PageRequest) -> Response:
    permissions.require_user(request.here, "open the assistant's console, by starting the server")
    view = console_view.load(request.here.home)
    hours = [time.strftime("%H:%M", time.localtime(start)) for start, _ in view.hourly] if view else []
    response = request.render("console.html", view=view, hours=hours, label_of=_label, polling_script=Markup(_SCRIPT))
    policy = response.headers["Content-Security-Policy"]
    response.headers["Content-Security-Policy"] = policy.replace("script-src ", _EXTRA_POLICY)
    return response


def _label(name: str) -> str:
    """Translate a subagent's state, or an actor's name with its number if it has one."""
    word, *number = name.split("-")
    return " ".join([_(_LABELS[word]), *number])
