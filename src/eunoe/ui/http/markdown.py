"""Rendering stored Markdown as safe HTML: no markup of its own, nothing loaded, and links only to the web."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from eunoe.text import display, markdown_tables

# Past either of these, or with an oversized table, a text is shown as it was written.
_MAX_NESTING = 24  # the parser drops what lies deeper
_MAX_MARKS = 10_000  # of punctuation that costs the parser up to 0.05 ms each
_HEADING_SHIFT = 2  # a memory's own headings start under those of the page

# Link references are off: the page would hide text that an agent reads, and one can be expanded without bound.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True, "maxNesting": _MAX_NESTING})
_PARSER.enable(["table", "strikethrough"]).disable("reference")


def render(text: str) -> Markup:
    """Render Markdown as safe HTML, or as preformatted source if it would be slow to parse or is too deeply nested."""
    text = display.lines(text)
    is_costly = sum(map(text.count, "[*_~`|<>\n")) > _MAX_MARKS or markdown_tables.are_oversized(text)
    tokens = None if is_costly else _PARSER.parse(text)
    if tokens is None or any(token.level >= _MAX_NESTING - 1 for token in tokens):
        return Markup('<pre class="source">{}</pre>').format(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADING_SHIFT, 6)}"
        elif token.type == "fence":  # more than a language's name there would be hidden
            if len(token.info.split()) > 1:
                token.content = f"{token.info}\n{token.content}"
            token.info = ""
        elif alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).removeprefix("text-align:")
        elif token.children:
            token.children = list(_sanitize_links(token.children))
    # Strip control characters again, because an entity can spell one.
    return Markup(display.lines(_PARSER.renderer.render(tokens, _PARSER.options, {})))


def with_inline_code(text: str) -> Markup:
    """Escape plain text, and render its `backticked` spans as code."""
    return _wrap_odd_pieces("code", re.split(r"`([^`\n]+)`", display.lines(text)))


def highlight(text: str, query: str) -> Markup:
    """Escape plain text, and wrap in <mark> the words that start like those of the query."""
    stems = {word[: max(4, len(word) - 2)] for word in re.findall(r"\w{4,}", query)[:20]}
    return _wrap_odd_pieces("mark", re.split(rf"(?i)\b((?:{'|'.join(stems) or '(?!)'})\w*)", display.line(text)))


def _wrap_odd_pieces(tag: str, pieces: list[str]) -> Markup:
    inside = Markup("<{0}>{1}</{0}>").format
    return Markup().join(inside(tag, piece) if n % 2 else piece for n, piece in enumerate(pieces))


def _sanitize_links(tokens: list[Token]) -> Iterator[Token]:
    """Turn each picture into a link, and each link to anything but the web into its text and its target."""
    links = []
    for token in tokens:
        if token.type == "link_open":
            links.append(token)
            yield _open_link(token)
        elif token.type == "link_close":
            yield from _close_link(links.pop())
        elif token.type == "image":
            yield _open_link(token)
            yield Token("text", "", 0, content=token.content or _target(token))
            yield from _close_link(token)
        else:
            yield token


def _target(link: Token) -> str:
    return str(link.attrs.get("href") or link.attrs.get("src", ""))


def _is_web(link: Token) -> bool:
    return _target(link).lower().startswith(("https://", "http://", "mailto:"))


def _open_link(link: Token) -> Token:
    if not _is_web(link):
        return Token("link_open", "span", 1)
    return Token("link_open", "a", 1, attrs={"href": _target(link), "rel": "noopener noreferrer nofollow"})


def _close_link(link: Token) -> Iterator[Token]:
    yield Token("link_close", "a" if _is_web(link) else "span", -1)
    for aside in ("" if _is_web(link) else _PARSER.normalizeLinkText(_target(link)), link.attrs.get("title")):
        if aside:
            yield Token("text", "", 0, content=f" ({aside})")
