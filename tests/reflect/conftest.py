import pytest
from conversation_builder import ConversationBuilder
from fake_provider import Provider

from eunoe.reflect import background
from eunoe.store import announcements
from eunoe.system import clock, jobs


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Provider() as server:
        yield server


@pytest.fixture
def started(monkeypatch):
    """The reflection jobs that hooks in this process would have started."""
    names = []
    monkeypatch.setattr(jobs, "spawn", lambda _, name, *__, **___: names.append(name) if name == "reflect" else None)
    return names


@pytest.fixture
def me(eunoe, model, started):
    builder = ConversationBuilder(eunoe.folder, eunoe.home)
    builder.set(llm_model="openai:scripted", llm_base_url=f"{model.url}/v1", semantic_search="off")
    return builder


@pytest.fixture
def work(me, monkeypatch):
    """A function that runs the background job in this process, and returns its announcements."""
    monkeypatch.setattr(background, "_START_DELAY", 0)

    def run():
        background.main(str(me.home))
        return " ".join(announcements.take(str(me.home)))

    return run


@pytest.fixture
def later(monkeypatch):
    def move(seconds):
        now = clock.now
        monkeypatch.setattr(clock, "now", lambda: now() + seconds)

    return move
