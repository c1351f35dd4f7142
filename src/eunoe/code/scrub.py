"""Secrets taken out of a source file, with every line left where it was.

The rules are those of all stored text. Here each runs only on the lines that hold one of its cues, which is ten times
as fast on source, and the syntax tree tells `password=given` from a password.
"""

import re
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick
from tree_sitter import Node

from eunoe.text import redact, secrets

Span = tuple[int, int]


def _literal(found: re.Match[str]) -> str | None:
    """The name is further off than in `name = value`, so the value must look the part too."""
    if found["sign"] == "," and re.fullmatch(r"[a-z_]*password\d", found["secret"]):  # a form's fields
        return None
    is_plain = re.search(r"\d", found["secret"]) and not re.search(r"[\\{\[]|%[sd(]", found["secret"])
    return secrets.assigned(found) if is_plain and secrets.bearer(found) else None


# How programs give a secret its name, and prose does not.
_IN_SOURCE = redact.Rule(
    ("password", "passwd", "passphrase", "secret", "token", "apikey", "_key", "accesskey", "privatekey"),
    r"(?P<name>(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)_?key))(?P<suffix>)"
    r"""["']?[\])]?(?:\[\d*\]|:? [\w&'\[\]? ]{1,20}(?= =))?"""  # the end of a look-up, or a type
    r"(?P<sign> ?(?::?=|[:,({]|\|\||\?[?:]|or |value=)| )\s{0,80}+"
    r"(?:[\w:.\[\]]{0,20}(?:from|byte|Str|String)\(|\(\s{0,80}+)?(?:[bruLR@]|br)?"  # String::from(, or a prefix
    r"""(?P<quote>["'`]{1,3}+|[>|]-?\n {1,40}+)(?P<secret>[^\s"'`]{6,200}+)(?=["'`\n]|$)""",
    _literal,
)
_ALL = (*redact.RULES, _IN_SOURCE)
_CUES = sorted({cue for rule in _ALL for cue in rule.cues})
_RULES = [[rule for rule in _ALL if cue in rule.cues] for cue in _CUES]
# Taken for a value, though it is a string's prefix, a script's argument, or what a form says of a field.
_HARMLESS = re.compile(
    r"""(?:[bfruLR@$]|br|rb)(?=["'])|\$\d(?![^\s"';)])"""
    r"""|(?:[a-z]+ ){0,8}(?:must|cannot|required|invalid|incorrect|too (?:short|long|weak))\b[a-z\d .,]*(?=["'`])"""
)
_BEFORE, _AFTER = 450, 20_000  # characters that a rule can reach from its cue
_CODE = ("identifier", "none", "null", "nil", "regex_pattern", "name", "constant")  # endings of node types


def scrub(text: str, tree: Node | None) -> tuple[str, list[str]]:
    """The text as it may be stored, and what was taken out of it."""
    kept, taken, done = [], [], 0
    for start, end in sorted(_spans(text, tree)):
        if end > done:
            taken.append(text[start:end])
            kept += [text[done:start], redact.MARK * (start >= done), "\n" * text.count("\n", max(start, done), end)]
            done = end
    return "".join([*kept, text[done:]]), taken


def _spans(text: str, tree: Node | None) -> Iterator[Span]:
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    offsets = _Offsets(text)
    if "</private>" in lowered:
        for found in re.finditer(r"(?s)(?<!`)<private>(?:(?!<private>).)*</private>", lowered):
            is_component = text.startswith("<Private>", found.start())
            if not (is_component and tree and _is_code(tree, offsets.in_bytes(found.start() + 1))):
                yield found.span()
    for rule, windows in _windows(lowered).items():
        may_be_code = tree and rule.judge not in (None, secrets.token)
        for low, high in windows:
            for start, end in redact.find(rule, text[low:high]):
                if (harmless := _HARMLESS.match(text, low + start)) and harmless.end() == low + end:
                    continue
                if not (tree and may_be_code and _is_code(tree, offsets.in_bytes(low + start))):
                    yield low + start, low + end


def _windows(lowered: str) -> dict[redact.Rule, list[Span]]:
    """For each rule, the stretches of text that hold its cues."""
    windows: dict[redact.Rule, list[Span]] = {}
    for cue, start, end in _finder().find_matches_as_indexes(lowered, overlapping=True):
        low = lowered.rfind("\n", max(0, start - _BEFORE), start) + 1 or max(0, start - _BEFORE)
        high = lowered.find("\n", end, end + _AFTER) + 1 or end + _AFTER
        if _CUES[cue] == "private key":
            high = end + _AFTER
        # Kubernetes gives the name on one line and the value on the next, as a formatter does with a long value.
        elif "value: " in lowered[high : high + 50] or lowered.endswith(("=", "(", ">", "|", "-"), 0, high - 1):
            high = lowered.find("\n", high) + 1 or len(lowered)
        for rule in _RULES[cue]:
            found = windows.setdefault(rule, [])
            if found and found[-1][1] > low:
                found[-1] = found[-1][0], max(high, found[-1][1])
            else:
                found.append((low, high))
    return windows


def _is_code(tree: Node, offset: int) -> bool:
    node = tree.descendant_for_byte_range(offset, offset + 1)
    if not node or (node.parent and node.parent.has_error):
        return False
    return node.type.endswith(_CODE) or not node.is_named


class _Offsets:
    """Characters to bytes, counted on from the last answer, so that many secrets cost no more than the text."""

    def __init__(self, text: str) -> None:
        self._text, self._characters, self._bytes = text, 0, 0

    def in_bytes(self, offset: int) -> int:
        if offset < self._characters:
            self._characters = self._bytes = 0
        self._bytes += len(self._text[self._characters : offset].encode())
        self._characters = offset
        return self._bytes


@cache
def _finder() -> AhoCorasick:
    return AhoCorasick(_CUES)
