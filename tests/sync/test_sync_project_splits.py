"""Projects that split or are renamed, on two devices."""

import json

import pytest
from support import git, make_repo, set_remote

import eunoe as api
from eunoe.sync.engine import cycle
from eunoe.system.progress import no_progress

STARTER, NORTH, SOUTH = (f"git@example.com:{path}.git" for path in ("kit/starter", "north/site", "south/portal"))


class Clone:
    """A clone of the starter on one device."""

    def __init__(self, starter, device, name, remote):
        self.home, self.folder = starter.parent / device, starter.parent / f"{device}-code" / name
        git(starter, "clone", "-q", starter, self.folder)
        self.set_remote(remote)

    def set_remote(self, url):
        set_remote(self.folder, url)

    def save(self, title):
        with api.open(self.folder, home=self.home) as here:
            api.save(here, title, title)

    def titles(self):
        with api.open(self.folder, home=self.home) as here:
            return {memory.title for memory in api.recent(here).memories}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    starter = make_repo(tmp_path / "starter")
    return lambda device, name, remote=None: Clone(starter, device, name, remote)


@pytest.fixture
def exchange(relay, tmp_path):
    """Two rounds of sync, with the devices in that order."""

    def run(*devices):
        for name in devices * 2:
            with api.open(home=tmp_path / name) as here:
                cycle.run(here, relay.remote(here.home), no_progress)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("first", [None, STARTER])
@pytest.mark.parametrize("changing", ["north", "south", "north south"])
@pytest.mark.parametrize("order", [("a", "b"), ("b", "a")])
def test_sync_does_not_join_a_split_again(clone, exchange, first, changing, order):
    north, south = clone("a", "north", first), clone("a", "south", first)
    north.save("North")
    south.save("South")
    exchange("a", "b")
    with api.open(home=north.home.parent / "b") as here:  # so that b sends its own, outdated record of the project
        api.save(here, "Anything", "Anything", scope="global")
        name = here.db.value("SELECT name FROM projects")
    with api.open(home=north.home.parent / "b", project=name) as here:
        api.save(here, "From b", "From b")
    for checkout, remote in ((north, NORTH), (south, SOUTH)):
        if checkout.folder.name in changing:
            checkout.set_remote(remote)
    assert "South" not in north.titles()
    exchange(*order)
    assert (north.titles() & {"North", "South"}, south.titles() & {"North", "South"}) == ({"North"}, {"South"})
    with api.open(home=north.home.parent / "b") as here:
        assert here.db.value("SELECT count(DISTINCT project_id) FROM memories WHERE topic_key IS NULL") == 2


@pytest.mark.parametrize("first", [None, STARTER])
@pytest.mark.parametrize("syncs_between", [True, False])
def test_clones_on_two_devices_part_when_their_remotes_do(clone, exchange, first, syncs_between):
    north, south = clone("a", "north", first), clone("b", "south", first)
    north.save("North")
    south.save("South")
    exchange("a", "b")
    assert south.titles() == {"North", "South"}
    north.set_remote(NORTH)
    north.titles()
    if syncs_between:
        exchange("a", "b")
    south.set_remote(SOUTH)
    south.titles()
    for _ in range(2):
        exchange("a", "b")
        north.titles(), south.titles()
    assert (north.titles(), south.titles()) == ({"North"}, {"South"})


def test_a_clone_without_a_remote_does_not_join_another_devices_client(clone, exchange):
    (north := clone("a", "north", NORTH)).save("North")
    (south := clone("b", "south")).save("South")
    exchange("a", "b")
    assert (north.titles(), south.titles()) == ({"North"}, {"South"})


def test_a_rename_reaches_devices_one_after_the_other(clone, exchange):
    laptop, desktop = clone("a", "shop", STARTER), clone("b", "shop", STARTER)
    for checkout in (laptop, desktop):
        checkout.save(f"Before {checkout.home.name}")
    exchange("a", "b")
    for checkout in (laptop, desktop):
        checkout.set_remote(NORTH)
        checkout.save(f"After {checkout.home.name}")
        exchange("a", "b")
        assert laptop.titles() == desktop.titles()
    assert len(laptop.titles()) == 4


def test_a_repository_that_is_pushed_and_cloned_elsewhere_is_one_project(clone, exchange):
    (laptop := clone("a", "site")).save("Laptop")
    exchange("a", "b")
    laptop.set_remote(NORTH)
    (desktop := clone("b", "work", NORTH)).save("Desktop")
    laptop.titles()
    exchange("b", "a")
    assert laptop.titles() == desktop.titles() == {"Laptop", "Desktop"}


def test_ssh_on_one_device_and_https_on_the_other_are_one_project(clone, exchange):
    (laptop := clone("a", "shop", "git@ssh.dev.azure.com:v3/org/web/shop")).save("Laptop")
    (desktop := clone("b", "shop", "https://dev.azure.com/org/web/_git/shop")).save("Desktop")
    exchange("a", "b")
    assert laptop.titles() == desktop.titles() == {"Laptop", "Desktop"}


def test_a_part_of_a_project_that_is_left_out_is_left_out(clone, machine, bare):
    north, south = clone("a", "north"), clone("a", "south")
    north.save("North")
    south.save("Quokka")
    eunoe = machine("a")
    eunoe("sync", "init", bare, "--manual", "--yes", "--leave-out", "north")
    south.set_remote(SOUTH)
    assert south.titles() == {"Quokka"}
    eunoe("sync")
    assert b"quokka" not in bare.everything().lower()
    assert "portal" in json.dumps(eunoe.json("sync", "status"))
    eunoe("sync", "config", "--include", "portal")
    eunoe("sync")
    assert (b"Quokka" in bare.everything(), b'"North"' in bare.everything()) == (True, False)
