"""The service's files, read as systemd and launchd would, and the container's recipe."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from pathspec import GitIgnoreSpec

from eunoe.cli.assistant import service_command
from eunoe.errors import Invalid, Unavailable
from eunoe.setup import assistant_service

ROOT = Path(__file__).parents[2]
ODD = """my 100%h "$HOME" it's \\n é"""
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has neither.")


def run(*arguments):
    return json.loads(CliRunner().invoke(service_command, [*arguments, "--json"], catch_exceptions=False).stdout)


def test_it_is_written_once_with_no_secret_and_removed(user_home, monkeypatch):
    for name in ("TELEGRAM_BOT_TOKEN", "ANTHROPIC_API_KEY", "EUNOE_LLM_API_KEY"):
        monkeypatch.setenv(name, "SECRET")
    planned = run("--dry-run")
    assert not (path := Path(planned["path"])).exists()
    assert [run()["change"], run()["change"]] == ["created", "unchanged"]
    assert (path.stem, path.is_relative_to(user_home)) == ("eunoe-assistant", True)
    assert path.read_text() == planned["text"] and "SECRET" not in planned["text"]
    monkeypatch.setenv("PATH", "/usr/bin:.")
    assert run()["change"] == "updated"
    assert [run("--uninstall")["change"], run("--uninstall")["change"], path.exists()] == ["removed", "absent", False]


def test_each_home_has_its_own_and_what_cannot_be_written_is_refused():
    assert assistant_service.describe("/a", "linux").path != assistant_service.describe("/b", "linux").path
    with pytest.raises(Invalid, match="line break"):
        assistant_service.describe("/a\nExecStart=x", "linux")
    with pytest.raises(Unavailable, match="eunoe assistant run"):
        assistant_service.describe("/a", "win32")


def test_launchd_reads_odd_paths_back(monkeypatch):
    monkeypatch.setattr(sys, "executable", f"/{ODD}/<python>")
    job = plistlib.loads(assistant_service.describe(f"/{ODD}", "darwin").text.encode())
    assert job["ProgramArguments"] == [sys.executable, "-P", "-m", "eunoe", "assistant", "run"]
    assert (job["EnvironmentVariables"]["EUNOE_HOME"], job["RunAtLoad"]) == (f"/{ODD}", True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="No systemd-analyze is on PATH.")
def test_systemd_reads_odd_paths_back(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", f"/{ODD}/python")
    assistant_service.install(unit := assistant_service.describe(f"/{ODD}", "linux"))
    command, env = ["systemd-analyze", "--user", "verify", unit.path], os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    plain = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (plain.returncode, unit.path.name in plain.stderr) == (0, False), plain.stderr
    read = subprocess.run(command, env=env | {"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, text=True).stdout
    assert f"Environment: EUNOE_HOME=/{ODD}\n" in read
    assert "my 100%h " in next(line for line in read.splitlines() if "Command Line:" in line)


def test_the_image_gets_what_the_package_needs_and_no_secret():
    ignored = GitIgnoreSpec.from_lines((ROOT / ".dockerignore").read_text().splitlines())
    recipe = (ROOT / "deploy/assistant/Dockerfile").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert not any(map(ignored.match_file, ["pyproject.toml", project["readme"], "LICENSE", "src/eunoe/version.py"]))
    assert all(map(ignored.match_file, [".env", "src/.env", ".git/config", ".venv/bin/python", "notes.txt"]))
    assert recipe.index("\nUSER 1000") < recipe.index("\nENTRYPOINT")
