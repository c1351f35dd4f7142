"""Deleting files, and what an erasure says of them."""

import pytest
from support import git

from eunoe.api.erasure import file_history
from eunoe.errors import Invalid
from eunoe.files import front_matter

LINE = "The vault of Zanzibar opens at noon on Fridays."


def test_an_erasure_names_the_files_with_its_text_and_purging_takes_it_out(eunoe, files, tools):
    for path, text in {"old": f"- Keep this.\n- {LINE}", "my notes": LINE.upper(), "other": "Unrelated."}.items():
        tools("mem_file", command="create", path=path, description="A note", text=text, reason=f"Note {text[-30:]}")
    tools("mem_file", command="rename", path="old", new_path="system/new", reason="Pin")
    tools("mem_file", command="str_replace", path="system/new", old=f"- {LINE}", text="", reason="No Zanzibar")
    tools("mem_file", command="insert", path="other", text="And more.", reason="Add more")
    assert "my notes.md" in eunoe("forget", "zanzibar", "--hard")
    told = eunoe.json("delete", eunoe.save("Vault", LINE), "--hard", "--yes")
    assert (told["in_files"], told["in_file_history"]) == (["my notes.md"], ["old.md", "system/new.md"])

    assert "eunoe files purge 'my notes'" in eunoe("files", "rm", "my notes")
    assert "1 earlier version of old.md, system/new.md" in eunoe.refused("files", "purge", "system/new")
    assert "ZANZIBAR" in files.objects
    for path in ("system/new", "my notes"):
        eunoe("files", "purge", path, "--yes")
    assert "zanzibar" not in files.objects.lower()
    assert (b"Keep this" in files["system/new.md"], files.git("status", "--porcelain")) == (True, "")
    eunoe("files", "revert", eunoe.json("files", "log", "other")["commits"][0]["commit"])
    assert b"And more" not in files["other.md"], "the history of other files stays"
    assert "No file in the history" in eunoe.refused("files", "purge", "my notes", "--yes")


def test_a_deleted_project_leaves_no_files_to_the_next_of_its_name(eunoe, files):
    eunoe.save("Vault", LINE)
    files.write({"projects/shop/system/a.md": LINE, "projects/shopping/a.md": "Stays.", "projects/shop.md": "Too."})
    assert "memory files in projects/shop/" in eunoe("projects", "delete", "shop")
    assert "with their history" in eunoe("projects", "delete", "shop", "--apply")
    assert "Zanzibar" not in eunoe.hook("SessionStart")
    assert "Zanzibar" not in files.objects
    assert (files["projects/shopping/a.md"], files["projects/shop.md"]) == (b"Stays.", b"Too.")


def test_an_agent_neither_purges_nor_removes_what_is_read_only(eunoe, files, agent):
    files.write({"a/b.md": "---\nread_only: true\n---\nMine.", "a/c.md": "Free."})
    assert "read-only" in eunoe.at(CLAUDECODE="1").refused("files", "rm", "a")
    with pytest.raises(Invalid, match="Only the user"):
        file_history.purge(agent, "a")
    assert eunoe.json("files", "rm", "a")["paths"] == ["a/b.md", "a/c.md"]


def test_a_pattern_finds_files_but_not_their_secrets(eunoe, files):
    files.write({"a.md": f"{LINE} ghp_{'k3J9' * 9}", "projects/bank/a.md": LINE})
    assert [each["path"] for each in eunoe.json("search", "--regex", r"zan\w+ opens")["files"]] == ["a.md"]
    assert "Nothing found" in eunoe("search", "--regex", "ghp_k")


def test_a_row_of_hashes_in_front_matter_does_not_hang_a_hook():
    assert front_matter.parse(f"---\ndescription: 'a' {'#' * 60}\n  b\n---\n").description.startswith("'a'")


def test_sync_does_not_bring_a_purged_file_back(eunoe, files, tmp_path):
    files.write({"a.md": LINE, "b.md": "Stays."})
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    eunoe("sync", "init", tmp_path / "remote.git", "--manual", "--yes")
    eunoe("files", "rm", "a")
    assert "until they sync" in eunoe("files", "purge", "a", "--yes")
    eunoe("sync")
    assert [path.name for path in files.folder.glob("*.md")] == ["b.md"]
