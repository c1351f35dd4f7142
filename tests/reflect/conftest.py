import pytest
from provider import Provider
from talking import Talker

from eunoe import spawn


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Provider() as server:
        yield server
        server.shutdown()


@pytest.fixture
def started(monkeypatch):
    """What hooks in this process would have started."""
    modules = []
    monkeypatch.setattr(spawn, "module", lambda name, *_: modules.extend([name] * ("reflect" in name)))
    return modules


@pytest.fixture
def me(eunoe, model, started):
    talker = Talker(eunoe.folder, eunoe.home)
    talker.set(llm_model="openai:scripted", llm_base_url=f"{model.url}/v1", semantic_search="off")
    return talker
