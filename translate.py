"""Bring the catalogues in line with the source, and compile them.

    python translate.py [CODE ...]

With no code it takes every language, and starts the catalogues that are missing. It lists the messages that have no
translation, which are shown in English: fill them in, in `eunoe.po`, and run this again. The same source and
translations give the same bytes.
"""

import sys
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

from eunoe.system import locale
from eunoe.text import i18n

PACKAGE = Path(i18n.FOLDER).parents[2]
CODES = [code for code in locale.LANGUAGES if code != "en"]
_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
_DATE = datetime(2027, 1, 1, tzinfo=UTC)  # the header must have one, and git has the real ones
_HEADER = """\
# Eunoe's screens in {}. Model-translated, and not checked by a native speaker: corrections are welcome.
# Keep each {{blank}} and `command` as it is, and run `python translate.py` after a change."""


def messages():
    """Return each message of the source, with the files that use it. One with a plural is a pair."""
    found = {}
    for file, _, message, *_more in extract.extract_from_dir(PACKAGE, _SOURCES, {"**.html": {"silent": "false"}}):
        found.setdefault(message, set()).add(Path(file).as_posix())
    return found


def path(code, suffix):
    return Path(i18n.FOLDER, code, "LC_MESSAGES", i18n.DOMAIN + suffix)


def read(code):
    return pofile.read_po(BytesIO(path(code, ".po").read_bytes()), locale=code, abort_invalid=True)


def untranslated(catalogue):
    """Return the messages that lack a translation, or one of its plural forms."""
    return [each.id for each in catalogue if each.id and (each.fuzzy or not all(forms(each.string)))]


def compiled(catalogue):
    """Return the bytes of the .mo file, after removing what is untranslated, so that English is shown for it."""
    for message in untranslated(catalogue):
        catalogue.delete(message)
    mofile.write_mo(file := BytesIO(), catalogue)
    return file.getvalue()


def forms(message):
    """Return the plural forms of a translation, or of a message itself."""
    return [message] if isinstance(message, str) else list(message)


def update(code, wanted):
    """Rewrite and compile a catalogue, and return its untranslated messages."""
    known = read(code) if path(code, ".po").exists() else Catalog(code)
    catalogue = Catalog(
        code,
        header_comment=_HEADER.format(locale.LANGUAGES[code][1]),
        project="Eunoe",
        version="1",
        msgid_bugs_address="none",
        creation_date=_DATE,
        revision_date=_DATE,
        last_translator="a language model",
        language_team="none",
        fuzzy=False,
    )
    catalogue.mime_headers = [("Plural-Forms", known.plural_forms)]  # another Babel may number them otherwise
    for message, files in wanted.items():
        given = forms(known[message].string) if message in known else []
        given += [""] * catalogue.num_plurals
        text = given[0] if isinstance(message, str) else tuple(given[: catalogue.num_plurals])
        catalogue.add(message, text, locations=[(file, None) for file in sorted(files)])
    pofile.write_po(file := BytesIO(), catalogue, width=None, sort_output=True)
    path(code, ".po").parent.mkdir(parents=True, exist_ok=True)
    path(code, ".po").write_bytes(file.getvalue())
    path(code, ".mo").write_bytes(compiled(read(code)))
    return untranslated(catalogue)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CODES):
        sys.exit(f"There is no language {min(unknown)}. The codes are: {' '.join(CODES)}.")
    wanted, missing = messages(), {}
    for code in sys.argv[1:] or CODES:
        for message in update(code, wanted):
            missing.setdefault(forms(message)[0], []).append(code)
    for message, codes in missing.items():
        print(f"{message!r} is missing in: {' '.join(codes)}")
    print(f"{len(missing)} of {len(wanted)} messages lack a translation, and are shown in English there.")
