"""Redaction: take secrets and `<private>` spans out of text, and leave the rest as it was."""

import re
from collections.abc import Iterable, Iterator

from eunoe.text.secrets.patterns import CUES, RULES

MARK = "[REDACTED]"
ERASED = "[erased]"  # stands for text that was stored, and has been removed for good
# Follows the mark where text cannot be refused, so that whoever reads it knows that more than a secret is missing.
UNCLOSED = "[the rest is hidden: a private tag is never closed]"
_MAX_PASSES = 5  # taking a secret out can change how its neighbours read; real text is done after one

Span = tuple[int, int]


def redact(text: str) -> str:
    """Return the text with `MARK` in place of each secret and private span. Redacting again changes nothing."""
    for _ in range(_MAX_PASSES):
        before, text = text, without_private(text)
        text = _replaced(text, _secrets(text))
        if text == before:
            break
    return text


def find_unclosed_tag(text: str) -> int | None:
    """Return the position of a `<private>` that is never closed, or None."""
    return next((start for start, end in private_spans(text) if end is None), None)


def private_spans(text: str) -> Iterator[tuple[int, int | None]]:
    """Yield the start and end of each outermost `<private>` span. One that is never closed has no end.

    A tag alone in backticks is only being talked about, and an unclosed `<Private>` is a component or a type.
    """
    if "<private>" not in text.lower():
        return
    tags = list(re.finditer(r"(?i)`</?private>[`…]|<(/?)private>", text))  # a title may be cut before the backtick
    last_close = max((tag.start() for tag in tags if tag[1]), default=-1)
    start, depth = 0, 0
    for tag in tags:
        if tag[1] == "" and (tag[0] != "<Private>" or tag.start() < last_close):
            if not depth:
                start = tag.start()
            depth += 1
        elif tag[1] and depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, None


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with those that overlap or touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif end > start:
            result.append((start, end))
    return result


def without_private(text: str) -> str:
    """Redact only the `<private>` spans, an unclosed one to the end. Call it before splitting a text into parts."""
    spans = list(private_spans(text))
    kept = _replaced(text, [(start, end or len(text)) for start, end in spans])
    return f"{kept} {UNCLOSED}" if spans and spans[-1][1] is None else kept


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    present = set(filter(lowered.__contains__, CUES))
    for rule in RULES if present else ():
        if present.isdisjoint(rule.cues) or (rule.needs and not any(each in lowered for each in rule.needs)):
            continue
        matches = re.finditer(rule.pattern, text)
        if first := next((found for found in matches if rule.may_lead_to_a_secret(found)), None):
            from eunoe.text.secrets import detectors  # most prompts match no rule, and their hook is spared this import

            yield from detectors.find_secrets(rule, text, first.start(), len(text))


def _replaced(text: str, spans: Iterable[Span]) -> str:
    kept, done = [], 0
    for start, end in merge_spans(spans):
        kept += [text[done:start], MARK]
        done = end
    return "".join([*kept, text[done:]])
