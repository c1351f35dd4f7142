"""Converts Markdown to Telegram's text and entities, in parts that each fit a message."""

import re

from telegramify_markdown import MessageEntity, convert, split_entities, utf16_len

MAX_LENGTH = 4096  # UTF-16 units

# The converter would drop these from `Vec<String>`, `2*3*4`, `a || b || c` and `__init__.py`.
# So they are swapped for Unicode non-characters while it runs.
_LITERAL = re.compile(r"<|(?<=\d)\*(?=\d)|\|(?=\|)|(?<=\|)\||_(?=_)|(?<=_)_")
_STAND_INS = {"<": "\ufdd0", "*": "\ufdd1", "|": "\ufdd2", "_": "\ufdd3"}
_RESTORE = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})

MessagePart = tuple[str, list[MessageEntity]]


def split_markdown(markdown: str) -> list[MessagePart]:
    """Convert Markdown to Telegram's text and entities, split into parts that each fit a message."""
    text, entities = convert(_LITERAL.sub(lambda found: _STAND_INS[found[0]], markdown), latex_escape=False)
    if not text.strip():
        return split_entities(markdown, [], MAX_LENGTH)
    # A link to a file is none to Telegram, which would refuse the whole message's markup for it.
    entities = [each for each in entities if each.url is None or each.url.lower().startswith(("http:", "https:"))]
    for each in entities:
        each.url = each.url and each.url.translate(_RESTORE)
    return split_entities(text.translate(_RESTORE), entities, MAX_LENGTH)


def split_code(text: str, after: str) -> list[MessagePart]:
    """Split text into code blocks that each fit a message, and append `after` to the last."""
    found = split_entities(text, [MessageEntity("pre", 0, utf16_len(text))], MAX_LENGTH - utf16_len(after))
    *start, (end, entities) = found or [("", [])]
    return [*start, (end + after, entities)]
