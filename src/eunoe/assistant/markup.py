"""Markdown as Telegram's text and entities, in pieces that each fit a message."""

import re

from telegramify_markdown import MessageEntity, convert, split_entities, utf16_len

LONGEST = 4096  # UTF-16 units

# The converter would drop these from `Vec<String>`, `2*3*4` and `a || b || c`. They pass it as non-characters.
_MEANT = re.compile(r"<|(?<=\d)\*(?=\d)|\|(?=\|)|(?<=\|)\|")
_STAND_INS = {"<": "\ufdd0", "*": "\ufdd1", "|": "\ufdd2"}
_BACK = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})

Piece = tuple[str, list[MessageEntity]]


def pieces(markdown: str) -> list[Piece]:
    text, entities = convert(_MEANT.sub(lambda found: _STAND_INS[found[0]], markdown), latex_escape=False)
    if not text.strip():
        return split_entities(markdown, [], LONGEST)
    return split_entities(text.translate(_BACK), entities, LONGEST)


def code(text: str) -> list[Piece]:
    return split_entities(text, [MessageEntity("pre", 0, utf16_len(text))], LONGEST)
