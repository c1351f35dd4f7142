"""The languages that Eunoe is translated into, and choosing one from a name or the locale."""

import os
import sys
from collections.abc import Mapping

# Each code, with the language's own name and its English one.
LANGUAGES = {
    "en": ("English", "English"),
    "es": ("Español", "Spanish"),
    "pt": ("Português", "Portuguese"),
    "fr": ("Français", "French"),
    "de": ("Deutsch", "German"),
    "it": ("Italiano", "Italian"),
    "ro": ("Română", "Romanian"),
    "ca": ("Català", "Catalan"),
    "gl": ("Galego", "Galician"),
    "eu": ("Euskara", "Basque"),
    "nl": ("Nederlands", "Dutch"),
    "pl": ("Polski", "Polish"),
    "sv": ("Svenska", "Swedish"),
}
_OTHER_NAMES = {"castellano": "es", "euskera": "eu", "valencia": "ca"}


def find_language(name: str) -> str | None:
    """Return the language code for a name such as `de`, `de_AT.UTF-8`, `pt-BR`, `Deutsch`, `german` or `espanol`."""
    wanted = _fold(name)
    code = wanted.replace("-", "_").replace(".", "_").replace("@", "_").partition("_")[0]
    if not wanted or code in LANGUAGES:
        return code or None
    by_name = {_fold(each): code for code, names in LANGUAGES.items() for each in names} | _OTHER_NAMES
    return by_name.get(wanted)


def language_from_env(variables: Mapping[str, str] = os.environ) -> str:
    """Return the language that the environment asks for. As in gettext, `LANGUAGE` is ignored in the C locale."""
    locale = next(filter(None, map(variables.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if locale.partition(".")[0] in ("C", "POSIX"):
        return "en"
    if not locale and sys.platform == "win32":
        import ctypes
        from locale import windows_locale

        locale = windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return next(filter(None, map(find_language, [*variables.get("LANGUAGE", "").split(":"), locale])), "en")


def _fold(text: str) -> str:
    """Lower-case a name and strip its accents, for comparison."""
    if text.isascii():
        return text.strip().lower()
    import unicodedata  # imported late, to spare a hook

    return unicodedata.normalize("NFKD", text.strip().casefold()).encode("ascii", "ignore").decode()
