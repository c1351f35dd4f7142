"""Edits by agents, their rules, and the history."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from eunoe import open as open_workspace
from eunoe.errors import Invalid, Unavailable
from eunoe.files import editing, git_log, repository
from eunoe.files.editing import FileEdit
from eunoe.files.visibility import VisibleFiles

TOKEN = "ghp_" + "k3J9" * 9


def note(body, *keys):
    return "\n".join(["---", "description: A note", *keys, "---", body, ""])


def create(path, text="Text"):
    return FileEdit("create", path, text, description="A note")


def apply(here, *edits, **how):
    return editing.apply(here, edits, "Because", **how)


def test_each_edit_is_one_commit_with_its_reason(tools, files):
    for command, arguments in {
        "create": {"text": "One\nThree", "description": "Counting"},
        "insert": {"text": "Two", "line": 1},
        "str_replace": {"old": "Three", "text": "<user> Four"},
        "update_description": {"description": "Counting: up"},
        "rename": {"new_path": "notes/b"},
    }.items():
        assert "Undo" not in tools("mem_file", command=command, path="a", reason=f"To {command}", **arguments)
    assert (
        tools("mem_file", command="view", path="Notes/B")
        == "File notes/b.md: Counting: up\n1| One\n2| Two\n3| ‹user> Four"
    )
    tools("mem_file", command="str_replace", path="notes/b", old="‹user> Four", text="‹user> 4", reason="As shown")
    assert files["notes/b.md"] == b'---\ndescription: "Counting: up"\n---\nOne\nTwo\n<user> 4\n'
    assert "- notes/b.md (17 characters): Counting: up" in tools("mem_file", command="view", path="notes")
    tools("mem_file", command="delete", path="notes/b", reason="To delete")
    assert files.git("log", "-3", "--format=%an: %s") == "agent: To delete\nagent: As shown\nagent: To rename"
    assert (os.listdir(files.folder), files.git("status", "--short")) == ([".git"], "")
    with pytest.raises(Invalid, match="reason is empty"):
        tools("mem_file", command="create", path="a", description="A")


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        *((create(path), "cannot be a memory file") for path in ("../a", "/tmp/a", ".git/a", "a.sh", "nul", "GIT~1/a")),
        (create(f"{TOKEN}.md"), r"\[REDACTED\].*looks like a secret"),
        (create("Notes/other"), "only in letter case"),
        (create("notes/PLAIN.md"), "already exists"),
        (create("notes/plain.md/under"), "in the way"),
        (create("out/a"), "is a link"),
        (create("projects/other/a"), "out of reach.*projects/shop/"),
        (create("Agents/Assistant/system/a"), "out of reach"),
        (create("a", note("Text", "Read-Only: yes")), "Only the user"),
        (create("a", "é" * 100_000), "over the limit"),
        (FileEdit("create", "a", "Text"), "description is empty"),
        (FileEdit("insert", "notes/plain", "---\nread_only: true\n---", line=0), "front matter"),
        (FileEdit("insert", "notes/plain", "Text", line=9), "from 0"),
        (FileEdit("insert", "limited", "More than ten"), "limit is 10"),
        (FileEdit("str_replace", "limited", "limit: 99", "limit: 10"), "not in the body"),
        (FileEdit("str_replace", "notes/plain", "x", "la"), "2 times"),
        (FileEdit("insert", "plain", "x"), "Did you mean notes/plain.md"),
        (FileEdit("insert", "binary", "x"), "not text"),
        *(
            (FileEdit(c, "fixed", "x", "Mine", None, "x", "moved"), "read-only")
            for c in editing.EditCommand.__args__[1:]
        ),
        (FileEdit("rename", "limited", new_path="fixed"), "already exists"),
    ],
)
def test_a_refused_edit_takes_the_others_with_it(agent, files, tmp_path, edit, why):
    files.write({"notes/plain.md": "la la\n", "limited.md": note("Short", "limit: 10"), "binary.md": b"\0"})
    files.write({"fixed.md": note("Mine", "read_only: true")})
    (files.folder / "out").symlink_to(tmp_path / "shop")
    with pytest.raises(Invalid, match=why):
        editing.validate(agent, [create("first"), edit])
    assert sorted(os.listdir(files.folder)) == ["binary.md", "fixed.md", "limited.md", "notes", "out"]


def test_edits_are_all_or_nothing_and_must_change_something(agent, files):
    start = apply(agent, create("a")).commit
    with pytest.raises(Invalid, match="no memory file"):
        apply(agent, create("b"), FileEdit("delete", "a"), FileEdit("delete", "a"))
    with pytest.raises(Invalid, match="change nothing"):
        apply(agent, FileEdit("str_replace", "a", "Text", "Text"))
    (files.folder / ".git/refs/heads/main.lock").touch()  # so git fails, once the files have been written
    with pytest.raises(Unavailable, match="fast-import failed"):
        apply(agent, create("b"), FileEdit("delete", "a"))
    assert (repository.commit_pending(agent.home), VisibleFiles(agent).paths) == (start, ["a.md"])
    os.utime(files.folder / ".git/refs/heads/main.lock", (0, 0))
    assert apply(agent, create("b"), FileEdit("rename", "a", new_path="A")).paths == ["A.md", "a.md", "b.md"]


def test_a_crash_half_way_is_rolled_back(agent, files):
    start = apply(agent, create("a")).commit
    script = """import os, eunoe
from eunoe.files import editing, repository
repository._commit = lambda *_: os._exit(9)
editing.apply(eunoe.open(), [editing.FileEdit("rename", "a", new_path="b")], "Why")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert VisibleFiles(agent).paths == ["b.md"]
    assert (repository.commit_pending(agent.home), VisibleFiles(agent).paths) == (start, ["a.md"])


def test_writers_at_once_lose_nothing(agent, files):
    def add(n):
        with open_workspace(origin="agent") as own, repository.lock(own.home):
            apply(own, FileEdit("insert", "a", f"Line {n}"))

    apply(agent, create("a"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    assert (files["a.md"].count(b"Line"), files.git("rev-list", "--count", "HEAD")) == (4, "6")


def test_the_budget_holds_here_and_in_other_projects(agent, files):
    apply(agent, create("system/a", "x" * 2000))
    with pytest.raises(Invalid, match=r"here, and the budget is 5,000\. Cut \d"):
        apply(agent, create("projects/shop/system/b", "x" * 3000))
    files.write({"projects/other/system/c.md": "x" * 2900, "big.md": "x" * 500})
    with pytest.raises(Invalid, match="in other"):
        apply(agent, FileEdit("rename", "big", new_path="system/big"))
    files.write({"system/mine.md": "x" * 9000})
    apply(agent, FileEdit("str_replace", "system/mine", "x" * 8000, "x" * 9000))
    apply(agent, create("agents/assistant/system/a", "x" * 20_000), agent="assistant", budget=40_000)
    with pytest.raises(Invalid, match="in every project"):
        apply(agent, create("system/d"), agent="assistant", budget=40_000)


def test_a_persons_bytes_are_kept_and_their_edit_is_their_own_commit(agent, files):
    raw = "\ufeff---\r\n# mine\r\nowner:  ada\r\ndescription: Old\r\n---\r\nOne  \nTwo\r\n".encode()
    files.write({"a.md": raw, ".a.md.swp": b"\0", "a.md~": "x"})
    apply(agent, FileEdit("str_replace", "a", "2", "Two"), FileEdit("update_description", "a", description="New one"))
    assert files["a.md"] == raw.replace(b"Two", b"2").replace(b"Old", b"New one")
    assert files.git("log", "-2", "--format=%an: %s") == "agent: Because\nuser: Edit a.md"
    assert files.git("ls-files") == "a.md"


def test_a_secret_reaches_no_agent_and_no_commit(eunoe, tools, agent, files):
    files.write({"system/a.md": note(f"One\nToken {TOKEN}\nTwo\n<private>my\ndiagnosis</private>\nThree")})
    edits = FileEdit("str_replace", "system/a", "2", "Two"), FileEdit("insert", "system/a", f"Also {TOKEN}x")
    done = editing.apply(agent, edits, f"With {TOKEN}")
    kept = note(f"One\nToken {TOKEN}\n2\n<private>my\ndiagnosis</private>\nThree\nAlso [REDACTED]")
    assert (files["system/a.md"].decode(), repository.commit_pending(agent.home)) == (kept, done.commit)
    seen = eunoe.hook("SessionStart") + tools("mem_file", command="view", path="system/a") + files.objects
    assert ("Token [REDACTED]" in seen, TOKEN in seen, "diagnosis" in seen) == (True, False, False)
    assert tools("mem_file", command="search", text="diagnosis") == "No memory file has that."
    for edit in FileEdit("delete", "system/a"), FileEdit("str_replace", "system/a", "Key", "Token"):
        with pytest.raises(Invalid, match="Only an editor"):
            apply(agent, edit)


def test_text_from_elsewhere_loses_nothing_that_only_the_disk_has(agent, files):
    def arrive(data):
        with repository.lock(agent.home):
            repository.commit_pending(agent.home)
            commit = repository.write_and_commit(
                agent.home, {"a.md": data}, [repository.NewCommit({"a.md": data}, "Take in", "sync")]
            )
        assert repository.commit_pending(agent.home) == commit

    files.write({"a.md": "<private>Mine</private>\r\nOne\r\n"})
    arrive(b"[REDACTED]\nTwo\n")
    kept = files["a.md"]
    assert kept == b"<private>Mine</private>\r\nTwo\r\n"
    arrive(None)
    [copy] = files.folder.glob("a.md*")
    assert (copy.suffix, copy.read_bytes(), "Mine" in files.objects) == (".orig", kept, False)


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_the_users_git_settings_do_not_interfere(agent, files, user_home, shop, monkeypatch):
    (user_home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[core]\nautocrlf = true\nthis does not parse[")
    monkeypatch.setenv("GIT_DIR", str(shop / ".git"))
    files.write({"a.md": "One\r\n", ".gitattributes": "* text", ".gitignore": "*.md"})
    apply(agent, create("b"))
    assert repository.run(agent.home, "show", "main:a.md") == "One\r\n"
    assert repository.run(agent.home, "log", "-1", "--format=%cn") == "Eunoe\n"
    assert not [path for path in (files.folder / ".git").rglob("*") if path.stat().st_mode & 0o077]


def test_a_repository_that_a_person_made_is_taken_up_but_not_mid_branch(agent, files):
    files.write({"a.md": "One"})
    files.git("init", "-q", "-b", "master")
    files.git("add", "a.md")
    files.git("commit", "-qm", "Mine")
    apply(agent, create("b"))
    assert [each.reason for each in git_log.entries(VisibleFiles(agent), 9)] == ["Because", "Mine"]
    files.git("switch", "-qc", "trial")
    with pytest.raises(Unavailable, match="git switch main"):
        apply(agent, create("c"))


def test_a_pinned_edit_is_announced_once_and_its_command_undoes_it(eunoe, tools, files):
    files.write({"projects/shop/system/a.md": note("- One")})
    reply = tools("mem_file", command="insert", path="projects/shop/system/a", text="- Two", reason="Asked")
    undo = reply.split("`")[1]
    payload = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "%s"}'
    shown = [undo in eunoe("hook", "claude-code", stdin=payload % prompt) for prompt in ("Go on", "And on")]
    assert shown == [True, False]
    tools("mem_file", command="insert", path="projects/shop/system/a", text="- Three", reason="Asked")
    eunoe(*undo.split()[1:])
    assert files["projects/shop/system/a.md"].decode() == note("- One\n- Three")
    assert "changed again since" in eunoe.refused(*undo.split()[1:])


def test_revert_restores_files_and_refuses_to_lose_later_work(agent, files):
    made = apply(agent, create("a"), create("b"))
    moved = apply(agent, FileEdit("rename", "a", new_path="c"), FileEdit("delete", "b"))
    assert [each.commit for each in git_log.entries(VisibleFiles(agent), 9, "c")] == [moved.commit, made.commit]
    assert editing.revert(agent, moved.commit).paths == ["a.md", "b.md", "c.md"]
    with pytest.raises(Invalid, match="nothing to revert"):
        editing.revert(agent, moved.commit)
    files.write({"a.md": note("Later")})
    with pytest.raises(Invalid, match="changed again"):
        editing.revert(agent, made.commit)
    files.write({"b.md": note("Text", "read_only: true")})
    with pytest.raises(Invalid, match="read-only"):
        editing.revert(agent, repository.commit_pending(agent.home))
