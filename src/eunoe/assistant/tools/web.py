"""The tools that search the web and read a page. Their docstrings are what the model is told."""

import asyncio

from eunoe.assistant.tools import html_text
from eunoe.assistant.tools.address_guard import AddressGuard, web_url
from eunoe.assistant.tools.result_format import as_data
from eunoe.errors import Invalid
from eunoe.text import display


class WebTools:
    """The tools that search and fetch without a browser."""

    def __init__(self, guard: AddressGuard, exa_key: str) -> None:
        self._guard, self._exa_key = guard, exa_key

    async def web_search(self, query: str) -> str:
        """Search the web."""
        from eunoe.assistant.tools import http_client

        found = [
            f"{display.line(each.title or '', 200)} {(each.published_date or '')[:10]}\n"
            f"{display.line(each.url, 500)}\n{display.line(each.text or '', 1200)}"
            for each in (await http_client.search(self._exa_key, query))[:10]
        ]
        return as_data("a web search", "\n\n".join(found)) if found else "Nothing was found."

    async def fetch_page(self, url: str, start: int = 0) -> str:
        """Read a web page as text."""
        from eunoe.assistant.tools import http_client

        page = await http_client.get(self._guard, web_url(url))
        text = html_text.decode_page(page.data[: http_client.MAX_BYTES], page.charset)
        if "\0" in text[:8000] or page.kind == "application/pdf":
            raise Invalid(f"That is {display.inline(page.kind, 60)}, not text. Look for it as a web page.")
        if "html" in page.kind or text[:200].lstrip().lower().startswith(("<!doctype html", "<html")):
            text = await asyncio.to_thread(html_text.from_html, text, page.url)
        result = await asyncio.to_thread(as_data, page.url, text, start)
        if len(page.data) > http_client.MAX_BYTES:
            result += f"\n[Only its first {display.size(http_client.MAX_BYTES)} can be read.]"
        return result
