"""Erasing and purging reach the remote, every machine, and one that joins later."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from fake_remotes import git_bytes, in_home
from support import eventually, write
from test_sync_files import files, folder

import eunoe as api
from eunoe.api import save
from eunoe.api.backup import create
from eunoe.api.erasure import conversations, erase, forget
from eunoe.files import repository
from eunoe.history import recording
from eunoe.hosts.said import Said
from eunoe.memories import sessions
from eunoe.sync.engine import file_purge
from eunoe.sync.engine.channel import Own
from eunoe.system import clock
from eunoe.system.progress import no_progress

SECRET = "The wombat vault opens with k7Qx92mWp4."
ABOUT = "---\ndescription: me\n---\n"


def holders(word, hub, *devices):
    """Those with the word in a file, in git's copy of the remote or in the history of the memory files."""

    def everything(here):
        repository = folder(here) / ".git"
        objects = git_bytes(repository, "cat-file", "--batch-all-objects", "--batch") if repository.exists() else b""
        return in_home(Path(here.home)) + objects

    found = [Path(here.home).name for here in devices if word.encode() in everything(here)]
    return [*found, "remote"] if word.encode() in hub.everything() else found


@pytest.mark.slow
@pytest.mark.parametrize("now", [f"{ABOUT}I like tea.\n", None])
def test_a_purge_reaches_the_store_its_backups_the_remote_and_every_machine(device, bare, sync, now):
    a, b = device("a"), device("b")
    write(folder(a), {"system/me.md": f"{ABOUT}{SECRET}\n", "other.md": "Old.\n"})
    sync(bare, a, b)
    for here in (a, b):
        create.back_up(here)
    write(folder(a), {"system/me.md": now, "other.md": "New.\n"})
    file_purge.purge(a, "system/me")
    assert holders("wombat", bare, a) == ["remote"]
    assert sync(bare, a, b, late := device("late")).set_aside == 0
    assert holders("wombat", bare, a, b, late) == []
    assert files(a) == files(b) == files(late) == {"other.md": "New.\n"} | ({"system/me.md": now} if now else {})
    assert holders("Old.", bare, a, b) == ["a", "b", "remote"]


def test_a_purge_lists_the_history_once_to_check_and_once_to_erase(device, relay, sync, monkeypatch):
    write(folder(a := device("a")), {"me.md": f"{SECRET}\n"})
    sync(relay, a)
    write(folder(a), {"me.md": "Tea.\n"})
    commands, run = [], repository.run
    monkeypatch.setattr(repository, "run", lambda *given, **more: commands.append(given[1]) or run(*given, **more))
    assert file_purge.purge(a, "me").versions == 1
    assert commands.count("log") == 2


@pytest.mark.slow
@pytest.mark.parametrize("sent_first", [True, False])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_an_edit_made_before_hearing_of_a_purge_keeps_its_own_lines_only(device, bare, sync, sent_first, is_deleted):
    a, b = device("a"), device("b")
    write(folder(a), {"me.md": f"Tea.\n{SECRET}\n"})
    sync(bare, a, b)
    write(folder(b), {"me.md": f"Tea.\n{SECRET}\nCake.\n"})
    if sent_first:
        sync(bare, b)
    write(folder(a), {"me.md": None if is_deleted else "Tea.\n"})
    file_purge.purge(a, "me")
    sync(bare, a, b, a, late := device("late"))
    assert holders("wombat", bare, a, b, late) == []
    assert files(a) == files(b) == files(late) == {"me.md": "Cake.\n" if is_deleted else "Tea.\nCake.\n"}
    write(folder(b), {"me.md": f"Cake.\n{SECRET}\n"})
    sync(bare, b, a)
    assert SECRET in files(a)["me.md"], "a line that is typed again after the purge stays"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("ERASURE_SEEDS", 4))))
def test_whatever_the_order_a_purged_line_ends_nowhere_and_no_other_is_lost(device, relay, sync, seed):
    choose, devices, lines = random.Random(seed), [device(name) for name in "abc"], {"First."}
    write(folder(devices[0]), {"me.md": f"First.\n{SECRET}\n"})
    sync(relay, *devices)
    for n, step in enumerate(choose.sample(["purge", *["add", "sync", "sync"] * 4], 13)):
        text = files(here := choose.choice(devices))["me.md"]
        if step == "sync":
            sync(relay, here)
        elif step == "add":
            lines.add(f"Line {n}.")
            write(folder(here), {"me.md": f"{text}Line {n}.\n"})
        else:
            write(folder(here), {"me.md": text.replace(f"{SECRET}\n", "")})
            file_purge.purge(here, "me")
    sync(relay, *devices * 3)
    assert holders("wombat", relay, *devices) == []
    assert [set(files(each)["me.md"].split("\n")) - {""} for each in devices] == [lines] * 3


def test_a_deleted_projects_files_are_erased_everywhere(machine, bare):
    a, b = machine("a"), machine("b")
    a.save("Tea", "Green.")
    write(a.home / "files", {"projects/shop/notes.md": f"{SECRET}\n"})
    for each in (a, b):
        each("sync", "init", bare, "--manual")
    a("projects", "delete", "shop", "--yes")
    for each in (a, b):
        each("sync")
    assert holders("wombat", bare, a, b) == []


def test_the_command_purges_the_copy_of_the_remote_without_waiting_for_a_sync(machine, bare):
    a = machine("a")
    a.save("Tea", "Green.")
    write(a.home / "files", {"me.md": f"{SECRET}\n"})
    a("sync", "init", bare, "--manual")
    write(a.home / "files", {"me.md": "Tea.\n"})
    a("files", "purge", "me", "--yes")
    assert holders("wombat", bare, a) == ["remote"]


def test_a_purged_line_does_not_come_back_through_a_merge(device, relay, sync):
    a, b = device("a"), device("b")
    write(folder(a), {"me.md": "Tea.\n"})
    sync(relay, a, b)
    write(folder(a), {"me.md": f"Tea.\n{SECRET}\n"})
    write(folder(b), {"me.md": "Cake.\nTea.\n"})
    sync(relay, a, b)
    write(folder(b), {"me.md": f"Jam.\n{files(b)['me.md']}"})
    sync(relay, b)
    write(folder(a), {"me.md": "Tea.\n"})
    file_purge.purge(a, "me")
    sync(relay, a, b, a)
    assert (holders("wombat", relay, a, b), files(a)) == ([], {"me.md": "Jam.\nCake.\nTea.\n"})


def test_two_machines_can_purge_one_file_at_once(device, bare, sync):
    a, b = device("a"), device("b")
    write(folder(a), {"me.md": "Tea.\nThe wombat.\nThe numbat.\n"})
    sync(bare, a, b)
    for here, kept in ((a, "The numbat."), (b, "The wombat.")):
        write(folder(here), {"me.md": f"Tea.\n{kept}\n"})
        file_purge.purge(here, "me")
    sync(bare, a, b, a, b, late := device("late"))
    assert holders("mbat", bare, a, b, late) == []
    assert files(a) == files(b) == files(late) == {"me.md": "Tea.\n"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ERASURE_SEEDS", 15))))
def test_erasing_what_was_edited_out_never_changes_the_present_text_anywhere(device, relay, sync, seed):
    a, b, choose = device("a"), device("b"), random.Random(seed)
    words = choose.choices(
        vocabulary := ["the", "The", "key", "is", "15", "30", "in", "a", "vault", "vault.", "\n"], k=25
    )
    api.save(a, "Notes", f"Start {' '.join(words)} {SECRET}")
    for _ in range(3):
        sync(relay, a, b)
        start = choose.randrange(len(words))
        words[start : start + choose.randint(0, 5)] = choose.choices(vocabulary, k=choose.randint(1, 4))
        present = api.edit(a, 1, content=f"Start {' '.join(words)} end").memory.content
    sync(relay, a, b)
    erase.erase_occurrences(a, erase.find_occurrences(a, 1, only_edited_out=True), no_progress)
    sync(relay, a, b, a)
    assert (api.get(a, 1).content, api.get(b, 1).content, holders("wombat", relay, a, b)) == (present, present, [])


def test_what_was_edited_out_goes_from_a_change_made_on_another_machine_meanwhile(device, bare, sync):
    a, b = device("a"), device("b")
    api.save(a, "Notes", f"Tea is at five. {SECRET}")
    sync(bare, a, b)
    api.edit(b, 1, type="policy")
    api.edit(a, 1, content="Tea is at five.")
    erase.erase_occurrences(a, erase.find_occurrences(a, 1, only_edited_out=True), no_progress)
    sync(bare, a, b, a)
    assert holders("wombat", bare, a, b) == []
    assert [(each.content, each.type) for each in api.recent(a).memories] == [("Tea is at five.", "policy")]


def test_what_is_cut_from_other_memories_is_cut_everywhere(device, bare, sync):
    a, b = device("a"), device("b")
    erased = api.save(a, "Vault", SECRET).memory.id
    edited = api.save(a, "Notes", f"Tea. {SECRET}").memory.id
    sessions.start(a, "s1")
    save.save_summary(a, f"We spoke of tea. {SECRET}")
    sync(bare, a, b)
    create.back_up(b)
    api.edit(a, edited, content="Tea.")
    api.erase(a, erased)
    sync(bare, a, late := device("late"))
    assert holders("wombat", bare, a, late) == []
    assert sync(bare, b).conflicts == []
    assert holders("wombat", bare, b) == []
    for here in (a, b, late):
        assert sorted(each.content for each in api.recent(here).memories) == ["Tea.", "We spoke of tea. [erased]"]


@pytest.mark.parametrize("command", ["forget", "history forget"])
def test_messages_that_are_erased_by_word_or_by_number_go_from_every_machine(device, relay, sync, command):
    a, b, talk = device("a"), device("b"), Own(prompts=True, history=True)
    sessions.start(a, "s1")
    for text in ("ask the wombat", "ask the quokka"):
        with a.db.write():
            sessions.add_prompt(a.db, "s1", text, clock.now(), is_request=True)
        recording.add(a, [Said("s1", "user", text, clock.now())])
    sync(relay, a, b, audience=talk)
    if command == "forget":
        plan = forget.plan_query(a, "wombat", hard=True)
        forget.erase_plan(a, plan, forget.find_occurrences(a, plan, no_progress, "wombat"), no_progress)
    else:
        conversations.erase_turns(a, [1], no_progress, apply=True)
    sync(relay, a, b, audience=talk)
    assert (holders("wombat", relay, a, b), holders("quokka", relay, a, b)) == ([], ["a", "b", "remote"])


def test_text_that_was_edited_out_or_deleted_before_it_left_never_leaves(device, bare, sync):
    a, b = device("a"), device("b")
    known = api.save(a, "Known", "As it was.").memory.id
    sync(bare, a, b)
    edited, deleted, grown = (api.save(a, title, SECRET).memory.id for title in ("Edited", "Deleted", "Grown"))
    api.edit(a, edited, content="Clean.")
    api.edit(a, grown, content="One.")
    api.edit(a, grown, content="One. Two.")
    api.edit(a, known, content=SECRET)
    for id in (deleted, known):
        api.delete(a, id)
    assert sync(bare, a, b).conflicts == []
    assert holders("wombat", bare, b) == []
    assert b.db.column("SELECT content FROM versions") == ["As it was.", "Clean.", "One.", "One. Two."]
    assert sorted(each.content for each in api.recent(b).memories) == ["Clean.", "One. Two."]


def test_a_private_memory_stays_private_on_the_users_other_machines(device, relay, sync):
    with api.open(home=(a := device("a")).home, project="shop", origin="reflection") as reflection:
        api.save(reflection, "Staff", "Bob leaves in March.")
    api.edit(a, 1, content="Bob leaves in May.")
    sync(relay, a, b := device("b"))
    assert b.db.run("SELECT content, private FROM versions") == [("Bob leaves in May.", 1)]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows does not remove a folder that a process is in")
def test_a_background_sync_applies_an_erasure_though_its_folder_is_gone_and_an_agent_started_it(
    machine, bare, tmp_path
):
    a, b = machine("a"), machine("b")
    id = a.save("Vault", SECRET)
    for each in (a, b):
        each("sync", "init", bare, "--manual")
    b("backup")
    a("delete", id, "--hard", "--yes")
    a("sync")
    b("sync", "config", "--background")
    (scratch := tmp_path / "worktree").mkdir()
    command, env = ["eunoe", "save", "Tea", "Green.", "--scope", "global"], os.environ | b.env | {"CLAUDECODE": "1"}
    subprocess.run(command, cwd=scratch, env=env, check=True, capture_output=True)
    shutil.rmtree(scratch)
    eventually(lambda: b"Green" in bare.everything())
    b("sync", "off")
    assert b.files_holding("wombat") == []
