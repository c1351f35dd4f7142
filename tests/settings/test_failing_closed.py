"""When what protects privacy cannot be understood, Eunoe keeps and sends less, and says why."""

import json
import os

import pytest
from support import write

from eunoe import settings
from eunoe.errors import Invalid
from eunoe.settings import opt_out

ALL_ON = 'keep_history = true\nreflect = "end"\nllm_model = "openai:local"\n'
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges there")


def notice(eunoe):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(eunoe.folder)}
    return json.loads(eunoe("hook", "claude-code", stdin=json.dumps(payload)))["systemMessage"]


@pytest.mark.parametrize(
    "text",
    [
        "capture_prompts: false",
        '{"capture_prompts": false}',
        "capture_prompts false",
        "capture_prompts = flase",
        "capture_prompts = “off”",
        "capture_prompt = false",
        "capturePrompts = false",
        "save_conversations = false",
        "privacy.capture_prompts = false",
        "capture_prompts = false\ncapture_prompts = true",
        "capture_prompts = true\nkeep_prompts = false",
        'prompt_days = "7 days"',
        "capture_prompts = false".encode("utf-16"),
        b"\xff\xd8\xff\xe1",
        "#" * 60_000,
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_no_prompt_is_kept_while_the_file_leaves_that_in_doubt(eunoe, text):
    write(eunoe.home, {"settings.toml": text})
    for _ in ("parsed", "cached"):
        chosen, problems = settings.load_with_problems(str(eunoe.home))
        assert not chosen.capture_prompts
        assert problems[0].startswith("settings.toml") and "keeps no prompts" in problems[-1]


@pytest.mark.parametrize("command", ["config", "config get hints", "config set hints off"])
def test_config_says_why_it_does_not_use_the_file(eunoe, command):
    write(eunoe.home, {"settings.toml": "hints = false".encode("utf-16")})
    done = eunoe.run(*command.split())
    assert "settings.toml is not saved as UTF-8" in done.stdout + done.stderr


def test_the_user_is_told_why_and_mending_it_is_enough(eunoe):
    write(eunoe.home, {"settings.toml": "capture_prompts: false\n"})
    assert "line 1: cannot be read" in (said := notice(eunoe)) and "keeps no prompts" in said
    assert "keeps no prompts" in eunoe.run("stats").stderr
    eunoe.hook("UserPromptSubmit", prompt="Plan the Zanzibar launch with me")
    assert eunoe.files_holding("Zanzibar") == []
    write(eunoe.home, {"settings.toml": "capture_prompts = true\n"})
    eunoe.hook("UserPromptSubmit", prompt="Plan the Quokka launch with me")
    assert eunoe.files_holding("Quokka")


@pytest.mark.parametrize(
    ("line", "closed"),
    [
        ("history_days = week", {"keep_history": False}),
        ("keephistory = false", {"keep_history": False}),
        ("reflect_apply = ask", {"reflect": "off"}),
        ('llm_base_url = "127.0.0.1:8080"', {"reflect": "off", "llm_model": ""}),
        ('base_url = "http://127.0.0.1:8080"', {"reflect": "off", "llm_model": ""}),
        ('llm_aux_model = "local"', {"reflect": "off", "llm_model": ""}),
        ("hints: off", {}),
        ("reminder_minute = 3", {}),
        ("[eunoe]", {}),
    ],
)
def test_a_doubt_closes_what_it_is_about_and_nothing_else(eunoe, line, closed):
    write(eunoe.home, {"settings.toml": f"{line}\n{ALL_ON}"})
    given = settings.Settings(keep_history=True, reflect="end", llm_model="openai:local")
    assert settings.load(str(eunoe.home)) == given._replace(**closed)


@pytest.mark.parametrize(
    ("variable", "value", "name"),
    [
        ("EUNOE_CAPTURE_PROMPTS", "nope", "capture_prompts"),
        ("EUNOE_CAPTURE_PROMPT", "off", "capture_prompts"),
        ("EUNOE_KEEP_HISTORY", "never", "keep_history"),
        ("EUNOE_LLM_BASE_URL", "localhost:11434", "llm_model"),
    ],
)
def test_a_bad_variable_does_not_fall_back_on_the_file(eunoe, monkeypatch, variable, value, name):
    write(eunoe.home, {"settings.toml": f"capture_prompts = true\n{ALL_ON}"})
    monkeypatch.setenv(variable, value)
    chosen, problems = settings.load_with_problems(str(eunoe.home))
    assert not getattr(chosen, name)
    assert problems[0].startswith(variable)


def test_a_good_variable_settles_the_files_doubt(eunoe, monkeypatch):
    write(eunoe.home, {"settings.toml": "capture_prompts = maybe"})
    monkeypatch.setenv("EUNOE_CAPTURE_PROMPTS", "on")
    assert settings.load(str(eunoe.home)).capture_prompts


@needs_links
def test_settings_behind_a_link_that_leads_nowhere_are_not_taken_for_none(eunoe, tmp_path):
    eunoe.home.mkdir()
    (eunoe.home / "settings.toml").symlink_to(tmp_path / "unmounted/settings.toml")
    assert not settings.load(str(eunoe.home)).capture_prompts


@pytest.mark.parametrize("damage", [lambda cache: cache[:20], lambda cache: "null", lambda cache: "[[], {}, []]"])
def test_a_damaged_cache_is_not_believed(eunoe, damage):
    write(eunoe.home, {"settings.toml": "capture_prompts = false"})
    settings.load(str(eunoe.home))
    write(eunoe.home, {"settings.cache": damage((eunoe.home / "settings.cache").read_text())})
    assert settings.load_with_problems(str(eunoe.home)) == (settings.Settings(capture_prompts=False), [])


@pytest.mark.parametrize("files", [{"off": "/work\n".encode("utf-16")}, {"off": "clients/acme\n"}, {"off/x": ""}])
def test_eunoe_is_off_everywhere_while_its_list_cannot_be_read(eunoe, tools, files):
    write(eunoe.home, files)
    assert "off everywhere" in notice(eunoe)
    eunoe.hook("UserPromptSubmit", prompt="Plan the Zanzibar launch with me")
    with pytest.raises(Invalid, match="Mend or remove"):
        tools("mem_save", title="Launch", content="Zanzibar")
    assert eunoe.files_holding("Zanzibar") == []
    assert "Mend or remove" in eunoe.refused("off")
    assert "off everywhere" in " ".join(eunoe.run("doctor").stdout.split())


@pytest.mark.parametrize("line", ["~/client", "~/client/", ' "~/client" '])
def test_a_folder_that_was_listed_by_hand_is_off(eunoe, user_home, shop, line):
    (user_home / "client").mkdir()
    write(eunoe.home, {"off": f"# mine\r\n{line}\r\n"})
    assert opt_out.off_reason(str(eunoe.home), str(user_home / "client"))
    assert not opt_out.off_reason(str(eunoe.home), str(shop))
