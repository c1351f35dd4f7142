"""Rendering templates into HTML responses. Styles and scripts are inline, and a page may load nothing else."""

import base64
import hashlib
from collections.abc import Mapping
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from eunoe.system import clock
from eunoe.text import display, i18n
from eunoe.text.i18n import labels
from eunoe.ui.http import markdown

_STYLE, _SCRIPT = ((resources.files(__package__) / name).read_text("utf-8") for name in ("style.css", "keys.js"))


def csp_hash(source: str) -> str:
    """Return the Content-Security-Policy source that allows one inline script or stylesheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src {csp_hash(_STYLE)}; script-src {csp_hash(_SCRIPT)}; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # with none at all, a browser would not tell a form's Origin
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
}


class PageRenderer:
    """Renders a package's `templates`, which can extend `base.html` and import `parts.html`."""

    def __init__(self, package: str, **shared: object) -> None:
        loaders = [jinja2.PackageLoader(package), jinja2.PackageLoader(__package__)]
        self._templates = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_strip_controls,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            shared, _=i18n._, ngettext=i18n.ngettext, stylesheet=Markup(_STYLE), script=Markup(_SCRIPT)
        )
        self._templates.filters.update(
            markdown=markdown.render,
            inline_code=markdown.with_inline_code,
            highlight=markdown.highlight,
            line=display.line,
            preview=lambda text, length: display.line(display.strip_markdown(text[: length * 3]), length),
            size=labels.size,
            verbatim=escape,  # for a field, whose text must come back as it is
            number=i18n.number,
            term=labels.term,
            anchor_status=labels.anchor_status,
            author_label=labels.author_label,
            page_range=labels.page_range,
            reason=labels.reason,
            ago=labels.ago,
            date=clock.local_date,
        )

    def page(
        self, template: str, language: str, values: Mapping[str, Any], status: int = 200, **headers: str
    ) -> HTMLResponse:
        """Render a template as an HTML response, with the security headers."""
        html = self._templates.get_template(template).render(values, language=language)
        return HTMLResponse(html, status, HEADERS | headers)


def _strip_controls(value: object) -> object:
    """Remove control characters from whatever a template prints."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return display.lines(value)
    return "" if value is None else value
