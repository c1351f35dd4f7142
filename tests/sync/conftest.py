from contextlib import ExitStack

import pytest
from fake_remotes import Bare, Relay
from support import Eunoe

import eunoe as api
from eunoe.sync.engine import cycle, sync_lock
from eunoe.system.progress import no_progress


@pytest.fixture
def bare(tmp_path):
    return Bare(tmp_path / "remote.git")


@pytest.fixture
def relay():
    return Relay()


@pytest.fixture
def device(tmp_path, monkeypatch):
    """Opens a store of that name, through the Python API."""
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    with ExitStack() as stack:

        def opened(name, folder=None):
            where = {"folder": folder} if folder else {"project": "shop"}
            return stack.enter_context(api.open(home=tmp_path / name, **where))

        yield opened


@pytest.fixture
def sync():
    """One cycle of each device in turn. Returns the last one's outcome."""

    def run(hub, *devices, **details):
        for here in devices:
            with sync_lock.hold(here.home):
                outcome = cycle.run(here, hub.remote(here.home, **details), no_progress)
        return outcome

    return run


@pytest.fixture
def machine(shop, tmp_path):
    """The program, with a home of that name."""
    return lambda name: Eunoe(shop, tmp_path / name, EUNOE_HOME=str(tmp_path / name), EUNOE_SEMANTIC_SEARCH="off")
