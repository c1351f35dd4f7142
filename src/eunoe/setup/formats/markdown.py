"""Editing Eunoe's marked block in a Markdown file that the user also writes in."""

import re

from eunoe.setup.formats import lines

_OPEN = "<!-- eunoe:start (`eunoe setup` rewrites this block) -->"
_CLOSE = "<!-- eunoe:end -->"


def put(text: str, body: str) -> str:
    """Return Markdown with `body` between Eunoe's marker comments, in place of any such blocks or else appended."""
    block = f"{_OPEN}\n{body}\n{_CLOSE}"
    if not (spans := _spans(text)):
        return lines.append(text, block)
    first, last = spans[0]
    if text[first:last].splitlines() != block.splitlines():
        return text[:first] + block.replace("\n", lines.line_ending(text)) + remove(text[last:])
    return text[:last] + remove(text[last:])


def remove(text: str) -> str:
    for first, last in reversed(_spans(text)):
        text = lines.cut(text, first, last)
    return text


def _spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each of Eunoe's marked blocks. A mark counts only at the start of a line."""
    marks = list(re.finditer(r"(?<![^\r\n])<!-- eunoe:(start|end)\b[^\r\n]*?-->", text))
    for index in range(0, len(marks), 2):
        if [mark[1] for mark in marks[index : index + 2]] != ["start", "end"]:
            raise lines.Malformed("this eunoe mark has lost its pair", lines.line_number(text, marks[index].start()))
    return [(first.start(), last.end()) for first, last in zip(marks[::2], marks[1::2], strict=True)]
