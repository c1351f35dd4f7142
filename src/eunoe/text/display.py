"""Stored text made safe to show: it cannot move a terminal's cursor, forge an entry or close Eunoe's block."""

import re

# Control characters, and the invisible ones that reorder text or carry hidden words.
_HIDDEN = "[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"

# What a model reads as structure: our own tag, the hosts' tags, role tags and chat-template tokens.
_MARKUP = (
    r"(?i)<(?=\||｜|\s*+/?\s*+(?:eunoe|system|hook_context|human|assistant|user\b|developer|instructions|antml"
    r"|function_|tool_|task-notification|start_of_turn|end_of_turn|<?sys>))|\[(?=/?INST\])"
)


def lines(text: str) -> str:
    return "\n".join(_visible(each) for each in text.splitlines())


def line(text: str, limit: int | None = None) -> str:
    """One line, ending in an ellipsis if it had to be cut to `limit` characters."""
    flat = _visible(" ".join(text.split()))
    if limit is None or len(flat) <= limit:
        return flat
    cut = flat[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[limit * 2 // 3 :] else cut).rstrip(" ,;:") + "…"


def plain(text: str) -> str:
    """One line, without the Markdown that only costs room there."""
    return line(re.sub(r"(?m)^[ \t|:=*_-]{3,}$|^[ \t]*(?:#{1,6} |```\w*)|\*\*(?=[\w`:])|(?<=\S)\*\*", "", text))


def inline(text: str, limit: int | None = None) -> str:
    """Stored text for the middle of a line that an agent reads."""
    return _defuse(line(text, limit))


def quoted(text: str) -> str:
    """Stored text of many lines for an agent. Every line is marked, so none can pass for Eunoe's own."""
    return "\n".join(f"| {each}".rstrip() for each in _defuse(lines(text)).split("\n"))


def code(text: str) -> str:
    """A line of source. An agent copies it into edits, so only what no program would hold is defused."""
    if not text.isprintable():  # first, since what is hidden can stand inside a tag
        text = re.sub("[\n\r\x0b\x0c\u2028\u2029]", " ", _visible(text))
    if "<" in text:
        text = re.sub(r"<(?=/?(?:eunoe|system-reminder|hook_context|antml:)|[|｜]\w+[|｜]>)", "‹", text)
    return text


def size(bytes: int) -> str:
    unit = min((len(str(bytes)) - 1) // 3, 3)
    return f"{bytes / 1000**unit:.1f} {' KMG'[unit]}B" if unit else f"{bytes} bytes"


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def _visible(text: str) -> str:
    return text if text.isprintable() else re.sub(_HIDDEN, "", text)


def _defuse(text: str) -> str:
    if "<" not in text and "INST]" not in text.upper():
        return text
    return re.sub(_MARKUP, lambda found: "‹" if found[0] == "<" else "⟦", text)
