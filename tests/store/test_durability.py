"""An acknowledged save survives, and a hook never gets in the way."""

import json
import os
import random
import subprocess
import sys

import pytest
from support import listed

WRITER = """
import sys, eunoe
print(flush=True); sys.stdin.readline()
with eunoe.open() as here:
    for n in range(int(sys.argv[2])):
        print(eunoe.save(here, f"writer{sys.argv[1]} note{n}", f"unique{sys.argv[1]}x{n}").memory.id, flush=True)
"""


def writer(name, count):
    command = [sys.executable, "-c", WRITER, str(name), str(count)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    process.stdout.readline()
    return process


def test_eight_processes_racing_to_create_and_write_lose_nothing(eunoe):
    writers = [writer(name, 20) for name in range(8)]
    for process in writers:
        print(file=process.stdin)
    ids = [int(id) for process in writers for id in process.communicate()[0].split()]
    assert [process.returncode for process in writers] == [0] * 8
    assert sorted(ids) == list(range(1, 161))
    stats = eunoe.json("stats")
    assert (stats["memories"], stats["projects"], eunoe.json("doctor")["healthy"]) == (160, 1, True)


def test_a_kill_just_after_saved_loses_nothing(eunoe):
    acknowledged = []
    for name in range(5):
        with writer(name, 10_000) as process:
            print(file=process.stdin)
            acknowledged += [int(process.stdout.readline()) for _ in range(name * 3 + 1)]
            process.kill()
    assert set(acknowledged) <= {memory["id"] for memory in eunoe.json("recent", "--limit", 10_000)["memories"]}
    assert eunoe.json("doctor")["healthy"]


def every_event(eunoe):
    fields = {"prompt": "remember this: Zanzibar", "last_assistant_message": "Done", "compact_summary": "So far"}
    fields |= {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}, "agent_type": "x"}
    for event in (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "SubagentStop",
        "PostCompact",
        "Stop",
        "SessionEnd",
    ):
        done = eunoe.run(
            "hook", "claude-code", stdin=json.dumps({"hook_event_name": event, "session_id": "s", **fields})
        )
        assert (done.returncode, done.stderr) == (0, "")
        yield json.loads(done.stdout or "{}")


def test_hooks_make_a_missing_store(eunoe):
    assert "mem_save" in next(iter(list(every_event(eunoe))))["hookSpecificOutput"]["additionalContext"]
    assert eunoe.found("zanzibar") == [1]


@pytest.mark.parametrize("damage", ["noise", "noise inside", "a folder", "newer", "home is a file"])
def test_hooks_exit_0_on_a_corrupt_store_and_leave_it_as_it_is(eunoe, damage):
    eunoe.save("Title", "Text")
    path, noise = eunoe.home / "eunoe.db", random.Random(1).randbytes
    if damage == "newer":
        eunoe.sql("PRAGMA user_version = 99")
    elif damage == "a folder":
        path.unlink()
        path.mkdir()
    elif damage == "home is a file":
        eunoe = eunoe.at(EUNOE_HOME=str(path))
    else:
        kept = path.read_bytes()[: 4096 * (damage == "noise inside")]
        path.write_bytes(kept + noise(path.stat().st_size - len(kept)))
    before = path.is_file() and path.read_bytes()
    at_start, *others = every_event(eunoe)
    assert "not remembering" in at_start["systemMessage"]
    assert bool(others[0]) == (damage == "home is a file")  # with no spool either, what the prompt asks to keep is lost
    assert others[1:] == [{}] * 5
    assert "eunoe.db" in eunoe.refused("save", "Title", "More")
    assert "Every setting is valid" in eunoe.run("doctor").stdout
    assert before == (path.is_file() and path.read_bytes())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_hooks_exit_0_on_a_read_only_store(eunoe):
    eunoe.save("Zanzibar", "Text")
    header = bytearray((path := eunoe.home / "eunoe.db").read_bytes())
    header[18] = 3  # modes do not bind root, but SQLite never writes to a file with this mark
    path.write_bytes(header)
    path.chmod(0o400)
    eunoe.home.chmod(0o500)
    try:
        assert len(list(every_event(eunoe))) == 7
        assert "you can write to" in eunoe.refused("save", "Title", "More")
    finally:
        eunoe.home.chmod(0o700)


def test_a_locked_store_still_answers_then_replays_once_and_in_order(eunoe):
    known = eunoe.save("The Zanzibar gateway is slow", "It takes 30 s.")
    with eunoe.locked():
        assert listed(eunoe.hook("UserPromptSubmit", prompt="why is the Zanzibar gateway slow?")) == [known]
        eunoe.hook("UserPromptSubmit", prompt="Remember this: quokkas are not mascots")
        eunoe.hook("Stop", last_assistant_message="Noted.")
        eunoe.hook("SessionEnd")
    entries = {path: path.read_bytes() for path in (eunoe.home / "spool").iterdir()}
    (eunoe.home / "spool" / "0-damaged.json").write_text('{"moment": 1}')
    told = eunoe.hook("SessionStart", "s2")
    assert "Last session here" in told
    assert "Answered: Noted." in told
    assert (len(entries), os.listdir(eunoe.home / "spool")) == (4, [])
    assert (eunoe.json("stats")["prompts"], len(eunoe.found("quokkas"))) == (2, 1)


def test_hooks_exit_0_on_any_input(eunoe):
    start = json.dumps({"hook_event_name": "SessionStart"})
    odd = {"hook_event_name": "UserPromptSubmit", "session_id": [], "cwd": "/no/such\0", "prompt": "\ud800 " * 9}
    inputs = ["", "null", "[1]", "{}", "{", "[" * 100_000, b"\xff\xfe\0", json.dumps(odd), '{"hook_event_name": 5}']
    cases = [(["claude-code"], each) for each in inputs] + [(each, start) for each in ([], ["nobody"], ["--x", "-y"])]
    for arguments, stdin in cases:
        done = eunoe.run("hook", *arguments, stdin=stdin)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), (arguments, stdin[:30])
    assert "fault" in eunoe("doctor")


def test_a_hook_leaves_when_its_input_never_ends(eunoe):
    with subprocess.Popen(["eunoe", "hook", "claude-code"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0


def test_a_huge_prompt_is_cut_where_it_says(eunoe):
    eunoe.hook("UserPromptSubmit", prompt="word " * 1_000_000)
    ((text,),) = eunoe.sql("SELECT text FROM prompts")
    assert text.endswith("[cut here: the whole had 4,999,999 characters]")


def test_hooks_import_nothing_heavy(eunoe):
    eunoe("config", "set", "briefing", "deep")
    eunoe.save("The Zanzibar gateway is slow", "It takes 30 s.")
    heavy = {"click", "dataclasses", "hashlib", "logging", "msgspec", "numpy", "pathlib", "subprocess", "tomllib"}
    for fields in ({"hook_event_name": "SessionStart"}, {"hook_event_name": "UserPromptSubmit", "prompt": "gateway"}):
        done = eunoe.at(PYTHONPROFILEIMPORTTIME="1").run("hook", "claude-code", stdin=json.dumps(fields))
        loaded = {line.split()[-1] for line in done.stderr.partition(" eunoe\n")[2].splitlines()}
        assert ("apsw" in loaded, loaded & heavy) == (True, set())


@pytest.mark.parametrize("table", ["passage_terms_data", "passage_terms_config", "passage_terms_idx", "passages"])
def test_a_corrupt_index_is_rebuilt_without_reading_it(eunoe, table):
    id = eunoe.save("Zanzibar", "Text")
    eunoe.sql(f"DROP TABLE {table}")
    eunoe.hook("UserPromptSubmit", prompt="remember this: quokkas")
    eunoe("index", "--rebuild")
    assert (eunoe.found("zanzibar"), eunoe.found("quokkas")) == ([id], [id + 1])
