"""Adding and removing blocks of whole lines in any text file, and the error that every format raises."""

import re

from eunoe.errors import Invalid

_END = r"(?:\r\n|\r(?!\n)|\n)"


class Malformed(Invalid):
    """The error for a config file that Eunoe cannot edit safely, with the line at fault."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


def too_complex(kind: str) -> Malformed:
    return Malformed(f"the {kind} is nested too deeply, or has a value too large to read", 1)


def line_number(text: str, position: int) -> int:
    return len(re.findall(_END, text[:position])) + 1


def line_ending(text: str) -> str:
    """Return the line ending that new lines should have: the text's last one."""
    return str((re.findall(_END, text) or ["\n"])[-1])


def line_start(text: str, position: int) -> int:
    """Return where the line that holds `position` begins."""
    return max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1


def append(text: str, block: str) -> str:
    """Append a block to a text, after an empty line. A missing final line end stays missing, so `cut` can undo it."""
    end = line_ending(text)
    block = block.replace("\n", end)
    if not text:
        return block + end
    return text + end + block + end if text.endswith(("\n", "\r")) else text + end + end + block


def cut(text: str, first: int, last: int) -> str:
    """Return a text without the block at `first:last`, nor the blank line and line end that `append` put around it."""
    before, after = text[:first], text[last:]
    if not after:
        return re.sub(rf"{_END}{{1,2}}\Z", "", before)
    return re.sub(rf"({_END}){_END}\Z", r"\1", before) + re.sub(rf"\A[ \t]*{_END}", "", after)
