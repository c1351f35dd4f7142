"""Projects that are left out, moved out of, or removed on one device only."""

import pytest
from support import git, make_repo, write

import eunoe as api
from eunoe.api import manage_projects
from eunoe.api.erasure import forget
from eunoe.memories import projects, read
from eunoe.memories.verdicts import Grounds
from eunoe.sync.engine import channel
from eunoe.sync.engine.channel import Own
from eunoe.system.progress import no_progress


def without(here, name):
    return Own((channel.left_out_entry(here.db, projects.require(here.db, name)),))


def by_title(here):
    return {each.title: each for each in read.get_many(here.db, here.db.column("SELECT id FROM memories"))}


@pytest.mark.parametrize("mover", ["a", "b"])
def test_pins_and_verdicts_follow_a_memory_that_moves_out(device, relay, sync, mover):
    a, b = device("a"), device("b")
    b.ensure_project()
    a.project_name = b.project_name = "secret"
    for title in ("Old", "New"):
        api.save(b, title, f"{title} port.")
    api.save(b, "All", "Everywhere.", scope="global")
    sync(relay, b, a)
    audience, ids = without(a, "secret"), {title: each.id for title, each in by_title(a).items()}
    api.pin(a, ids["New"])
    api.relate(a, ids["New"], ids["Old"], "supersedes", Grounds("quokka"))
    api.relate(a, ids["New"], ids["All"], "related", Grounds("quokka"))
    sync(relay, a, audience=audience)
    assert b"supersedes" not in relay.everything()
    here = {"a": a, "b": b}[mover]
    for title in ("Old", "New"):
        api.edit(here, by_title(here)[title].id, project="shop")
    sync(relay, b)
    sync(relay, a, audience=audience)
    sync(relay, b)
    found = by_title(b)
    assert found["New"].pinned
    assert b.db.value("SELECT superseded_by FROM memories WHERE id = ?", found["Old"].id) == found["New"].id
    assert b"quokka" not in relay.everything()


def test_the_branch_and_folders_of_a_project_that_is_left_out_stay_here(machine, bare, tmp_path):
    secret = make_repo(tmp_path / "secret")
    git(secret, "switch", "-qc", "buy-quokka")
    write(secret, {"quokka/quokka.md": "A note that is harmless in itself.\n"})
    a = machine("a")
    a.save("Ours", "Saved in the shop.")
    inside = a.at(secret / "quokka")
    moved = inside.save("Moved", "Saved there, and moved out.")
    inside.save("Global", "True everywhere.", "--scope", "global")
    inside.save("Theirs", "Saved for another project.", "--project", "shop")
    inside("import", "quokka.md")
    for id in (moved, *inside.found("harmless")):
        inside("edit", id, "--move-to", "shop")
    assert a.json("sync", "init", bare, "--leave-out", "secret", "--manual")["sent"] == 6
    assert b"quokka" not in bare.everything().replace(b'"title":"quokka"', b"")
    assert bare.everything().count(b'"branch":"main"') == 1


def test_a_folder_can_be_left_out_before_it_has_a_project(machine, bare, tmp_path):
    quokka = make_repo(tmp_path / "checkout", "git@example.com:acme/quokka.git")
    a = machine("a")
    a("sync", "init", bare, "--leave-out", quokka, "--manual")
    a.at(quokka).save("Wombat", "Under NDA.")
    a.save("Numbat", "Anyone may know.")
    a("sync")
    assert [word for word in (b"quokka", b"Wombat", b"Numbat") if word in bare.everything()] == [b"Numbat"]
    assert a.at(quokka).json("sync", "config", "--leave-out", ".")["left_out"] == ["quokka"]
    assert a.json("sync", "config", "--include", "quokka")["left_out"] == []


def test_a_project_that_one_device_removed_comes_back_whole_with_its_next_memory(device, relay, sync, tmp_path):
    folder = make_repo(tmp_path / "api", "git@example.com:acme/api.git")
    a, b = device("a", folder), device("b")
    a.ensure_project()
    sync(relay, a, b)
    assert [each.name for each in manage_projects.prune(b, apply=True)] == ["api"]
    api.save(a, "Port", "The port is 80.")
    sync(relay, a, b)
    assert by_title(b)["Port"].project == device("b", folder).name == "api"


def test_a_deleted_project_stays_away_until_something_is_saved_in_it(device, bare, sync):
    a, b = device("a"), device("b")
    api.save(a, "Port", "The port is 80.")
    sync(bare, a, b)
    plan = forget.plan_project(a, "shop")
    forget.erase_plan(a, plan, forget.find_occurrences(a, plan, no_progress), no_progress)
    sync(bare, a, b, a)
    a.db.run("UPDATE channels SET terms = ''")  # as after any change of settings
    sync(bare, a)
    assert not projects.by_name(a.db, "shop")
    api.save(b, "Again", "Work goes on.")
    sync(bare, b, a)
    assert by_title(a)["Again"].project == "shop"


@pytest.mark.parametrize("has_folder", [False, True])
def test_a_project_that_was_only_named_joins_the_repository_of_its_name(device, relay, sync, tmp_path, has_folder):
    (plain := tmp_path / "plain" / "shop").mkdir(parents=True)
    a = device("a", make_repo(tmp_path / "shop", "git@example.com:acme/shop.git"))
    b = device("b", plain if has_folder else None)
    api.save(a, "Port", "The port is 80.")
    api.save(b, "Imported", "From another tool.")
    sync(relay, a, b, a)
    for here in (a, b):
        assert len({each.project for each in by_title(here).values()}) == 1 + has_folder
