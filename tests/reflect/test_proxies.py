"""A proxy gets nothing that is in clear text or meant for this machine. Both ends are stand-ins on loopback."""

import asyncio

import loopback
import pytest

from eunoe.assistant.frontends.telegram_api import Bot
from eunoe.assistant.tools import http_client
from eunoe.llm import completion
from eunoe.llm.answers import Question
from eunoe.llm.choice import ModelChoice
from eunoe.system import proxies

QUESTION = Question("Be brief.", "How is my health?", 50)


class Recorder(loopback.Handler):
    def do_POST(self):
        self.server.requests.append((self.path, self.received()))
        self.reply(200, loopback.JSON, b'{"ok": true, "result": 1, "results": []}')


@pytest.fixture
def proxy(model, monkeypatch):
    with loopback.Server(Recorder) as server:
        server.requests = []
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, server.url)
        yield server


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openai-responses", "openrouter", "google"])
def test_a_local_model_is_asked_directly(model, proxy, provider):
    model.answers.append("Fine.")
    assert completion.ask(ModelChoice(provider, "acme/scripted", model.url), QUESTION).text == "Fine."
    assert proxy.requests == []


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("anthropic", "ANTHROPIC_BASE_URL"), ("openai", "OPENAI_BASE_URL"), ("google", "GOOGLE_GEMINI_BASE_URL")],
)
def test_so_is_one_that_the_providers_own_variable_names(model, proxy, monkeypatch, provider, variable):
    monkeypatch.setenv(variable, model.url)
    monkeypatch.setenv("EUNOE_LLM_API_KEY", "none")
    model.answers.append("Fine.")
    assert completion.ask(ModelChoice(provider, "scripted"), QUESTION).text == "Fine."
    assert proxy.requests == []


def test_so_are_a_local_bot_server_and_a_local_search_service(proxy, monkeypatch):
    async def call(url):
        bot = Bot(url, "token")
        await bot.call("getMe")
        await bot.aclose()
        await http_client.search("key", "my health")

    with loopback.Server(Recorder) as service:
        service.requests = []
        monkeypatch.setenv("EXA_BASE_URL", service.url)
        asyncio.run(call(service.url))
    assert (len(service.requests), proxy.requests) == (2, [])


def test_only_https_to_another_machine_may_take_a_proxy():
    direct = [
        "http://models.example/v1",
        "https://LOCALHOST:8443",
        "https://[::1]/v1",
        "https://127.0.0.2",
        "https://[",
    ]
    assert [url for url in direct if proxies.may_use_proxy(url)] == []
    assert proxies.may_use_proxy("https://models.example/v1")
