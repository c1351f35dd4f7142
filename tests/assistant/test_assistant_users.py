"""Each Telegram user has a home of their own, and who the owner is does not depend on the order of a list."""

import json
import re
import shutil

import pytest
import released
from fake_services import OWNER, PARTNER, Call
from support import Eunoe, eventually, write

from eunoe.api.erasure import removal
from eunoe.assistant import config, guest_migration, users
from eunoe.assistant.tools import sandbox
from eunoe.errors import Invalid
from eunoe.system import jobs

LOOKING = [
    Call("mem_search", query="note of a user"),
    Call("mem_history", query="note of a user"),
    Call("mem_history", turn="t1"),
    *(Call("mem_get_observation", id=id) for id in (1, 2, 3)),
    Call("agenda_list"),
    Call("ping_actor"),
    Call("grep", pattern="note"),
    Call("read_file", path="../../../../workspace/note"),
]


def leave_traces(rig, word, user):
    """Has the assistant put a word everywhere that it can."""
    note = f"A note of a user: {word}"
    rig.model.will(note, actor="subagent")
    calls = [
        Call("mem_save", title=note, content=note),
        Call("edit_block", block="human", text=note, reason="Told so"),
        Call("agenda_add", text=note, kind="goal"),
        Call("write_file", path="note", content=note),
        Call("spawn_actor", task=note),
        Call("wait_actor", name="1"),
    ]
    rig.exchange(note, calls, "Kept.", user=user)
    rig.model.will("[]", actor="amygdala")
    rig.model.will(Call("save_reflection", title=f"Insight. {note}", content=note), "ok", actor="dmn")
    rig.exchange("/heartbeat", user=user)


def seen_by(rig, user):
    """Returns all that the models and the user are shown when that user has the assistant look everywhere."""
    asked = len(rig.model.requests)
    rig.model.will(LOOKING[:2], "ok", actor="dmn")
    rig.model.will("[]", actor="amygdala")
    told = rig.exchange("What note of a user do you have?", LOOKING, "Looked.", user=user)
    told += rig.exchange("/status", user=user) + rig.exchange("/heartbeat", user=user)
    assert rig.bot.sent()[-1]["chat_id"] == str(user)
    return json.dumps([told, [each.body for each in rig.model.requests[asked:]]])


def guest(eunoe):
    home = eunoe.home / "assistant/users" / str(PARTNER)
    return Eunoe(eunoe.folder, home, EUNOE_HOME=str(home))


@pytest.mark.parametrize("later", [f"{OWNER},{PARTNER}", f"{PARTNER},{OWNER}"])
def test_nothing_passes_between_users_however_the_list_is_ordered(rig, monkeypatch, later):
    rig.eunoe.save("A note of a user", "The coding memory says kumquat.")
    write(rig.eunoe.home, {"files/system/me.md": "---\ndescription: Me\n---\nThe pinned file says persimmon.\n"})
    rig.start()
    leave_traces(rig, "quince", OWNER)
    leave_traces(rig, "rhubarb", PARTNER)
    monkeypatch.setenv(config.ALLOWED, later)
    rig.restart()
    words = re.compile("kumquat|persimmon|quince|rhubarb")
    assert set(words.findall(seen_by(rig, PARTNER))) == {"rhubarb"}
    assert set(words.findall(seen_by(rig, OWNER))) == {"kumquat", "persimmon", "quince"}
    assert not any(map(guest(rig.eunoe).files_holding, ("kumquat", "persimmon", "quince")))
    assert "rhubarb" not in rig.eunoe("export", "-", "--all-projects")


def test_a_guests_file_goes_to_their_workspace_and_their_reminder_to_their_chat(rig, tmp_path):
    bot, _ = rig.start(workspace=tmp_path / "desk")
    bot.files["f"] = b"scan"
    call = Call("agenda_add", text="Water the ferns", in_minutes=60)
    rig.exchange("", call, "Set.", user=PARTNER, document={"file_id": "f", "file_name": "scan.txt"})
    assert not list((tmp_path / "desk").iterdir())
    assert len(list(guest(rig.eunoe).home.glob("assistant/workspace/*scan.txt"))) == 1
    rig.restart(after=3700)
    reminders = eventually(lambda: [each for each in bot.sent() if each["text"].startswith("Reminder")])
    assert [each["chat_id"] for each in reminders] == [str(PARTNER)]


def test_a_guest_has_none_of_the_owners_powers(rig, monkeypatch):
    monkeypatch.setattr(sandbox, "wrapper", lambda *_, **__: [])
    rig.start()
    for command in ("/model openai:other", "/aux openai:other", "/share 1"):
        assert rig.exchange(command, user=PARTNER)[0].startswith("Only my owner")
    rule = Call("mem_save", title="Brief", content="Be brief.", type="preference", project="shop")
    told = rig.exchange("Run it", rule, Call("shell", command="echo ran"), "No.", user=PARTNER)
    assert told == ["I saved memory #1, Brief.", "No."]
    assert "only the owner can run commands" in rig.model.last.results[1]
    opened = config.Config(allowed_hosts=("nas.local",), shell_network=True, workspace="desk")
    assert config.for_guest(opened) == config.Config()


def test_a_guests_data_is_erased_through_their_home(rig):
    rig.start()
    rig.exchange("I keep bees", Call("mem_save", title="Bees", content="The user keeps bees."), "Oh.", user=PARTNER)
    theirs = guest(rig.eunoe)
    theirs("delete", 1, "--hard", "--yes")
    theirs("history", "forget", "--session", "assistant", "--all-projects", "--apply")
    assert not rig.eunoe.files_holding("bees")


def test_the_owner_stays_the_owner_when_left_off_the_list_until_the_setting_names_another(rig, monkeypatch):
    rig.start()
    rig.exchange("I grow quinces", "Nice.")
    monkeypatch.setenv(config.ALLOWED, str(PARTNER))
    rig.restart()
    eventually(lambda: any("EUNOE_ASSISTANT_OWNER" in line for line in rig.running.log))
    rig.exchange("Hello", "Hello.", user=PARTNER)
    assert "quinces" not in rig.model.last.text
    rig.running.stop()
    rig.model.will("Quinces.")
    rig.eunoe("assistant", "chat", stdin="What do I grow?\n")
    assert "I grow quinces" in rig.model.last.text
    rig.start(owner=PARTNER)
    rig.exchange("This is my new account", "Hello.", user=PARTNER)
    assert "I grow quinces" in rig.model.last.text


@pytest.fixture
def upgraded(rig, tmp_path):
    """The rig, on a home in which version 0.1.0 talked to both users."""
    released.unpack(tmp_path / "then", "homes")
    shutil.copytree(tmp_path / "then/laptop/.eunoe", rig.eunoe.home, symlinks=True)
    shutil.rmtree(rig.eunoe.home / "sync", ignore_errors=True)
    return rig


@pytest.mark.parametrize("listed", [f"{OWNER},{PARTNER}", f"{PARTNER},{OWNER}", f"7,{PARTNER},{OWNER}"])
def test_the_state_of_version_one_is_divided_between_its_users(upgraded, monkeypatch, listed):
    rig = upgraded
    monkeypatch.setenv(config.ALLOWED, listed)
    rig.start()
    looking = [Call("agenda_list"), *(Call(tool, query="walnuts migraines") for tool in ("mem_search", "mem_history"))]
    rule = Call("mem_save", title="Brief", content="Be brief.", type="preference")
    words = re.compile("passport|sumatriptan|Kyoto|ferns|avoid walnuts|I am Grace")
    theirs = {OWNER: {"passport", "sumatriptan", "Kyoto"}, PARTNER: {"ferns", "avoid walnuts", "I am Grace"}}
    for user, expected in theirs.items():
        rig.exchange("Hello", [*looking, rule], "Hello.", user=user)
        assert set(words.findall(json.dumps(rig.model.last.body))) == expected
        assert "did not write" in rig.model.last.results[-1]  # it kept no record of what it had read
    assert not rig.sql("SELECT 1 FROM agenda WHERE chat")
    assert "I am Grace" not in rig.eunoe("history", "search", "walnuts", "--all-projects")


def test_dividing_it_is_finished_after_a_crash_and_adds_nothing_twice(upgraded, monkeypatch):
    home = str(upgraded.eunoe.home)
    with monkeypatch.context() as patch:
        patch.setattr(removal, "apply", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            guest_migration.move_guests_out(home)
    guest_migration.move_guests_out(home)
    guest_migration.move_guests_out(home)
    theirs = guest(upgraded.eunoe)
    assert theirs.json("stats")["memories"] == 1
    assert [each["turns"] for each in theirs.json("history", "list", "--all-projects")["sessions"]] == [3]
    assert upgraded.sql("SELECT text FROM agenda", home=theirs.home) == [("Water the ferns",)]
    with pytest.raises(Invalid, match="Set EUNOE_ASSISTANT_OWNER"):
        users.owner(home, config.Config(allowed=(PARTNER,)))


def test_a_guests_old_memory_is_left_nowhere_in_the_owners_home(upgraded):
    owner = upgraded.eunoe
    (theirs,) = owner.json("search", "walnuts", "--all-projects")["results"]
    content, before = owner.json("show", theirs["id"])["content"], owner.json("stats")["memories"]
    owner("backup")
    guest_migration.move_guests_out(str(owner.home))
    assert owner.json("stats")["memories"] == before - 1
    assert "walnuts" not in owner.refused("show", theirs["id"])
    assert guest(owner).json("show", 1)["content"] == content
    shutil.rmtree(guest(owner).home)
    assert not owner.files_holding("walnuts")


def test_no_backup_starts_while_a_guests_words_are_still_in_the_owners_home(upgraded, monkeypatch):
    home, started = str(upgraded.eunoe.home), []
    monkeypatch.setattr(jobs, "spawn", lambda _, name, *__, **___: started.append(name))
    jobs.BACKUP.schedule(home, 0)
    guest_migration.move_guests_out(home)
    assert "backup" not in started


def test_what_the_owner_added_to_a_guests_old_memory_stays_with_the_owner(upgraded):
    owner = upgraded.eunoe
    (id,) = owner.found("walnuts", "--all-projects")
    content = owner.json("show", id)["content"]
    owner("edit", id, "--content", f"{content} Her present is a kumquat tree.")
    guest_migration.move_guests_out(str(owner.home))
    assert guest(owner).json("show", 1)["content"] == content
    assert not guest(owner).files_holding("kumquat")
    assert owner.found("kumquat") == [id]
