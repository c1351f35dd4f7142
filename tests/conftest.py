"""Every test runs in a throwaway HOME, with none of the caller's variables or keys."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
import stub_model
from hypothesis import HealthCheck, settings
from support import Eunoe, make_repo

from eunoe import open as open_workspace
from eunoe import settings as eunoe_settings
from eunoe.embeddings import install, worker_client
from eunoe.tools import table
from eunoe.tools.dispatch import Caller

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# What the system, and a download through a proxy, need in order to work.
KEPT = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "SSL_", "REQUESTS_CA", "HF_HUB_", "PYTEST_")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [item for item in items if not is_slow(item)]


def is_slow(item):
    """Whether a test is marked slow, starts `eunoe`, or shares a server, a browser or a model with its group."""
    return "eunoe" in item.fixturenames or any(mark.name in ("slow", "xdist_group") for mark in item.iter_markers())


@pytest.fixture(autouse=True)
def background_jobs(tmp_path):
    """End the background jobs of a test's homes. A worker that does not leave by itself fails the test."""
    yield
    workers = []
    for process in psutil.process_iter(["cmdline"]):
        match process.info["cmdline"]:
            case [_, "-P", "-m", "eunoe.run_job", name, home, *_] if Path(home).is_relative_to(tmp_path):
                if name == "worker":
                    workers.append(process)
                else:
                    kill(process)
    _, running = psutil.wait_procs(workers, timeout=30)
    for process in running:
        kill(process)
    assert not running, "The test left a worker running."


def kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if not name.startswith(KEPT) and not name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Ada")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "ada@example.com")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A repository with one commit, as the current directory."""
    folder = make_repo(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def eunoe(shop, user_home):
    return Eunoe(shop, user_home / ".eunoe")


@pytest.fixture
def here(shop):
    """The Python API, on the same store as `eunoe`."""
    with open_workspace() as workspace:
        yield workspace


@pytest.fixture
def tools(eunoe):
    """Every tool, called as the MCP server calls it."""
    with closing(Caller(str(eunoe.home), str(eunoe.folder))) as caller:
        yield lambda name, /, **arguments: caller.call(table.select(name)[0], arguments).text


@pytest.fixture
def meaning(eunoe, tmp_path):
    """`eunoe` with a stub encoder installed. No worker outlives the test."""
    install.install("stub", stub_model.write(tmp_path / "stub"), lambda *_: None)
    eunoe_settings.change(str(eunoe.home), "model", "stub")
    yield eunoe
    worker_client.stop(str(eunoe.home))
