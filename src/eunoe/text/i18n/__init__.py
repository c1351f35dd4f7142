"""Translating the terminal UI and the web pages with gettext catalogues. Messages name their blanks: `{count}`."""

import gettext
import os
from functools import cache

from eunoe.system import locale

DOMAIN = "eunoe"
FOLDER = os.path.join(os.path.dirname(__file__), "locales")

_current = gettext.NullTranslations()


@cache
def catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation(DOMAIN, FOLDER, [code], fallback=True)


def set_language(setting: str) -> str:
    """Set this process's language from a setting, or from the locale if that is empty, and return its code."""
    global _current
    code = setting or locale.language_from_env()
    _current = catalogue(code)
    return code


def _(message: str) -> str:
    return _current.gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    """Translate a message that has a plural, and fill in `{count}`."""
    return _current.ngettext(one, many, count).replace("{count}", number(count))


def number(value: int) -> str:
    """Format a number with narrow spaces between thousands from 10 000 up, which reads right in every language."""
    return f"{value:,}".replace(",", "\u202f") if abs(value) > 9999 else str(value)


def N_(message: str) -> str:
    """Return the message unchanged. The call marks it for the translation catalogues, to be translated when shown."""
    return message
