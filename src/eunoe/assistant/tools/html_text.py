"""Converts a web page to the text that a person would read, with its headings, lists and links."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

from eunoe.text import encoding

_HIDDEN_TAGS = {"script", "style", "template", "svg", "nav", "select", "iframe"}
_BLOCKS = "p div br hr tr dt dd ul ol table section article main header footer aside blockquote pre title figure form"
_PREFIXES = dict.fromkeys(_BLOCKS.split(), "\n") | {f"h{level}": f"\n{'#' * level} " for level in range(1, 7)}
# These may have no end tag, so it cannot be waited for.
_UNCLOSED = {"p", "li", "dt", "dd", "td", "th", "tr", "option", "input", "img", "br", "hr", "meta", "link", "source"}
_MAX_LINK = 300


def decode_page(data: bytes, charset: str | None) -> str:
    """Decode a page by its byte-order mark, else by the charset that its header or a meta tag declares."""
    declared = re.search(rb"(?i)<meta[^<>]+charset=[\"']?([\w-]+)", data[:4096])
    name = charset or (declared and declared[1].decode())
    if name and encoding.detect(data) == "utf-8":
        with suppress(LookupError, ValueError):
            return data.decode("cp1252" if name.lower() == "iso-8859-1" else name, "replace")
    return encoding.decode(data, "replace")


def from_html(html: str, url: str) -> str:
    reader = _Reader(url)
    # Never closed: on a tag that does not end, older Pythons then take quadratic time. The last tag flushes the text.
    reader.feed(f"{html}<br>")
    lines = (line.rstrip() for line in "".join(reader.parts).split("\n"))
    return "\n".join(line for line in lines if line.strip("#- "))


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.parts = ["\n"]
        self._url, self._link, self._is_code = url, "", False
        self._hidden: list[str] = []  # the tag whose content is being skipped, once for each level of it

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.append(tag)
        elif tag in _HIDDEN_TAGS or ("hidden" in given and tag not in _UNCLOSED):
            self._hidden = [tag]
        elif tag == "a":
            self._link = self._absolute(given.get("href") or "#")
            if self._link:
                self.parts.append("[")
        elif tag == "base":
            self._url = self._absolute(given.get("href") or "#") or self._url
        elif tag == "img":
            self.handle_data(given.get("alt") or "")
        elif tag in ("td", "th") and not self.parts[-1].endswith("\n"):
            self.parts.append(" | ")
        elif tag == "li" or tag in _PREFIXES:
            self._is_code = self._is_code or tag == "pre"
            if not (tag in ("p", "div") and self.parts[-1] == "\n- "):
                self.parts.append(_PREFIXES.get(tag, "\n- "))

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.pop()
        elif tag == "a" and self._link:
            if self.parts[-1] == "[":
                self.parts.pop()
            else:
                self.parts.append(f"]({self._link})")
            self._link = ""
        elif tag in _PREFIXES:
            self._is_code = self._is_code and tag != "pre"
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._is_code:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.parts[-1].endswith(("\n", " ")) else data
        if data and not self._hidden:
            self.parts.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Skip `<![…>`, which is a comment to a browser and an error to some versions of this parser."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _absolute(self, link: str) -> str:
        with suppress(ValueError):
            whole = urljoin(self._url, link.strip())
            if whole.startswith(("http", "mailto:")) and not link.startswith("#") and len(whole) <= _MAX_LINK:
                return whole
        return ""
