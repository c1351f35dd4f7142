"""The model layer, against a provider on loopback and stand-ins for the two programs."""

import json
import os
import sys

import pytest
from fake_provider import Refusal

from eunoe.errors import Invalid, Unavailable
from eunoe.llm import choice, completion
from eunoe.llm.answers import OutOfCredit, Question, TooLong
from eunoe.llm.choice import ModelChoice
from eunoe.settings import Settings

QUESTION = Question("Be brief.", "What is @/etc/hostname?", 50)
KEY = "a-key-of-no-known-shape"
PROVIDERS = ["anthropic", "openai", "openai-responses", "openrouter", "google"]


def at(model, provider):
    return ModelChoice(provider, "acme/scripted" if provider == "openrouter" else "scripted", model.url)


@pytest.mark.slow
@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_provider_answers_after_a_passing_failure_and_reports_its_tokens(model, monkeypatch, provider):
    monkeypatch.setenv("EUNOE_LLM_API_KEY", KEY)
    model.answers += [Refusal(429, {"message": "Slow down"}), Refusal(503, {"message": "Later"}), "Nothing."]
    assert completion.ask(at(model, provider), QUESTION) == ("Nothing.", 900, 100, False)
    assert len(model.requests) == 3
    assert KEY in str(model.requests[-1].headers)
    assert all(text in str(model.requests[-1].body) for text in QUESTION[:2])


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(("status", "tries"), [(400, 1), (401, 1), (409, 1), (500, 3)])
def test_only_429_and_5xx_are_tried_again_and_no_key_is_told(model, monkeypatch, provider, status, tries):
    monkeypatch.setenv("EUNOE_LLM_API_KEY", KEY)
    model.answers += [Refusal(status, {"message": f"Not with {KEY}", "code": status})] * 9
    with pytest.raises(Unavailable) as error:
        completion.ask(at(model, provider), QUESTION)
    assert (len(model.requests), KEY in str(error.value)) == (tries, False)


@pytest.mark.parametrize(
    ("provider", "refusal", "kind"),
    [
        ("openai", Refusal(429, {"code": "insufficient_quota", "message": "Pay"}), OutOfCredit),
        ("openrouter", Refusal(402, {"code": 402, "message": "Insufficient credits"}), OutOfCredit),
        (
            "anthropic",
            Refusal(
                400, {"type": "invalid_request_error", "message": "Your credit balance is too low to access the API"}
            ),
            OutOfCredit,
        ),
        ("openai", Refusal(400, {"code": "context_length_exceeded", "message": "Long"}), TooLong),
    ],
)
def test_no_credit_and_no_room_are_told_as_such(model, provider, refusal, kind):
    model.answers += [refusal] * 3
    with pytest.raises(kind):
        completion.ask(at(model, provider), QUESTION)
    assert len(model.requests) == 1


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_providers_key_is_not_sent_to_a_server_that_a_setting_names(model, monkeypatch, provider):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, KEY)
    completion.ask(at(model, provider), QUESTION)
    assert KEY not in str(model.requests)


def test_a_server_that_is_down_or_is_no_model_is_named(model):
    model.answers.append(Refusal(200, {}))
    with pytest.raises(Unavailable, match="openai:scripted"):
        completion.ask(at(model, "openai"), QUESTION)
    model.shutdown()
    model.server_close()
    with pytest.raises(Unavailable, match=f"server at {model.url} is running"):
        completion.ask(at(model, "openai"), QUESTION)


def test_settings_choose_the_models_and_the_address_is_the_local_ones():
    both = Settings(llm_model="Anthropic:big", llm_aux_model="openai:qwen3:8b", llm_base_url="http://127.0.0.1:1")
    assert (choice.main(both), choice.auxiliary(both)) == (("anthropic", "big", ""), ("openai", "qwen3:8b", both[-1]))
    assert str(choice.auxiliary(Settings(llm_model="gemini:flash"))) == "google:flash"
    for name in ("", "acme:x", "openai:", "claude:--resume"):
        with pytest.raises(Invalid, match=r"(?i)provider:model"):
            choice.main(Settings(llm_model=name))


def test_what_is_missing_is_named_with_its_cure(monkeypatch, tmp_path):
    with pytest.raises(Unavailable, match="ANTHROPIC_API_KEY"):
        choice.require_ready(choice.parse("anthropic:x"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match="not on PATH"):
        choice.require_ready(choice.parse("claude"))
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(Unavailable, match="eunoe update --add llm"):
        choice.require_ready(choice.parse("anthropic:x"))


def test_a_key_is_refused_as_a_setting_and_not_repeated(me):
    for name, value in (("llm_model", KEY), ("llm_base_url", f"http://me:{KEY}@127.0.0.1/v1")):
        assert KEY not in me.refused("config", "set", name, value)
    assert me.files_holding(KEY) == []


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on PATH that prints these events. Returns what reads how it was called."""

    def install(name, *events):
        (path := tmp_path / "bin" / name).parent.mkdir(exist_ok=True)
        seen = "[sys.argv[1:], sys.stdin.read(), dict(os.environ), os.listdir()]"
        lines = "\n".join(["a remark", *map(json.dumps, events)])
        source = f"import json, os, sys\njson.dump({seen}, open({str(path) + '.json'!r}, 'w'))\nprint({lines!r})"
        path.write_text(f"#!{sys.executable}\n{source}")
        path.chmod(0o700)
        monkeypatch.setenv("PATH", str(path.parent))
        return lambda: json.loads(path.with_suffix(".json").read_text())

    return install


@pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")
def test_the_users_own_programs_run_in_an_empty_folder_marked_and_with_the_text_on_standard_input(program, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    used = {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 3}
    claude = program("claude", {"type": "result", "result": "Nothing.", "usage": used})
    assert completion.ask(choice.parse("claude:haiku"), QUESTION)[:3] == ("Nothing.", 7, 3)
    said = {"type": "item.completed", "item": {"type": "agent_message", "text": "Nothing."}}
    codex = program("codex", said, {"type": "turn.completed", "usage": used})
    assert completion.ask(choice.parse("codex"), QUESTION)[:3] == ("Nothing.", 5, 3)
    for arguments, given, env, listing in (claude(), codex()):
        assert (QUESTION.text in given, QUESTION.text in str(arguments), listing) == (True, False, [])
        assert ("EUNOE_AS_MODEL" in env, "CLAUDECODE" in env) == (True, False)
    assert json.loads(claude()[1])["client_composed"] is True

    program("claude", {"type": "result", "is_error": True, "result": "Credit balance is too low"})
    with pytest.raises(OutOfCredit):
        completion.ask(choice.parse("claude"), QUESTION)
    program("codex", {"type": "turn.failed", "error": {"message": "401 Unauthorized"}})
    with pytest.raises(Unavailable, match=r"401 Unauthorized.*signed in"):
        completion.ask(choice.parse("codex"), QUESTION)
