"""Redacting source files by the rules of all stored text. The syntax tree tells `password=given` from a password."""

import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick
from tree_sitter import Node

from eunoe.text import redact
from eunoe.text.redact import Span
from eunoe.text.secrets import detectors
from eunoe.text.secrets.patterns import CUES, RULES, SecretRule

_CUES = sorted(CUES)
_CUE_FINDER = AhoCorasick(_CUES)
_RULES = [[rule for rule in RULES if cue in rule.cues] for cue in _CUES]
_BEFORE, _AFTER = 450, 20_000  # characters of a very long line that a rule can reach from its cue
_CODE = ("identifier", "none", "null", "nil", "regex_pattern", "name", "constant")  # suffixes of node types


def redact_source(text: str, tree: Node | None) -> tuple[str, list[str]]:
    """Return the text with its secrets redacted and every line in its place, and the secrets themselves."""
    kept, redacted, done = [], [], 0
    for start, end in redact.merge_spans(_spans(text, tree)):
        redacted.append(text[start:end])
        kept += [text[done:start], redact.MARK, "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*kept, text[done:]]), redacted


def _spans(text: str, tree: Node | None) -> Iterator[Span]:
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    offsets = _Offsets(text)
    if "</private>" in lowered:
        for found in re.finditer(r"(?s)(?<!`)<private>(?:(?!<private>).)*</private>", lowered):
            is_component = text.startswith("<Private>", found.start())
            if not (is_component and tree and _is_code(tree, offsets.in_bytes(found.start() + 1))):
                yield found.span()
    for rule, windows in _windows(lowered).items():
        for low, high in windows:
            if rule.needs and not any(each in lowered[low:high] for each in rule.needs):
                continue
            for start, end in detectors.find_secrets(rule, text, low, high):
                if not (tree and rule.detector != "token" and _is_code(tree, offsets.in_bytes(start))):
                    yield start, end


def _windows(lowered: str) -> dict[SecretRule, list[Span]]:
    """Return, for each secret rule, the spans of the lines that hold its cue words. Only those need searching."""
    windows: dict[SecretRule, list[Span]] = {}
    for cue, start, end in _CUE_FINDER.find_matches_as_indexes(lowered, overlapping=True):
        low = lowered.rfind("\n", max(0, start - _BEFORE), start) + 1 or max(0, start - _BEFORE)
        high = lowered.find("\n", end, end + _AFTER) + 1 or end + _AFTER
        for rule in _RULES[cue]:
            found = windows.setdefault(rule, [])
            stop = end + _AFTER if rule.is_multiline else high
            if found and found[-1][1] > low:
                found[-1] = found[-1][0], max(stop, found[-1][1])
            else:
                found.append((low, stop))
    return windows


def _is_code(tree: Node, offset: int) -> bool:
    node = tree.descendant_for_byte_range(offset, offset + 1)
    if not node or (node.parent and node.parent.has_error):
        return False
    return node.type.endswith(_CODE) or not node.is_named


class _Offsets:
    """Converts character offsets to bytes, counting on from the last one to stay linear."""

    def __init__(self, text: str) -> None:
        self._text, self._characters, self._bytes = text, 0, 0

    def in_bytes(self, offset: int) -> int:
        if offset < self._characters:
            self._characters = self._bytes = 0
        self._bytes += len(self._text[self._characters : offset].encode())
        self._characters = offset
        return self._bytes
