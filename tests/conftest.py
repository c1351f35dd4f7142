"""Every test runs in a throwaway HOME, with none of the caller's variables or keys."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Eunoe, make_repo

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# What the system, and a download through a proxy, need in order to work.
KEPT = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "SSL_", "REQUESTS_CA", "HF_HUB_", "PYTEST_")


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
