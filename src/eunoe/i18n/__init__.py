"""The screens' words in the user's language, from gettext catalogues. Messages name their blanks: `{count}`."""

import gettext as catalogues
import os
from functools import cache

from eunoe import tongues

DOMAIN = "eunoe"
FOLDER = os.path.join(os.path.dirname(__file__), "locales")

_current = catalogues.NullTranslations()


@cache
def catalogue(code: str) -> catalogues.NullTranslations:
    return catalogues.translation(DOMAIN, FOLDER, [code], fallback=True)


def use(setting: str) -> str:
    """Have this process speak the language of a setting, or if that is empty the locale's. Returns its code."""
    global _current
    _current = catalogue(code := setting or tongues.of_locale())
    return code


def _(message: str) -> str:
    return _current.gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    """With `{count}` filled in."""
    return _current.ngettext(one, many, count).replace("{count}", number(count))


def number(value: int) -> str:
    """Thousands are set apart by a narrow space, which reads right in every language."""
    return f"{value:,}".replace(",", "\u202f") if abs(value) > 9999 else str(value)


def N_(message: str) -> str:
    """Marks a message for the catalogues where it is defined, to be translated where it is shown."""
    return message
