"""Fixtures for the tests of the running assistant."""

from contextlib import ExitStack, closing

import pytest
from fake_services import BotApi, Model, ThreadedAssistant, variables
from support import eventually

from eunoe.assistant import state
from eunoe.assistant.frontends import telegram
from eunoe.llm import providers
from eunoe.system import clock


class Rig:
    def __init__(self, eunoe, bot, model, monkeypatch, stack):
        self.eunoe, self.bot, self.model, self._patch, self._stack = eunoe, bot, model, monkeypatch, stack
        self.workspace = eunoe.home / "assistant" / "workspace"

    def start(self, **settings):
        for name, value in settings.items():
            self._patch.setenv(f"EUNOE_ASSISTANT_{name.upper()}", str(value))
        self._patch.setattr(telegram, "_PACE", 0)
        self._patch.setattr(providers, "_WAITS", (0, 0))
        self.running = ThreadedAssistant(self.eunoe.home)
        self._stack.callback(self.running.stop)
        return self.bot, self.model

    def restart(self, *, after=0):
        self.running.stop()
        self.skip(after)
        self.start()

    def skip(self, seconds):
        before = clock.now
        self._patch.setattr(clock, "now", lambda: before() + seconds)

    def sql(self, statement, *values, home=None):
        with closing(state.connect(str(home or self.eunoe.home))) as db:
            return db.run(statement, *values)

    def wait_until_idle(self):
        """Wait until every user's turns are in history, and every reply is sent."""
        busy = """SELECT 1 FROM mail WHERE wakes UNION SELECT 1 FROM steps WHERE actor LIKE 'cortex%'
                  UNION SELECT 1 FROM outbox WHERE NOT is_notice"""
        homes = [self.eunoe.home, *self.eunoe.home.glob("assistant/users/*")]
        eventually(lambda: not self.bot.updates and not any(self.sql(busy, home=home) for home in homes))

    def exchange(self, text, *answers, **more):
        """Sends a message that the model will answer so, and returns all that the bot then sent."""
        sent = len(self.bot.texts)
        self.model.will(*answers)
        self.bot.says(text, **more)
        eventually(lambda: len(self.bot.texts) > sent)
        self.wait_until_idle()
        return self.bot.texts[sent:]


@pytest.fixture
def rig(eunoe, monkeypatch):
    with BotApi() as bot, Model() as model:
        for name, value in variables(bot, model).items():
            monkeypatch.setenv(name, value)
        with ExitStack() as stack:
            yield Rig(eunoe, bot, model, monkeypatch, stack)
        assert not model.faults
