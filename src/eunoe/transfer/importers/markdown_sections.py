"""Splitting Markdown into sections or entries, at its real headings and bullets."""

import re
import textwrap
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from eunoe.text import intake, redact

_PARSER = MarkdownIt("commonmark").disable("inline")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*")


class Part(NamedTuple):
    """A section or an entry, with the number of its first line."""

    line: int
    headings: tuple[str, ...]  # those above it, outermost first
    text: str


class _Block(NamedTuple):
    kind: str
    start: int
    stop: int
    level: int = 0  # of a heading
    heading: str = ""


def entries(text: str) -> list[Part]:
    """Split Markdown into outermost bullets and paragraphs, each with the code after it, minus `<private>` spans."""
    text = _without_private(text)
    lines, found, above = text.split("\n"), list[Part](), dict[int, str]()
    for block in _blocks(text):
        first, *rest = lines[block.start : block.stop]
        headings = tuple(above.values())
        if block.level:
            above = {level: name for level, name in above.items() if level < block.level} | {block.level: block.heading}
        elif block.kind == "list_item_open":
            body = [_MARKER.sub("", first, count=1), textwrap.dedent("\n".join(rest))]
            found.append(Part(block.start + 1, headings, "\n".join(body).strip()))
        elif block.kind == "fence" and found and found[-1].headings == headings:
            found[-1] = found[-1]._replace(text="\n".join([found[-1].text, first, *rest]))
        elif block.kind != "hr" and (body_text := _without_comment("\n".join([first, *rest]))):
            found.append(Part(block.start + 1, headings, body_text))
    return [part for part in found if part.text]


def sections(text: str) -> list[Part]:
    """Split Markdown at the outermost heading level that is used twice. Empty sections and `<private>` spans go."""
    text = _without_private(text)
    lines, headings = text.split("\n"), [block for block in _blocks(text) if block.level]
    used = Counter(block.level for block in headings)
    depth = min((level for level in used if used[level] > 1), default=max(used, default=0))
    cuts = [_Block("", 0, 0), *(block for block in headings if block.level <= depth), _Block("", len(lines), 0)]
    parts = (Part(a.start + 1, (a.heading,), "\n".join(lines[a.stop : b.start]).strip()) for a, b in pairwise(cuts))
    return [part for part in parts if any(map(str.isalnum, part.text))]


def _without_private(text: str) -> str:
    """Remove `<private>` spans, or raise `Invalid` if one is unclosed. After splitting, their tags would be lost."""
    intake.require_closed_tags(text, "file")
    return redact.without_private(text)


def _blocks(text: str) -> list[_Block]:
    tokens, found = _PARSER.parse(text.replace("\xa0", " ")), list[_Block]()  # pasted bullets have such spaces
    for n, token in enumerate(tokens):
        outermost = 1 if token.type == "list_item_open" else 0
        if token.map and token.level == outermost and not token.type.endswith("_list_open"):
            heading = (int(token.tag[1]), tokens[n + 1].content) if token.type == "heading_open" else (0, "")
            found.append(_Block(token.type, token.map[0], token.map[1], *heading))
    return found


def _without_comment(text: str) -> str:
    return (text.partition("-->")[2] if text.lstrip().startswith("<!--") else text).strip()
