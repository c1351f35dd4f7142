"""The assistant's console. It is the one page that asks the server again by itself, and so has a script of its own."""

import base64
import hashlib
import time
from importlib import resources

from markupsafe import Markup
from starlette.responses import Response

from eunoe.assistant import watching
from eunoe.web.pages.visits import Visit

_SCRIPT = (resources.files(__package__) / "console.js").read_text("utf-8")
_ALLOWED = (
    f"connect-src 'self'; script-src 'sha256-{base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()}' "
)


def page(visit: Visit) -> Response:
    view = watching.view(visit.here.home)
    hours = [time.strftime("%H:%M", time.localtime(start)) for start, _ in view.hourly] if view else []
    response = visit.show("console.html", view=view, hours=hours, refreshing=Markup(_SCRIPT))
    policy = response.headers["Content-Security-Policy"]
    response.headers["Content-Security-Policy"] = policy.replace("script-src ", _ALLOWED)
    return response
