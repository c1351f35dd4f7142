"""The shell, in real bubblewrap and without it."""

import os
import shlex
import shutil
import sys
import uuid

import psutil
import pytest
import toolboxes
from support import eventually

from eunoe.assistant.tools import result_format, sandbox, shell

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or not shutil.which("bwrap"), reason="No bwrap is on PATH. check.py installs it."
    ),
]
KEY = "a-key-of-no-known-shape"


@pytest.fixture
def boxed(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_SERVICE", KEY)
    with toolboxes.opened(tmp_path) as toolbox:
        yield toolbox
    assert toolbox.asked == []


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """bwrap is there and fails, as in most containers."""
    (program := tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SOME_SERVICE", KEY)
    with toolboxes.opened(tmp_path) as toolbox:
        toolbox.approves = True
        yield toolbox


@pytest.fixture(params=["boxed", "bare"])
def toolbox(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def sleeper():
    """A command that never ends, and a count of those running."""
    name = uuid.uuid4().hex
    return f"bash -c 'exec -a {name} sleep 100'", lambda: sum(
        each.info["cmdline"] == [name, "100"] for each in psutil.process_iter(["cmdline"])
    )


def test_a_command_works_in_the_workspace_with_no_keys(toolbox):
    assert toolbox("shell", r"echo é > a; cat a; printf '\033[31mred\033[0m\n' >&2; cat; exit 3") == (
        "é\nred\n[Exit status 3.]"
    )
    assert toolbox("read_file", "a") == "é"
    seen = toolbox("shell", "env")
    assert "PATH=" in seen and KEY not in seen


def test_the_sandbox_shows_nothing_of_the_users(boxed, tmp_path, user_home):
    for path in (user_home / "key", tmp_path / "beside"):
        path.write_text(KEY)
        assert "No such file" in boxed("shell", f"cat {shlex.quote(str(path))}")
        boxed("shell", f"echo changed > {shlex.quote(str(path))}")
        assert path.read_text() == KEY
    seen = boxed("shell", r"cat /proc/[0-9]*/environ | tr '\0' '\n'")
    assert "PATH=" in seen and KEY not in seen
    assert len(boxed("shell", "echo /proc/[0-9]*").split()) == 2
    assert (
        boxed("shell", "for each in / /usr /etc /proc/sys/kernel/hostname /tmp .; do test -w $each && echo $each; done")
        == "/tmp\n."
    )
    assert boxed("shell", "grep CapEff /proc/self/status").endswith("\t" + "0" * 16)


@pytest.mark.parametrize("is_on", [False, True])
def test_there_is_no_network_unless_it_is_turned_on(tmp_path, is_on):
    with toolboxes.Site() as site, toolboxes.opened(tmp_path, shell_network=is_on) as toolbox:
        said = toolbox(
            "shell", f"exec 3<>/dev/tcp/127.0.0.1/{site.server_port} && printf 'GET / HTTP/1.0\\n\\n' >&3 && cat <&3"
        )
        assert ("404" in said.split(), site.connections, toolbox.asked) == (is_on, is_on, [])


def test_long_output_keeps_its_ends_and_endless_output_is_stopped(toolbox, monkeypatch):
    said = toolbox("shell", "seq 100000")
    assert said.startswith("1\n2\n") and said.endswith("\n100000") and len(said) < result_format.MAX_RESULT + 200
    assert f"[{588_895 - result_format.MAX_RESULT:,} bytes cut." in said
    monkeypatch.setattr(shell, "FLOOD", 1_000_000)
    assert toolbox("shell", "yes").endswith("[Stopped after 1.0 MB of output.]")


@pytest.mark.slow
def test_a_command_that_takes_too_long_is_killed_with_its_children(toolbox, sleeper):
    command, running = sleeper
    said = toolbox("shell", f"echo begun; {command} & setsid {command} & wait", 1)
    assert said.removeprefix("begun\n").startswith("[Stopped after 1 s.")  # a slow machine may not have begun
    eventually(lambda: not running())


def test_cancelling_kills_what_was_started(toolbox, sleeper):
    command, running = sleeper
    assert toolbox.cancelled(lambda: running() == 2, "shell", f"{command} & setsid {command} & wait")
    eventually(lambda: not running())


def test_nothing_is_left_in_the_background(toolbox, sleeper):
    command, running = sleeper
    assert toolbox("shell", f"{command} & echo done") == "done"
    eventually(lambda: not running())


def test_commands_run_side_by_side(boxed):
    assert boxed.together(("shell", "until test -e go; do sleep 0.05; done; echo one"), ("shell", "touch go")) == [
        "one",
        "(no output)",
    ]


def test_without_a_sandbox_each_command_is_shown_whole_and_waits_for_a_yes(bare):
    bare("shell", "touch one\ntouch two")
    bare.approves = False
    assert "did not approve" in bare("shell", "touch three")
    assert "invisible characters" in bare("shell", "touch four\rtrue")
    assert (bare.asked, sorted(os.listdir(bare.workspace))) == (["touch one\ntouch two", "touch three"], ["one", "two"])


def test_on_macos_the_workspace_is_a_parameter_and_the_network_is_opt_in(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    closed, open_ = (sandbox.wrapper(tmp_path / 'a")', network=each) for each in (False, True))
    assert closed[:3] == ["/usr/bin/sandbox-exec", "-D", f'WORKSPACE={tmp_path}/a")']
    assert ("network" in closed[-1], "network" in open_[-1]) == (False, True)
    assert open_[-1].count("(") == open_[-1].count(")")
