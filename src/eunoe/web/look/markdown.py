"""Stored Markdown as HTML that can do nothing: no markup of its own, nothing loaded, and links only to the web."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from eunoe.text import display

_NESTING = 40  # the parser drops what lies deeper, so such a text is shown as it was written
_MOST_MARKS = 20_000  # each costs the parser up to 0.1 ms; the longest real memories have a tenth as many
_BELOW_TITLE = 2  # a memory's own headings start under those of the page

# A link's reference would be text that an agent reads and the page hides, and one can be repeated without bound.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True, "maxNesting": _NESTING})
_PARSER.enable(["table", "strikethrough"]).disable("reference")


def render(text: str) -> Markup:
    text = display.lines(text)
    tokens = _PARSER.parse(text) if sum(map(text.count, "[*_~`|<\n")) <= _MOST_MARKS else None
    if tokens is None or any(token.level >= _NESTING - 1 for token in tokens):
        return Markup('<pre class="source">{}</pre>').format(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _BELOW_TITLE, 6)}"
        elif token.type == "fence":
            token.info = ""
        elif alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).removeprefix("text-align:")
        elif token.children:
            token.children = list(_harmless(token.children))
    # Once more, because an entity can spell a control character.
    return Markup(display.lines(_PARSER.renderer.render(tokens, _PARSER.options, {})))


def sentence(text: str) -> Markup:
    """One of Eunoe's own, in which `this` is code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(display.lines(text))))


def marked(text: str, query: str) -> Markup:
    """Plain text, with the words that start like a query's marked."""
    stems = {word[: max(4, len(word) - 2)] for word in re.findall(r"\w{4,}", query)[:20]}
    pieces = re.split(rf"(?i)\b((?:{'|'.join(stems) or '(?!)'})\w*)", display.line(text))
    return Markup().join(Markup("<mark>{}</mark>").format(piece) if n % 2 else piece for n, piece in enumerate(pieces))


def _harmless(tokens: list[Token]) -> Iterator[Token]:
    """A picture becomes a link to it, and a link to anything but the web becomes its text and its target."""
    opened = ""
    for token in tokens:
        if token.type == "link_open":
            opened = str(token.attrs["href"])
            yield _opening(opened)
        elif token.type == "link_close":
            yield from _closing(opened)
        elif token.type == "image":
            source = str(token.attrs["src"])
            yield _opening(source)
            yield Token("text", "", 0, content=token.content or source)
            yield from _closing(source)
        else:
            yield token


def _is_web(target: str) -> bool:
    return target.lower().startswith(("https://", "http://", "mailto:"))


def _opening(target: str) -> Token:
    if not _is_web(target):
        return Token("link_open", "span", 1)
    return Token("link_open", "a", 1, attrs={"href": target, "rel": "noopener noreferrer nofollow", "title": target})


def _closing(target: str) -> Iterator[Token]:
    yield Token("link_close", "a" if _is_web(target) else "span", -1)
    if target and not _is_web(target):
        yield Token("text", "", 0, content=f" ({_PARSER.normalizeLinkText(target)})")
