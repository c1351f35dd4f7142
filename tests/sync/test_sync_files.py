import shutil
from pathlib import Path

import pytest
from fake_remotes import in_home
from support import write

import eunoe as api
from eunoe.api import manage_projects
from eunoe.history import recording
from eunoe.hosts.said import Said
from eunoe.memories import projects
from eunoe.sync.engine import channel
from eunoe.sync.engine.channel import Own


def folder(here):
    return Path(here.home, "files")


def files(here):
    return {path.relative_to(folder(here)).as_posix(): path.read_text() for path in folder(here).rglob("*.md")}


def test_both_sides_of_a_conflict_survive_without_markers(device, relay, sync):
    a, b = device("a"), device("b")
    write(folder(a), {"system/style.md": "# Style\r\n\r\nTabs.\r\nShort names.\r\n", "old.md": "Old\n", "x.md": "x\n"})
    sync(relay, a, b)
    write(folder(a), {"system/style.md": "# Style\n\nSpaces.\nShort names.\n", "old.md": None, "x.md": None})
    write(folder(b), {"system/style.md": "# Style\n\nTwo tabs.\nShort names.\nNo globals.\n", "x.md": "x\ny\n"})
    sync(relay, a, b, a)
    merged = "# Style\n\nSpaces.\nTwo tabs.\nShort names.\nNo globals.\n"
    assert files(a) == files(b) == {"system/style.md": merged, "x.md": "x\ny\n"}
    write(folder(a), {"system/style.md": "Spaces.\n"})
    sync(relay, a, b)
    assert files(b)["system/style.md"] == "Spaces.\n"


@pytest.mark.parametrize("texts", [("a\n", "a\nb"), ("a", "a\nb\n"), ("a\r\n", "a\n\n\nb\n"), ("a\n", "")])
def test_a_file_that_arrives_is_not_taken_for_an_edit(device, relay, sync, texts):
    a, b = device("a"), device("b")
    write(folder(b), {"a.md": texts[0]})
    sync(relay, b, a)
    for text in (texts[1], None):
        write(folder(a), {"a.md": text})
        assert sync(relay, a, b).sent == 0
        assert files(a) == files(b)


def test_a_removed_folder_deletes_nothing_elsewhere_and_is_filled_again(device, relay, sync):
    a, b = device("a"), device("b")
    write(folder(a), {"a.md": "Kept.\n"})
    sync(relay, a, b)
    shutil.rmtree(folder(b))
    sync(relay, b, a)
    assert files(a) == files(b) == {"a.md": "Kept.\n"}


def test_a_folder_that_is_left_out_never_leaves(device, relay, sync):
    a, b = device("a"), device("b")
    secret, _ = projects.create(a.db, "secret"), a.ensure_project()
    audience = Own((channel.left_out_entry(a.db, secret),))
    for text in ("quokka one\n", "quokka two\n"):
        write(folder(a), {"projects/secret/system/a.md": text, "projects/shop/a.md": "Shop.\n"})
        sync(relay, a, audience=audience)
    manage_projects.prune(a, apply=True)
    sync(relay, a, audience=audience)
    sync(relay, b)
    assert files(b) == {"projects/shop/a.md": "Shop.\n"}
    assert b"quokka" not in relay.everything()
    assert b"secret" not in relay.everything()


def test_prompts_and_history_travel_only_when_asked_for(device, relay, sync, machine):
    machine("a").hook("UserPromptSubmit", prompt="Why does the wombat sleep all day long?")
    a, b = device("a"), device("b")
    recording.add(a, [Said("s2", "user", "The numbat eats termites every day.")])
    sync(relay, a)
    assert not [word for word in (b"wombat", b"numbat") if word in relay.everything()]
    audience = Own(prompts=True, history=True)
    sync(relay, a, b, a, b, audience=audience)
    assert b.db.column("SELECT text FROM prompts") == ["Why does the wombat sleep all day long?"]
    assert len(machine("b").json("history", "search", "numbat", "--project", "shop")["results"]) == 1
    assert relay.everything().count(b"wombat") == relay.everything().count(b"numbat") == 1
    api.erase(a, api.save(a, "Diet", "The numbat eats termites every day.").memory.id)
    sync(relay, a, b, audience=audience)
    assert b"numbat" not in relay.everything() + in_home(Path(b.home))
    machine("a")("session", "delete", "s1", "--yes")
    sync(relay, a, b, audience=audience)
    assert b"wombat" not in relay.everything() + in_home(Path(b.home))
