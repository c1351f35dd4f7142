"""The home folder, /tmp and their like become a project only when the user names one."""

import json
import os
import re
import subprocess

import pytest
import transcripts
from folder_samples import ASKS, FACT, projects, touching
from support import listed, make_repo, write

import eunoe as api
from eunoe import Invalid
from eunoe.memories import places, scratch
from eunoe.memories.projects import record
from eunoe.memories.workspace import Workspace
from eunoe.system import clock


def test_scratch_folders_are_known_and_what_lies_below_them_is_not_one(user_home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    make_repo(user_home)
    dumps = [user_home, user_home.anchor, user_home / "Downloads", user_home / "Desktop", tmp_path / "temporary"]
    projects = [user_home / "notes", user_home / "Desktop/app", tmp_path / "temporary/x", make_repo(user_home / "tmp")]
    assert [scratch.is_scratch(str(each)) for each in dumps + projects] == [True] * 5 + [False] * 4


@pytest.mark.parametrize("where", ["~", "/", "/tmp", "~/Downloads"])
def test_hooks_in_a_scratch_folder_make_no_project_and_lose_no_order(eunoe, hook, where):
    folder = os.path.expanduser(where)
    hook("SessionStart", folder)
    hook("UserPromptSubmit", folder, prompt="Why is the quokka printer slow?")
    hook("PostToolUse", folder, **touching("quokka.txt", "Write"))
    hook("SubagentStop", folder, agent_id="a", last_assistant_message="## Key Learnings\n- The quokka driver is old")
    hook("PostCompact", folder, compact_summary="The quokka printer is slow.")
    assert "it is personal" in hook("UserPromptSubmit", folder, prompt="remember this: the VPN drops at noon")
    with eunoe.locked():
        hook("UserPromptSubmit", folder, prompt="remember this: the badge opens door four")
    hook("Stop", folder, last_assistant_message="The quokka is fine.")
    assert sorted(listed(hook("SessionStart", eunoe.folder, "s2"))) == [1, 2]
    assert (projects(eunoe), eunoe.files_holding("quokka")) == (set(), [])


def test_an_editors_window_with_no_folder_makes_no_project_of_where_its_hooks_run(eunoe, user_home):
    (user_home / ".cursor").mkdir()
    payload = {"hook_event_name": "beforeSubmitPrompt", "workspace_roots": [], "prompt": "remember this: VPN at noon"}
    eunoe.at(user_home / ".cursor")("hook", "cursor", stdin=json.dumps(payload))
    assert (eunoe.found("vpn"), projects(eunoe)) == ([1], set())


def test_conversations_held_in_the_home_make_no_project(eunoe, user_home):
    transcripts.write(user_home, "codex", user_home, [("user", "Why is Zanzibar slow?")], "s", clock.now() - 60)
    eunoe("history", "import")
    assert len(eunoe.at(user_home).json("history", "search", "zanzibar")["results"]) == 1
    assert projects(eunoe) == set()


def test_the_users_own_save_in_the_home_is_personal_and_says_so(eunoe, user_home):
    at_home = eunoe.at(user_home)
    assert "eunoe edit 1 --move-to PROJECT" in at_home("save", "VPN", "It drops at noon.")
    assert "kept as personal" in at_home("ingest", "note: the badge opens door four")
    assert "add --project NAME" in at_home.refused("save", "A", "B", "--scope", "project")
    assert "add --project NAME" in at_home.at(CLAUDECODE="1").refused("save", "A", "B")
    with api.open(user_home) as from_python:
        assert api.save(from_python, "Printer", "It jams.").memory.scope == "personal"
    assert (eunoe.found("vpn"), eunoe.json("show", 2)["scope"], projects(eunoe)) == ([1], "personal", set())


def test_a_home_that_the_user_has_named_is_a_project(eunoe, hook, call, user_home):
    eunoe.at(user_home)("projects", "use", "dotfiles")
    hook("UserPromptSubmit", user_home, prompt="remember this: zsh loads slowly")
    assert call(user_home, "claude-code", "mem_save", **FACT) == "Saved #2 in dotfiles."
    assert sorted(listed(hook("SessionStart", user_home, "s2"))) == [1, 2]


def test_what_was_pooled_in_the_home_briefs_nobody_and_can_be_found_and_moved(eunoe, here, hook, call, user_home):
    pooled = record(here.db, places.locate(str(user_home)), None)  # as version 0.1.0 did
    api.save(Workspace(here.db, str(user_home), project=pooled.name, origin="agent"), **FACT)
    context = hook("SessionStart", user_home)
    assert (listed(context), '1 memory, which mem_search finds with project "home"' in context) == ([], True)
    assert listed(call(user_home, "cursor", "mem_context")) == []
    assert listed(call(user_home, "cursor", "mem_search", query="cents", project="home")) == [1]
    assert eunoe.at(user_home).found("cents") == [1]
    eunoe.save("Other", "Text")
    eunoe.at(user_home)("edit", 1, "--move-to", "shop")
    assert eunoe.found("cents") == [1]


ROWS = '{"title": "VPN", "content": "It drops at noon."}\n{"title": "Tea", "content": "Green.", "scope": "global"}\n'


@pytest.mark.parametrize("where", [".", "Downloads"])
def test_an_import_in_a_scratch_folder_is_personal_as_a_save_is(eunoe, user_home, where):
    write(user_home / where, {"rows.jsonl": ROWS, "notes.md": "# Badge\n\nIt opens door four.\n"})
    there = eunoe.at(user_home / where)
    assert "add --project NAME" in there.at(CLAUDECODE="1").refused("import", "rows.jsonl")
    assert there.json("import", "rows.jsonl", "--dry-run")["made_personal"] == 1
    assert "kept as personal" in there("import", "rows.jsonl")
    assert there.json("import", "rows.jsonl")["added"] == 0
    there("import", "notes.md")
    write(user_home / where, {"notes.md": "# Badge\n\nIt opens door five.\n"})
    assert there.json("import", "notes.md")["updated"] == 1
    assert eunoe.sql("SELECT scope FROM memories ORDER BY id") == [("personal",), ("global",), ("personal",)]
    assert (there.found("vpn"), projects(eunoe)) == ([1], set())


def test_a_person_is_asked_before_an_import_is_shown_to_every_project(eunoe, user_home):
    pty = pytest.importorskip("pty")
    write(user_home, {"rows.jsonl": ROWS})
    for answer, stored in [(b"n\n", 0), (b"y\n", 2)]:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        done = subprocess.run(["eunoe", "import", "rows.jsonl"], cwd=user_home, stdin=terminal, capture_output=True)
        os.close(keyboard)
        os.close(terminal)
        assert b"1 memory would be personal" in done.stderr
        assert eunoe.json("stats")["memories"] == stored


def test_importing_again_what_was_pooled_in_the_home_adds_nothing(eunoe, user_home):
    write(user_home, {"rows.jsonl": ROWS, "notes.md": "# Badge\n\nIt opens door four.\n"})
    for name in ("rows.jsonl", "notes.md"):
        eunoe.at(user_home)("import", name, "--project", "home")
        again = eunoe.at(user_home).json("import", name)
        assert (again["added"], again["updated"]) == (0, 0)


def test_an_agents_own_memory_of_the_home_is_imported_by_name_only(eunoe, user_home):
    folder = user_home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(user_home))
    write(folder, {"memory/vpn.md": "# VPN\n\nIt drops at noon.\n", "s.jsonl": json.dumps({"cwd": str(user_home)})})
    (share,) = eunoe.json("import", user_home / ".claude/projects")["projects"]
    assert (share, eunoe.sql("SELECT * FROM folders")) == ({"name": "home", "added": 1, "joined": False}, [])


def test_a_named_home_takes_no_saves_from_windows_that_are_elsewhere(eunoe, hook, call, clients, user_home):
    eunoe.at(user_home)("projects", "use", "dotfiles")
    eunoe.at(user_home).save("Shell", "zsh loads slowly.")
    both = [clients / "api", clients / "web"]
    for folder, host, roots in [(user_home, "cursor", []), (user_home, "vscode-copilot", both), ("/", "", [])]:
        with pytest.raises(Invalid, match=ASKS):
            call(folder, host, "mem_save", roots=roots, **FACT)
        assert listed(call(folder, host, "mem_context", roots=roots)) == []
    assert call("/", "vscode-copilot", "mem_save", roots=[user_home], **FACT) == "Saved #6 in dotfiles."
    assert "#6" in call(user_home, "cursor", "mem_save", directory="~", **FACT)


@pytest.mark.parametrize("where", ["Documents", "clients"])
def test_the_tools_work_in_any_folder_that_the_user_has_named(eunoe, call, clients, user_home, where):
    (user_home / where).mkdir(exist_ok=True)
    eunoe.at(user_home / where)("projects", "use", "notes")
    assert call(user_home / where, "codex", "mem_save", **FACT) == "Saved #5 in notes."


def test_a_checkout_that_a_job_uses_as_its_temporary_folder_is_a_project(eunoe):
    assert eunoe.at(TMPDIR=str(eunoe.folder)).json("save", "A", "B")["project"] == "shop"
