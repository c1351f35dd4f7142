"""`eunoe files`, the import from Letta, and the doctor's check."""

import shutil
import sys

import pytest
from support import commit, git, make_repo

from eunoe.errors import Invalid
from eunoe.files import git_log, letta_import
from eunoe.files.visibility import VisibleFiles

TOKEN = "ghp_" + "k3J9" * 9


def note(body, *keys):
    return "\n".join(["---", "description: A note", *keys, "---", body, ""])


def test_a_person_edits_lists_and_looks_back(eunoe, files, tmp_path):
    assert "No files here yet" in eunoe("files", "list")
    assert eunoe.at(EDITOR="true").json("files", "edit", "system/me")["commit"] is None
    (tmp_path / "editor.py").write_text("import sys; open(sys.argv[1], 'a').write('I am Ada.\\n')")
    editing = eunoe.at(EDITOR=f"{sys.executable} {tmp_path / 'editor.py'}")
    assert "it has no description" in editing("files", "edit", "system/me", "-m", "Say who I am")
    assert "mem_file" in editing.at(CLAUDECODE="1").refused("files", "edit", "system/me")
    files.write({"system/me.md": note("I am Grace.\x1b[2J")})
    assert eunoe("files", "show", "system/me") == note("I am Grace.[2J")
    assert eunoe.json("files", "list")["files"][0]["pinned"]
    assert "-I am Ada.\n+I am Grace." in eunoe("files", "diff")
    assert [each["reason"] for each in eunoe.json("files", "log")["commits"]] == ["Edit system/me.md", "Say who I am"]
    assert "is not a commit" in eunoe.refused("files", "revert", "HEAD~1")


@pytest.fixture
def source(tmp_path):
    folder = make_repo(tmp_path / "agent/memory")
    commit(folder, {"system/persona.md": note(f"Token {TOKEN}"), "old.md": note("Old")}, at="2026-01-02T03:04:05Z")
    git(folder, "commit", "-q", "--amend", "-m", f"Learn {TOKEN}\n\n: a body")
    git(folder, "switch", "-qc", "reflection")
    commit(folder, {"projects/plan é.md": note("Plan"), "skills/a/run.sh": "true", "huge.md": "x" * 200_001})
    git(folder, "switch", "-q", "main")
    commit(folder, {"system/persona.md": note("Calm", "read_only: true", "mood: ok"), "old.md": None})
    git(folder, "merge", "-q", "--no-edit", "reflection")
    return folder


def test_a_letta_repository_comes_with_its_history_and_without_its_secrets(eunoe, here, files, source):
    def snapshot():
        return {path: path.read_bytes() for path in source.rglob("*") if path.is_file()}

    before, done = snapshot(), eunoe.json("files", "import", source.parent)
    assert (done["commits"], done["paths"]) == (3, ["letta/projects/plan é.md", "system/persona.md"])
    assert (done["redacted"], sorted(done["skipped"])) == (["system/persona.md"], ["huge.md", "skills/a/run.sh"])
    assert files["system/persona.md"] == (source / "system/persona.md").read_bytes()
    first = git_log.entries(VisibleFiles(here), 9)[-1]
    assert first[1:] == (1767323045, "Ada", "Learn [REDACTED]", ["old.md", "system/persona.md"])
    assert (TOKEN in files.objects, snapshot(), files.git("status", "--short")) == (False, before, "")


def test_importing_again_brings_only_what_is_new_and_replaces_nothing(here, files, source):
    files.write({"system/persona.md": "Mine"})
    with pytest.raises(Invalid, match="--into"):
        letta_import.import_repository(here, source)
    assert [letta_import.import_repository(here, source, "agents/letta").commits for _ in range(2)] == [3, 0]
    commit(source, {"projects/plan é.md": note("Newer")})
    assert letta_import.import_repository(here, source, "agents/letta/").paths == ["agents/letta/projects/plan é.md"]
    files.write({"agents/letta/projects/plan é.md": "Edited here"})
    commit(source, {"projects/plan é.md": None})
    with pytest.raises(Invalid, match="would replace it"):
        letta_import.import_repository(here, source, "agents/letta")
    with pytest.raises(Invalid, match="not a git repository"):
        letta_import.import_repository(here, source / "system")


def test_doctor_names_what_is_wrong_with_files(eunoe, here, tools, files):
    assert "files: ok" in tools("mem_doctor", check="files")
    wrong = {
        "a.md": ("Text", "no description"),
        "b.md": (note("Too long", "limit: 3"), "its limit is 3"),
        "c.md": (note("x", "limit: lots"), "whole number"),
        "d.md": (note(TOKEN), "looks like a secret"),
        "e.md": ("café".encode("cp1252"), "UTF-8"),
        "notes/a.md": (note("x"), "letter case"),
        "projects/f.md": (note("x"), "nobody sees it"),
        "projects/other/system/g.md": (note("x" * 5000), "left out of briefings"),
    }
    files.write({path: text for path, (text, _) in wrong.items()} | {"Notes/b.md": note("x")})
    found = dict(each["detail"].split(": ", 1) for each in eunoe.json("doctor", "files")["checks"])
    assert {path: wrong[path][1] in detail for path, detail in found.items()} == dict.fromkeys(wrong, True)
    git_log.entries(VisibleFiles(here), 1)
    shutil.rmtree(files.folder / ".git/objects" / files.git("rev-parse", "HEAD")[:2])
    assert "files: error. The history of the files cannot be read" in tools("mem_doctor", check="files")
