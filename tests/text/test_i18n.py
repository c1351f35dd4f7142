"""The catalogues are sound, and the screens and the voice speak the language that was asked for."""

import gettext
import re
import runpy
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from eunoe import settings
from eunoe.hooks import status_line
from eunoe.memories.render import from_lines
from eunoe.system import locale
from eunoe.text import i18n
from eunoe.text.i18n import labels

translate = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "translate.py")))
every_language = pytest.mark.parametrize("code", [code for code in locale.LANGUAGES if code != "en"])


def kept(text):
    """Blanks, and commands."""
    return sorted(re.findall(r"\{\w*\}|[{}]|`[^`]*`", text))


def loaded(compiled):
    """Less the header, which names Babel's version."""
    catalogue = gettext.GNUTranslations(BytesIO(compiled))
    return catalogue._catalog | {"": catalogue.info()["plural-forms"]}


@every_language
def test_a_catalogue_says_that_a_model_translated_it(code):
    assert "Model-translated" in translate.read(code).header_comment


def test_messages_are_extracted_from_code_and_templates():
    assert translate.messages()["Dashboard"] >= {"ui/tui/layout.py", "ui/web/pages/templates/page.html"}


@pytest.mark.parametrize("code", ["fr", "pl"])
def test_a_missing_translation_falls_back_to_english(code, tmp_path, monkeypatch):
    monkeypatch.setattr(i18n, "FOLDER", str(tmp_path))
    days, source = ("{count} day", "{count} days"), translate.path(code, ".po")
    translate.update(code, messages := {"Yes": {"a.py"}, days: {"a.py"}})
    source.write_text(source.read_text("utf-8").replace('msgstr[0] ""', 'msgstr[0] "{count} d"'), "utf-8")
    assert translate.update(code, messages) == ["Yes", days]
    monkeypatch.setattr(i18n, "_current", i18n.catalogue.__wrapped__(code))
    assert (i18n._("Yes"), i18n._("Never extracted")) == ("Yes", "Never extracted")
    assert [i18n.ngettext(*days, count) for count in (0, 1, 5)] == ["0 days", "1 day", "5 days"]


@every_language
def test_a_translation_keeps_its_blanks_and_commands(code):
    for message in list(translate.read(code))[1:]:
        for text in filter(None, translate.forms(message.string)):
            assert kept(text) == kept(translate.forms(message.id)[0]), message.id


@every_language
def test_the_compiled_catalogue_is_current(code):
    assert loaded(translate.path(code, ".mo").read_bytes()) == loaded(translate.compiled(translate.read(code)))


@pytest.mark.parametrize(("code", "forms"), [("pl", [2, 0, 1, 2, 2, 1]), ("ro", [1, 0, 1, 1, 1, 2])])
def test_a_catalogue_starts_with_its_plural_forms_and_keeps_what_is_translated(code, forms, tmp_path, monkeypatch):
    monkeypatch.setattr(i18n, "FOLDER", str(tmp_path))
    messages, source = {"Yes": {"a.py"}, ("{count} day", "{count} days"): {"b.py", "a.py"}}, translate.path(code, ".po")
    assert len(translate.update(code, messages | {"Gone": {"a.py"}})) == 3
    source.write_text(source.read_text("utf-8").replace('"Yes"\nmsgstr ""', '"Yes"\nmsgstr "Tak"'), "utf-8")
    runs = [(translate.update(code, messages), source.read_bytes()) for _ in range(2)]
    assert (runs[0], len(runs[0][0]), b"Gone" in runs[0][1]) == (runs[1], 1, False)
    catalogue = gettext.translation(i18n.DOMAIN, tmp_path, [code])
    assert (catalogue.gettext("Yes"), list(map(catalogue.plural, (0, 1, 2, 5, 12, 22)))) == ("Tak", forms)


def test_every_setting_and_each_of_its_values_has_words():
    assert all(labels.setting(name) != name for name in settings.Settings._fields)
    assert {value for values in settings.CHOICES.values() for value in values} <= set(labels._CHOICES)


@pytest.mark.parametrize(
    ("variables", "screens", "spoken"),
    [
        ({}, "en", "en"),
        ({"LANG": "de_AT.UTF-8"}, "de", "de"),
        ({"LANG": "de_DE.UTF-8", "LC_ALL": "C.UTF-8"}, "en", "en"),
        ({"LANG": "ja_JP.UTF-8", "LANGUAGE": "ja:de"}, "de", "de"),
        ({"LANG": "de_DE.UTF-8", "EUNOE_INTERFACE": "English"}, "en", "en"),
        ({"EUNOE_INTERFACE": "Deutsch"}, "de", "de"),
        ({"EUNOE_INTERFACE": "de", "EUNOE_VOICE_LANGUAGE": "en"}, "de", "en"),
        ({"EUNOE_VOICE_LANGUAGE": "german", "EUNOE_LANGUAGE": "French"}, "en", "de"),
    ],
)
def test_a_screen_and_the_voice_follow_the_settings_and_the_locale(variables, screens, spoken, here, monkeypatch):
    from eunoe.ui.web.pages import sign_in
    from eunoe.ui.web.service import Service

    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(i18n, "_current", i18n._current)  # which a page sets
    page = sign_in.form(Service(here.home, ".", None, [], [])).body.decode()
    assert {"en": "<h1>Sign in</h1>", "de": "<h1>Anmelden</h1>"}[screens] in page
    line = status_line.compose(from_lines("Save it.").because("reminder"), settings.load(here.home))
    assert line == {"en": "Eunoe: reminded the agent to save", "de": "Eunoe: Agent zum Speichern aufgefordert"}[spoken]


def test_a_hook_speaks_german_to_the_person_and_english_to_the_agent(eunoe):
    eunoe.load({"title": "Port", "content": "It is 80."}, {"title": "Host", "content": "It is local."})
    payload = f'{{"hook_event_name": "SessionStart", "session_id": "s", "cwd": "{eunoe.folder.as_posix()}"}}'
    reply = eunoe.at(LANG="de_DE.UTF-8")("hook", "claude-code", stdin=payload)
    assert (reply.count("Eunoe: Briefing mit 2 Erinnerungen"), reply.count("Erinnerung")) == (1, 1)
