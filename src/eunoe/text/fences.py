"""Find Markdown's fenced code blocks, in linear time.

A document is read as CommonMark reads it, except that a list item's end does not close a block that is indented
by less than four columns, and that blocks inside `>` quotations are not found. A prompt is read by `TYPED`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# People who type a prompt open a fence in the middle of a line, and close it at the end of one.
TYPED = (
    r"(?P<inline_fence>`{3,}+)[^`\n]++(?P=inline_fence)"
    r"|(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:(?<![`~])(?P=fence)[`~]*+[ \t]*+(?=\r?\n|\Z)|\Z)"
)
_CODE_INDENT = 4  # columns


class Fence(NamedTuple):
    """A fenced block, as numbers of lines from 0. One that is never closed has `stop == code_stop`."""

    start: int  # the opening line, after which its code starts
    code_stop: int
    stop: int


def find(lines: list[str]) -> Iterator[Fence]:
    """Yield the fenced blocks among a document's lines."""
    number, in_list = 0, False
    while number < len(lines):
        line = lines[number].expandtabs(_CODE_INDENT).rstrip()
        bare = line.lstrip(" ")
        item = re.match(r"(?:(?:[-*+]|\d{1,9}[.)]) ++)++", bare)
        if item or line[:1].strip():
            in_list = bool(item)
        opening = bare[item.end() :] if item else bare
        info = opening.lstrip(opening[:1])
        if opening.startswith("~~~") or (opening.startswith("```") and "`" not in info):
            fence = _close(lines, number, opening.removesuffix(info), len(line) - len(opening), in_list)
            yield fence
            number = fence.stop
        else:
            number += 1


def _close(lines: list[str], start: int, marker: str, indent: int, in_list: bool) -> Fence:
    """Return the fenced block that opens at line `start`. An indented one also ends where its indentation does."""
    margin = indent if in_list or indent >= _CODE_INDENT else 0
    for number in range(start + 1, len(lines)):
        line = lines[number].expandtabs(_CODE_INDENT).rstrip(" \r")
        bare = line.lstrip(" ")
        depth = len(line) - len(bare)
        if bare and depth < _CODE_INDENT <= indent:
            return Fence(start, number, number)
        if bare.startswith(marker) and not bare.strip(marker[0]) and depth < margin + _CODE_INDENT:
            return Fence(start, number, number + 1)
    return Fence(start, len(lines), len(lines))


def by_line(lines: list[str]) -> dict[int, Fence]:
    """Map the number of each line in a fenced block, its two fences included, to that block."""
    return {number: fence for fence in find(lines) for number in range(fence.start, fence.stop)}


def blank(text: str) -> str:
    """Return a document with the lines of its fenced blocks emptied."""
    lines = text.split("\n")
    fenced = by_line(lines)
    return "\n".join("" if number in fenced else line for number, line in enumerate(lines))


def typed_edges(prompt: str) -> list[int]:
    """Return the offsets at which a prompt's fenced blocks start and end, alternately."""
    if "```" not in prompt and "~~~" not in prompt:  # spares a hook the compiling
        return []
    # Tildes count only at the margin, since compilers and tracebacks underline with them.
    return [edge for found in re.finditer(f"(?m:^|(?=`))(?:{TYPED})", prompt) for edge in found.span()]


def typed_prose(prompt: str) -> list[str]:
    """Return the parts of a prompt before, between and after its fenced blocks."""
    edges = [0, *typed_edges(prompt), len(prompt)]
    return [prompt[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
