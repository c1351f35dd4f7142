"""A Markdown parser fills a table's short rows with empty cells, so 3 KB can stand for 60,000 of them."""

import re


def are_padded(text: str) -> bool:
    """Whether its tables would have more cells than it has characters, as none that is meant to be read does."""
    cells = columns = 0
    for line in text.split("\n"):
        if not line.strip(" \t"):
            columns = 0
        elif "-" in line and re.fullmatch(r"[-|:> \t]+", line):
            columns = max(columns, line.count("|"))
        cells += columns
    return cells > len(text)
