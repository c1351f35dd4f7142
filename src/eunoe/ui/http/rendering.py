"""Rendering templates into HTML responses, and the filters that templates can use."""

from collections.abc import Mapping
from typing import Any

import jinja2
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from eunoe.system import clock
from eunoe.text import display, i18n
from eunoe.text.i18n import labels
from eunoe.ui.http import markdown
from eunoe.ui.http.security_headers import OF_PAGES, SCRIPT, STYLE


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
            shared, _=i18n._, ngettext=i18n.ngettext, stylesheet=Markup(STYLE), script=Markup(SCRIPT)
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
        return HTMLResponse(html, status, OF_PAGES | headers)


def _strip_controls(value: object) -> object:
    """Remove control characters from whatever a template prints."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return display.lines(value)
    return "" if value is None else value
