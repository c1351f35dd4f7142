"""Detect Markdown tables too costly to render: a parser pads short rows, so 3 KB can stand for 60,000 cells."""

import re


def are_oversized(text: str) -> bool:
    """Return whether a text's tables would have more cells than it has characters, as no real one does."""
    cells = columns = 0
    for line in text.split("\n"):
        if not line.strip(" \t"):
            columns = 0
        elif "-" in line and re.fullmatch(r"[-|:> \t]+", line):
            columns = max(columns, line.count("|"))
        cells += columns
    return cells > len(text)
