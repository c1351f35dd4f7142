"""Against a real installation: a wheel of this code, in a virtual environment of its own."""

import json
import os
import runpy
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from host_configs import posix, snapshot, write
from support import git, make_repo

import eunoe as package
from eunoe.errors import Unavailable
from eunoe.setup import update
from eunoe.version import VERSION

PROFILE = "alias l=ls\r\nexport NAME=é\n"


def build_wheel(path, version):
    """With no dependencies, so that nothing is fetched."""
    info, source = f"eunoe-{VERSION}.dist-info", Path(package.__file__).parent
    with zipfile.ZipFile(path, "w") as wheel:
        for file in source.rglob("*.*"):
            if file != source / "version.py" and file.suffix != ".pyc":
                wheel.write(file, file.relative_to(source.parent))
        wheel.writestr("eunoe/version.py", f'VERSION = "{version}"\n')
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: eunoe\nVersion: {VERSION}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\neunoe = eunoe.__main__:main\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows removes the program only after it has exited")
def test_an_installation_is_updated_under_an_open_session_and_then_removed(eunoe, user_home, tmp_path):
    pytest.importorskip("pip")
    environment, link = user_home / ".local/share/eunoe/env", user_home / ".local/bin/eunoe"
    venv.create(environment, symlinks=True)
    write(next(environment.glob("lib/*/site-packages")) / "borrowed.pth", sysconfig.get_path("purelib"))
    build_wheel(wheel := tmp_path / f"eunoe-{VERSION}-py3-none-any.whl", VERSION)
    subprocess.run(
        [environment / "bin/python", "-m", "pip", "install", "-qI", "--no-index", "--no-compile", wheel], check=True
    )
    link.parent.mkdir()
    link.symlink_to(environment / "bin/eunoe")
    profile = write(user_home / ".profile", PROFILE + 'export PATH="$HOME/.local/bin:$PATH"  # added by eunoe\n')
    made = write(user_home / ".zshrc", 'export PATH="$HOME/.local/bin:$PATH"  # added by eunoe\n')
    record = {"links": [str(link)], "path_files": {str(profile): False, str(made): True}}
    write(environment / "eunoe-install.json", json.dumps(record))
    write(user_home / ".cache/eunoe/models/encoder/graph.onnx", "weights")
    installed = eunoe.at(PATH=f"{link.parent}{os.pathsep}{os.environ['PATH']}", PIP_NO_INDEX="1", PIP_NO_COMPILE="0")
    installed("setup", "pi", "--tools", "agent")
    (shim := user_home / ".pi/agent/extensions/eunoe.js").write_text("// Written by eunoe setup, long ago")

    with subprocess.Popen([link, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "pi", "version": "1"}}
        send(id=1, method="initialize", params=client)
        send(method="notifications/initialized")
        build_wheel(wheel, "99.0")
        updated = installed.json("update")
        memory = {"title": "Invoices round half-even", "content": "The tax office says so."}
        assert not send(id=2, method="tools/call", params={"name": "mem_save", "arguments": memory}).get("isError")
    assert (updated["from"], updated["to"], updated["source"]) == (VERSION, "99.0", str(wheel))
    assert str(environment / "bin/eunoe") in shim.read_text("utf-8")
    assert "agent" in (user_home / ".pi/agent/mcp.json").read_text("utf-8")

    entry = (servers := user_home / ".pi/agent/mcp.json").read_text("utf-8")
    write(servers, entry + "}")
    stuck = installed.run("update")
    assert (stuck.returncode != 0, "Reinstalled Eunoe 99.0" in stuck.stdout) == (True, True)
    write(servers, entry)

    listed = installed.json("uninstall")
    assert [item["kind"] for item in listed["items"]] == ["models", "PATH line", "PATH line", "link", "program"]
    assert shim.exists()
    assert "Your memories stay" in installed("uninstall", "--yes")
    assert not [path for path in snapshot(user_home) if "eunoe" in path or path.startswith((".pi", ".zshrc"))]
    assert (profile.read_bytes().decode(), environment.parent.exists()) == (PROFILE, False)
    assert eunoe.found("invoices") == [1]


def test_memories_go_only_when_asked_and_other_files_in_that_folder_never(eunoe, user_home):
    for file in ("thesis.txt", "backups/thesis.txt", "calls/bank.txt", "history.db"):
        write(user_home / "Documents" / file, "Mine")
    before = snapshot(user_home / "Documents")
    moved = eunoe.at(EUNOE_HOME=str(user_home / "Documents"))
    moved.save("Invoices round half-even", "The tax office says so.")
    moved("config", "set", "hints", "off")
    moved.hook("SessionStart")
    moved("uninstall", "--memories")
    assert moved.found("invoices") == [1]
    assert "pip uninstall eunoe" in moved("uninstall", "--memories", "--yes")
    assert snapshot(user_home / "Documents") == before


@posix
@pytest.mark.parametrize("theirs", [(), ("files/plan.md", "token", "sync/notes.txt", "assistant/workspace/a.txt")])
def test_what_every_feature_keeps_in_a_home_is_checked_and_removed(eunoe, user_home, tmp_path, theirs):
    from eunoe.assistant import state
    from eunoe.system import locks
    from eunoe.ui.web.credentials import Credentials

    (folder := user_home / "Documents").mkdir()
    for file in theirs:
        write(folder / file, "a-token-of-their-own").chmod(0o600)
    before = set(snapshot(folder))
    moved = eunoe.at(EUNOE_HOME=str(folder), EUNOE_SEMANTIC_SEARCH="off")
    moved.at(EDITOR="touch").run("files", "edit", "system/me")
    write(folder / "files/by an editor.md", "Text").chmod(0o644)
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "remote.git")
    for command in (("off",), ("on",), ("inbox", "process"), ("sync", "init", remote, "--manual", "-y")):
        moved(*command)
    moved.at(EUNOE_OFF="1").hook("Stop")
    Credentials.load(str(folder))
    state.connect(str(folder)).close()
    write(folder / "assistant/owner", "1001")
    moved.at(EUNOE_HOME=str(folder / "assistant/users/1002")).save("Bees", "A guest keeps bees.")
    os.close(locks.acquire(str(folder / "serve-127.0.0.1-7437.lock")))
    (folder / "assistant/.env").write_text("KEY=1")
    (folder / "assistant/.env").chmod(0o644)
    moved.run("doctor", "permissions", "--repair")
    modes = [(folder / name).stat().st_mode & 0o777 for name in ("assistant/.env", "files/by an editor.md")]
    assert modes == [0o600, 0o644]
    moved("uninstall", "--memories", "--yes")
    assert {path for path in snapshot(folder) if not (theirs and path.startswith("files/"))} == before - {
        "files/plan.md"
    }
    assert (folder / "files/plan.md").exists() == bool(theirs)


@posix
def test_the_assistants_service_goes_and_a_sign_in_is_pointed_out(eunoe):
    from eunoe.llm import chatgpt_account

    unit = Path(eunoe.json("assistant", "service")["path"])
    chatgpt_account.save(str(eunoe.home), chatgpt_account.Account(tokens=chatgpt_account.Tokens("a", "r")))
    listed = eunoe.json("uninstall")
    assert listed["items"] == [{"kind": "service", "path": str(unit)}]
    assert "`eunoe login openai --out` first" in listed["notes"][1] and unit.exists()
    said = eunoe("uninstall", "--yes", "--memories")
    assert "stop it with" in said and "ChatGPT's settings" in said and not unit.exists()


def test_the_program_stays_while_a_host_cannot_be_left(cli, user_home):
    cli("setup", "pi")
    model = write(user_home / ".cache/eunoe/models/encoder/graph.onnx", "weights")
    write(user_home / ".pi/agent/mcp.json", '{"mcpServers": {"eunoe": {')
    assert "mcp.json, line 1" in cli.refused("uninstall", "--yes")
    assert model.exists()


def test_a_host_that_was_never_set_up_does_not_hold_up_uninstalling(cli, user_home):
    write(user_home / ".pi", "3.14159")
    (user_home / ".cursor/mcp.json").mkdir(parents=True)
    assert cli.json("uninstall", "--yes")["hosts"] == []


@pytest.fixture
def came_from(tmp_path, monkeypatch):
    """Records an origin as pip does, ahead of the real installation's."""

    def record(origin):
        info = tmp_path / "site/eunoe-1.dist-info"
        write(info / "METADATA", "Name: eunoe\nVersion: 1\n")
        if origin:
            write(info / "direct_url.json", json.dumps(origin))
        monkeypatch.syspath_prepend(info.parent)

    return record


def test_a_clone_is_pulled_if_it_follows_a_branch(came_from, tmp_path):
    upstream, clone = make_repo(tmp_path / "upstream"), tmp_path / "my clone"
    git(tmp_path, "clone", upstream, clone)
    came_from({"url": clone.as_uri(), "dir_info": {}})
    pull, install = update.plan().commands
    assert (pull, install[-1]) == (["git", "-C", str(clone), "pull", "--ff-only"], str(clone))
    came_from({"url": upstream.as_uri(), "dir_info": {"editable": True}})
    assert [command[-2:] for command in update.plan().commands] == [["--editable", str(upstream)]]


def test_an_update_imports_nothing_from_the_package_once_it_has_been_replaced():
    script = """
import subprocess, sys
from eunoe.cli import app
from eunoe.setup import update

def replace_package(command):
    for name, module in sys.modules.items():
        if name.startswith("eunoe"):
            getattr(module, "__path__", []).clear()
    return subprocess.CompletedProcess(command, 0, "eunoe 99.0", "")

update.plan, update._execute = lambda: update.Upgrade("a wheel", [[sys.executable]]), replace_package
app.main()
"""
    done = subprocess.run([sys.executable, "-c", script, "update"], capture_output=True, text=True)
    assert "to 99.0" in done.stdout, done.stderr


@posix
@pytest.mark.parametrize(
    ("module", "name"), [("extras.py", "installed"), ("setup/update.py", "installed_extras")], ids=["0.1.0", "later"]
)
def test_the_installer_keeps_the_extras_of_an_earlier_installation(tmp_path, module, name):
    venv.create(environment := tmp_path / "env", symlinks=True)
    write(next(environment.glob("lib/*/site-packages")) / "eunoe" / module, f"def {name}(): return ['llm', 'server']")
    installer = runpy.run_path(str(Path(__file__).parents[2] / "install.py"))
    assert installer["extras_in"](environment) == "[llm,server]"
    assert "llm" in installer["extras_in"](Path(sys.prefix))


def test_a_git_url_keeps_its_branch(came_from):
    came_from({"url": "https://example.com/e.git", "vcs_info": {"vcs": "git", "requested_revision": "next"}})
    assert {command[-1] for command in update.plan().commands} == {"git+https://example.com/e.git@next"}


@pytest.mark.parametrize(
    ("sign", "start"),
    [("uv-receipt.toml", ["uv", "tool", "upgrade"]), ("pipx_metadata.json", ["pipx", "runpip", "env"])],
)
def test_a_tools_environment_is_updated_by_that_tool(came_from, tmp_path, monkeypatch, sign, start):
    came_from({"url": tmp_path.as_uri(), "dir_info": {}})
    monkeypatch.setattr(sys, "prefix", str(write(tmp_path / "env" / sign, "").parent))
    assert [command[:3] for command in update.plan().commands] == [start]


def test_without_a_source_nothing_is_installed_by_name(came_from, tmp_path):
    came_from(None)
    with pytest.raises(Unavailable, match="package manager"):
        update.plan()
    came_from({"url": (tmp_path / "deleted").as_uri(), "dir_info": {}})
    with pytest.raises(Unavailable, match="which is gone"):
        update.plan()
