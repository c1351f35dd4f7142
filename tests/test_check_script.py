"""check.py provides the programs that tests need. Here `apt-get` is a script that only pretends."""

import importlib
import os
from pathlib import Path

import pytest
from support import write


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    write(tmp_path, {"bin/apt-get": f'#!/bin/sh\necho "$*" >> {tmp_path}/asked\n', "lib/15/server": ""})
    for name in ("bin/apt-get", "lib/15/server"):
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return importlib.import_module("check")


@pytest.mark.parametrize("user", [0, 1000])
@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_only_root_installs_and_only_what_is_missing(check, tmp_path, monkeypatch, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    absent, aside = check.Program("browser", "web", ""), check.Program("server", "db", "", f"{tmp_path}/lib/*")
    assert check.provide([absent, aside]) == [absent]
    asked = [path.read_text().split()[-2:] for path in tmp_path.glob("asked")]
    assert asked == ([] if user else [["--no-install-recommends", "web"]])
    assert os.environ["PATH"] == f"{tmp_path}/bin{os.pathsep}{tmp_path}/lib/15"
