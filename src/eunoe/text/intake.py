"""The one way in for text that will be stored: check its length, normalize it and redact it."""

import re

from eunoe.errors import Invalid
from eunoe.text.redact import find_unclosed_tag, redact

# Limits in characters. The longest memory seen in real stores has 38,000.
MAX_CONTENT = 100_000
MAX_TITLE = 1_000
MAX_NAME = 200  # of a project, a session or a topic key
MAX_REASON = 4_000  # the reason or the evidence for a verdict
MAX_QUERY = 8_192


def normalize(text: str) -> str:
    """Return the text stripped, with Unix line ends, and without what SQLite cannot hold: NUL and lone surrogates."""
    text = text.replace("\0", "")
    text = re.sub(r"(?<!\r)\r++\n", "\n", text) if "\r" in text else text
    return text.encode(errors="replace").decode().lstrip("\ufeff").strip()


def accept(text: str, what: str, limit: int, *, required: bool = True) -> str:
    """Return the text normalized and redacted. Raises `Invalid` for too much, an open `<private>`, or none at all."""
    if len(text) > limit:
        raise Invalid(f"The {what} has {len(text):,} characters, and the limit is {limit:,}. Shorten or split it.")
    require_closed_tags(text := normalize(text), what)
    text = redact(text)
    if required and not text:
        raise Invalid(f"The {what} is empty. Give it some text.")
    return text


def require_closed_tags(text: str, what: str) -> None:
    """Refuse text with an unclosed `<private>`: to hide the rest may lose it, and to store it may leak it."""
    if (position := find_unclosed_tag(text)) is not None:
        line = text.count("\n", 0, position) + 1
        raise Invalid(
            f"The {what} opens a private tag on line {line} and never closes it. Add `</private>` where the private "
            "text ends, or write `<private>` in backticks if it is only being mentioned."
        )


def restore_padding(text: str, kept: str) -> str:
    """Return `kept` with the whitespace that was around `text`, which matters in the middle of a file."""
    return text[: len(text) - len(text.lstrip())] + kept + text[len(text.rstrip()) :]


def accept_line(text: str, what: str, limit: int) -> str:
    """Return a text validated, redacted and joined into one line. Raise `Invalid` if it is too long or empty."""
    return " ".join(accept(text, what, limit).split())


def validate_query(query: str) -> None:
    if len(query) > MAX_QUERY:
        raise Invalid(f"The query has {len(query):,} characters, and the limit is {MAX_QUERY:,}. Shorten it.")


def redact_and_truncate(text: str, limit: int = MAX_CONTENT) -> str:
    """Return the text redacted and cut to `limit`, with a note where it is cut. For input that cannot be refused."""
    # Redact well beyond the cut, so that the cut cannot leave half a secret that no rule knows.
    kept = redact(normalize(text[: limit + 20_000]))
    if len(text) <= limit and len(kept) <= limit:
        return kept
    return f"{kept[: limit - 100]}\n[cut here: the whole had {len(text):,} characters]"
