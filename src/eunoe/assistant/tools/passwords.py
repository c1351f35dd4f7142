"""Keeps what is in password fields out of what the model reads."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from playwright.async_api import Page

MASK = "••••"
_FIELDS = "input[type=password i], input[autocomplete*=password i]"
_SHORT = 6  # characters: a shorter one may be part of an ordinary word
_LONGEST = 1000


class Passwords:
    """Values are remembered, so they stay masked after "show password", and where the page repeats them."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    async def note(self, page: "Page") -> None:
        from playwright.async_api import Error

        for frame in page.frames:
            with suppress(Error):  # it has just gone
                values = await frame.locator(_FIELDS).evaluate_all("fields => fields.map(field => field.value)")
                self._seen |= {each[:_LONGEST] for each in values if isinstance(each, str) and each.strip()}

    def masked(self, text: str) -> str:
        for value in sorted(self._seen, key=len, reverse=True):
            # A snapshot folds white space, and quotes as YAML does.
            words = (
                "".join(rf"\\?{re.escape(each)}" + "'?" * (each == "'") for each in word) for word in value.split()
            )
            forms = "|".join([r"\s*".join(words), re.escape(quote_plus(value)), re.escape(quote(value))])
            text = re.sub(rf"(?<!\w)(?:{forms})(?!\w)" if len(value) < _SHORT else forms, MASK, text)
        return text
