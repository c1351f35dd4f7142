"""`eunoe forget`, and deleting a session or a project: a preview, then exactly that."""

import json
import os
import subprocess
import sys

import db_damage
import pytest
from support import commit, make_repo

from eunoe.system import clock


def live(eunoe):
    return sorted(each["id"] for each in eunoe.json("recent", "--all-projects")["memories"])


def test_forget_removes_exactly_what_it_previewed(eunoe):
    first, edited, kept = (eunoe.save(f"Zanzibar {n}", "The gateways are slow.") for n in ("one", "two", "three"))
    other = eunoe.save("Zanzibar", "An island.")
    assert "preview" in eunoe.refused("forget", "zanzibar gateway", "--apply")
    assert eunoe.json("forget", "zanzibar gateway")["ids"] == [kept, edited, first]
    assert len(live(eunoe)) == 4
    later = eunoe.save("Zanzibar gateway", "Saved after the preview.")
    eunoe("edit", edited, "--content", "The gateway is fast now.")
    assert "preview" in eunoe.refused("forget", "zanzibar gateway", "--apply", "--hard")
    done = eunoe.json("forget", "zanzibar gateway", "--apply", "--keep", kept)
    assert (done["ids"], sorted(done["left"])) == ([first], [edited, later])
    assert live(eunoe) == [edited, kept, other, later]
    assert "preview" in eunoe.refused("forget", "zanzibar gateway", "--apply")


def test_forget_can_be_undone_with_the_command_that_it_names(eunoe):
    ids = [eunoe.save(f"Zanzibar {n}", "Text") for n in ("one", "two")]
    undo = eunoe("forget", "zanzibar", "--yes").split("`")[1]
    assert live(eunoe) == []
    eunoe(*undo.split()[1:])
    assert live(eunoe) == ids


def test_forget_takes_no_typo_no_small_word_and_no_other_project(eunoe, tmp_path):
    mine = eunoe.save("Zanzibar", "The first passage. " + "Filler words here. " * 300 + "A quokka.")
    theirs = eunoe.at(make_repo(tmp_path / "other")).save("Zanzibar", "A quokka.")
    assert eunoe.json("forget", "zanzibra", "--yes")["ids"] == []
    for query in ("the", "*", " "):
        assert "no word" in eunoe.refused("forget", query, "--yes")
    for stray in (["--dry-run"], ["--limit", 1]):
        assert "No such option" in eunoe.refused("forget", "zanzibar", "--yes", *stray)
    assert eunoe.json("forget", "first quokka")["ids"] == [mine]
    assert eunoe.json("forget", "quokka", "--all-projects", "--yes")["ids"] == [theirs, mine]


def test_hard_forget_finds_deleted_memories_and_old_versions(eunoe):
    ids = [eunoe.save(f"Plan {n}", f"The Zanzibar deal, part {n}.") for n in range(3)]
    eunoe("delete", ids[0])
    eunoe("edit", ids[1], "--content", "Nothing to see.")
    eunoe("backup")
    assert "3 memories (1 already deleted)" in eunoe("forget", "zanzibar", "--hard")
    eunoe("forget", "zanzibar", "--hard", "--apply")
    assert eunoe.files_holding("zanzibar") == []


@pytest.mark.parametrize("hard", [[], ["--hard"]])
def test_forgetting_hundreds_leaves_the_index_right(eunoe, hard):
    rows = [
        {"title": f"{word} {n}", "content": f"{word}x{n} is common."}
        for n in range(120)
        for word in ("Zanzibar", "Quokka")
    ]
    eunoe.load(*rows)
    eunoe("backup")
    assert len(eunoe.json("forget", "zanzibar", "--yes", *hard)["ids"]) == 120
    assert (eunoe.found("zanzibar"), len(eunoe.found("common", "--limit", 100))) == ([], 100)
    assert bool(eunoe.files_holding("anzibar")) != bool(hard)
    eunoe("delete", eunoe.save("Wombat", "Text"), "--hard", "--yes")
    assert (eunoe.files_holding("ombat"), eunoe.json("doctor")["healthy"]) == ([], True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pty")
@pytest.mark.parametrize(("reply", "left"), [(b"y\n", [2]), (b"\n", [1, 2])])
def test_on_a_terminal_the_preview_ends_in_a_question(eunoe, reply, left):
    eunoe.save("Zanzibar", "Text")
    keyboard, terminal = os.openpty()
    with subprocess.Popen(["eunoe", "forget", "zanzibar"], stdin=terminal, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"#1 Zanzibar")
        eunoe.save("Zanzibar", "Saved while the question is open.")
        os.write(keyboard, reply)
        process.communicate()
    os.close(keyboard)
    os.close(terminal)
    assert live(eunoe) == left


def a_session(eunoe, id, word):
    """With a prompt, an answer, a memory and a turn of history."""
    eunoe.hook("UserPromptSubmit", id, prompt=f"Tell me of {word}said, please")
    eunoe.hook("UserPromptSubmit", id, prompt=f"remember this: {word}saved matters")
    eunoe.hook("Stop", id, last_assistant_message=f"{word}answered")
    turn = {"id": word, "session": id, "speaker": "Ada", "text": f"{word}turn", "created_at": clock.now() - 60}
    (path := eunoe.folder.parent / f"{id}.jsonl").write_text(json.dumps(turn))
    eunoe("history", "import", path)


def test_a_deleted_session_is_in_no_file_and_no_old_copy_brings_it_back(eunoe, tmp_path):
    a_session(eunoe, "s1", "zanzibar")
    a_session(eunoe, "s10", "quokka")
    (old := tmp_path / "old.db").write_bytes((eunoe.home / "backups" / eunoe.json("backup")["name"]).read_bytes())
    with eunoe.locked():
        eunoe.hook("UserPromptSubmit", "s1", prompt="zanzibar was spooled")
    assert "no session" in eunoe.refused("session", "delete", "s2")
    assert "1 memory, 1 session, 3 prompts, 1 history turn" in eunoe("session", "delete", "s1")
    eunoe("session", "delete", "s1", "--apply")
    assert eunoe.files_holding("zanzibar") == []
    eunoe("backup", "restore", old)
    assert eunoe.files_holding("zanzibar") == []
    eunoe("session", "delete", "s10", "--keep-memories", "--yes")
    assert eunoe.files_holding("quokkasaid") == eunoe.files_holding("quokkaturn") == []
    assert eunoe.found("quokkasaved")


def test_a_deleted_project_takes_all_that_is_its_own_and_nothing_else(eunoe, tmp_path):
    other = eunoe.at(make_repo(tmp_path / "other"))
    a_session(eunoe, "s1", "zanzibar")
    a_session(other, "s2", "quokka")
    eunoe("delete", eunoe.save("Zanzibar", "Deleted."))
    everywhere = eunoe.save("Wombat", "True everywhere.", "--scope", "global")
    eunoe("backup")
    for each in (eunoe, other):
        commit(each.folder, {"a.py": "def f():\n    pass\n"})
        each("code", "index")
    preview = other("projects", "delete", "shop")
    assert "2 memories (1 already deleted), 1 session, 2 prompts, 1 history turn" in preview
    other("projects", "delete", "shop", "--apply")
    assert eunoe.files_holding("zanzibar") == []
    assert [db_damage.sql(path, "SELECT repository FROM meta") for path in eunoe.home.glob("code/*.db")] == [
        [(str(other.folder.resolve()),)]
    ]
    assert [each["name"] for each in other.json("projects", "list")["projects"]] == ["other"]
    assert live(other) == [*other.found("quokkasaved"), everywhere]
    assert other.json("history", "search", "quokkaturn")["results"]
    assert eunoe.found("anew") == [] and eunoe.save("Anew", "Text") and eunoe.json("doctor")["healthy"]


def test_a_project_that_was_used_since_the_preview_stays(eunoe):
    eunoe.save("Old", "Text")
    eunoe("projects", "delete", "shop")
    new = eunoe.save("New", "Text")
    assert "still there" in eunoe("projects", "delete", "shop", "--apply")
    assert eunoe.found("text") == [new]


def test_erasing_a_memory_removes_the_turns_that_quote_it(eunoe, tmp_path):
    line = "The Zanzibar acquisition closes quietly in March"
    turns = [
        {"id": n, "session": "s", "speaker": "Ada", "text": text} for n, text in enumerate([f"So: {line}!", "Hello"])
    ]
    (path := tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
    eunoe("history", "import", path)
    eunoe("delete", eunoe.save("Plan", line), "--hard", "--yes")
    assert eunoe.files_holding("zanzibar") == []
    assert eunoe.json("history", "search", "hello")["results"]


def said(eunoe, *turns):
    (path := eunoe.folder.parent / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
    return eunoe.json("history", "import", path)


@pytest.mark.parametrize("line", ["The Zanzibar acquisition closes quietly in March", "Zanzibar acquisition"])
def test_no_later_import_brings_in_what_was_said_of_an_erased_memory(eunoe, tmp_path, line):
    quote, day = f"As I said:\n**{line.upper()}**!", "2026-03-02"
    eunoe("delete", eunoe.save("Plan", f"## Goal\n{line}"), "--hard", "--yes")
    done = said(eunoe, {"text": quote, "created_at": day}, {"text": quote}, {"text": "The goal", "created_at": day})
    assert (done["added"], done["forgotten"]) == (1, 2)
    export = {
        "sessions": [{"id": "a", "started_at": day, "summary": quote}, {"id": "b", "started_at": day}],
        "prompts": [{"session_id": "b", "content": quote, "created_at": day}],
        "observations": [{"sync_id": id, "title": id} for id in "xy"],
        "relations": [{"source_id": "x", "target_id": "y", "relation": "related", "reason": quote, "created_at": day}],
    }
    (path := tmp_path / "engram.json").write_text(json.dumps(export))
    assert eunoe.json("import", path)["relations"] == 1
    assert eunoe.files_holding("zanzibar") == []
    assert said(eunoe, {"text": f"Once more: {line}", "created_at": clock.now()})["added"] == 1


def test_a_memory_of_a_word_or_two_is_erased_from_the_history_of_its_own_session(eunoe):
    eunoe.hook("UserPromptSubmit", "s1", prompt="remember this: pin is zanzibar")
    said(eunoe, *({"session": id, "text": f"{id}: pin is zanzibar"} for id in ("s1", "s2")))
    eunoe("delete", 1, "--hard", "--yes")
    assert [each["session"] for each in eunoe.json("history", "search", "zanzibar")["results"]] == ["s2"]


@pytest.mark.parametrize(
    "command",
    [("history", "forget", "t1", "--apply"), ("delete", 1, "--hard", "--yes"), ("session", "delete", "s", "-y")],
)
def test_erasing_reaches_history_that_was_set_aside_before_the_memory_was_saved(eunoe, command):
    line = "The Zanzibar acquisition closes quietly in March"
    said(eunoe, {"session": "s", "text": line, "created_at": "2026-03-02"})
    db_damage.corrupt_root(eunoe.home / "history.db", "passage_terms_data")
    eunoe("doctor", "--repair")
    (aside,) = eunoe.home.glob("damaged/*.db")
    aside = aside.rename(aside.with_name("history-20260303T000000Z-damaged.db"))
    eunoe("session", "start", "s")
    eunoe.save("Plan", line)
    assert aside.name in eunoe(*command)
    assert not aside.exists()


def test_pruning_spares_a_project_that_has_history(eunoe):
    a_session(eunoe, "s1", "zanzibar")
    eunoe("delete", 1, "--hard", "--yes")
    assert eunoe.json("projects", "prune", "--apply")["projects"] == []
