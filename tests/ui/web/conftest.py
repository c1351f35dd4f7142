"""Starting a server takes seconds, so a file's tests share one, and each writes memories of its own."""

import pytest
from web_server import environment, serving

from eunoe import settings
from eunoe.store import faults


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    (folder := home / "shop").mkdir()
    (folder / "pyproject.toml").touch()
    settings.change(str(home / ".eunoe"), "semantic_search", False)
    # As if it had been started from inside an agent's session.
    with serving(folder, environment(home, CLAUDE_CODE_SESSION_ID="inherited")) as running:
        yield running
        running.process.terminate()
        assert "Traceback" not in running.process.communicate()[1]
    assert not faults.since(str(running.home), 0)


@pytest.fixture
def store(server):
    with server.open() as here:
        yield here
