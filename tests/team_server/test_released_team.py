"""The team database and the members' homes that Eunoe 0.1.0 wrote go on working together."""

import json
import shutil
import socket
from types import SimpleNamespace

import db_damage
import httpx2
import psycopg
import pytest
import released
from cluster import Server
from doctor_checks import finding
from released import VERSION1, as_synced, differences, in_process, read_memories

from eunoe.team_server import database

pytestmark = pytest.mark.slow

RECORDED = released.recorded("team")
CENTS = "We decided to keep prices in whole cents."  # a trigger took it from a prompt, and the release shared it
SHARED = {"Orders ship within two days", "Search uses an index", CENTS, "Not yet pulled"}


@pytest.fixture
def old(cluster):
    """The release's database, beside the one that the other tests use."""
    url = cluster.url.replace("/eunoe?", "/released?")
    cluster.run("createdb", "-h", cluster.folder, "-U", "eunoe", "released")
    with psycopg.connect(url) as db:
        db.execute((VERSION1 / "team.sql").read_text("utf-8"))
    yield SimpleNamespace(url=url, folder=cluster.folder)
    cluster.run("dropdb", "-h", cluster.folder, "-U", "eunoe", "--force", "released")


@pytest.fixture
def server(old):
    started = Server(old)
    try:
        yield started.ready()
    finally:
        started.kill()
    assert "A request failed" not in started.log.read_text()


@pytest.fixture
def members(server, tmp_path, monkeypatch):
    """Ada and Bob. Their requests are turned to this server, since at a new address they would start over."""
    released.set_clock(monkeypatch)  # what is saved before the enrolment's date is not shared
    released.unpack(tmp_path, "members")
    connect = socket.create_connection
    monkeypatch.setattr(socket, "create_connection", lambda _, *a, **k: connect(("127.0.0.1", server.port), *a, **k))
    return [in_process(released.machine(tmp_path / name)) for name in ("ada", "bob")]


def sync(*members):
    for member in members:
        member("cloud", "sync")


def by_title(member):
    return {memory["title"]: memory for memory in read_memories(member).values()}


def token(member):
    return (member.home / "sync/team.token").read_text().strip()


def on_the_server(cluster, old):
    return cluster.run("pg_dump", "--data-only", old.url)


def test_the_administrator_sees_the_same_users_projects_tokens_and_audit_log(old, eunoe):
    admin = in_process(eunoe.at(**{database.URL_VARIABLE: old.url}))
    now = {command: admin.json("cloud", "admin", *command.split()) for command in RECORDED["admin"]}
    assert differences(RECORDED["admin"], now) == []


def test_the_upgraded_database_has_the_tables_of_a_new_one(pg, old, server):
    def tables(url):
        dump = pg.run("pg_dump", "--schema-only", url)
        return [line for line in dump.splitlines() if not line.startswith("\\")]  # such a line holds a random key

    assert tables(old.url) == tables(pg.url)


def test_the_dashboard_shows_the_teams_memories_to_an_old_token(server, members):
    with httpx2.Client(base_url=server.url, trust_env=False, headers={"Origin": server.url}) as browser:
        browser.post("/sign-in", data={"token": token(members[1])})
        page = browser.get("/projects/shop").text
        found = browser.get("/projects/shop", params={"q": "sundays"}).text
    assert {title for title in SHARED if title in page} == SHARED
    assert {title for title in SHARED if title in found} == {"Orders ship within two days"}


def test_the_members_homes_show_what_the_release_showed(members):
    for member, name in zip(members, ("ada", "bob"), strict=True):
        assert differences(RECORDED[name], read_memories(member)) == []
        assert finding(released.machine(member.home.parent), "sync")["severity"] == "ok"


def test_the_members_go_on_syncing(members, cluster, old):
    ada, bob = members
    ada.save("After the upgrade", "Sharing still works.")
    sync(ada, bob, ada)
    assert differences(RECORDED["ada"], read_memories(ada)) == []
    assert differences(RECORDED["bob"], read_memories(bob)) == []
    assert by_title(ada)["Not yet pulled"]["author"] == "bob"
    assert by_title(bob)["Not yet sent"]["author"] == by_title(bob)["After the upgrade"]["author"] == "ada"
    everywhere = on_the_server(cluster, old) + json.dumps(read_memories(bob))
    for private in ("Zanzibar", "From before the enrolment", "Short answers", "Bob added the index"):
        assert private not in everywhere


def test_a_prompt_that_the_release_had_not_yet_sent_stays_private_and_one_that_it_sent_stays_shared(members):
    ada, bob = members
    sync(ada)
    ada("edit", by_title(ada)[CENTS]["id"], "--content", "Prices are integers.")
    sync(ada, bob)
    assert bob.files_holding("night shift") == []
    assert by_title(bob)[CENTS]["content"] == "Prices are integers."


def test_a_backup_and_a_repair_keep_which_old_prompts_the_team_has(members):
    ada, private = members[0], "SELECT title FROM versions WHERE private"
    sync(ada)
    before = ada.sql(private)
    assert before == [("We decided to move Bob to the night shift.",)]
    assert db_damage.sql(ada.json("backup")["path"], private) == before
    db_damage.corrupt_root(ada.home / "eunoe.db", "passages")
    ada("doctor", "store", "--repair")
    assert ada.sql(private) == before


def test_a_new_device_gets_all_that_the_team_has(server, members, tmp_path):
    bob = members[1]
    shutil.copytree(bob.folder, tmp_path / "new/shop")
    newcomer = released.machine(tmp_path / "new").at(EUNOE_SEMANTIC_SEARCH="off")
    newcomer("cloud", "config", server.url, "--manual", stdin=token(bob))
    newcomer("cloud", "enroll", "--yes")
    assert differences(as_synced(RECORDED["bob"]), as_synced(read_memories(in_process(newcomer)))) == []
    assert newcomer.files_holding("zanzibar") == []


def test_an_old_memory_is_erased_for_the_team_with_a_teammates_edit(members, cluster, old):
    ada, bob = members
    assert "Sundays do not count" in on_the_server(cluster, old)
    ada("delete", by_title(ada)["Orders ship within two days"]["id"], "--hard", "--yes")
    sync(ada, bob)
    for text in ("warehouse ships", "Sundays do not count"):
        assert text not in on_the_server(cluster, old)
        assert ada.files_holding(text) == bob.files_holding(text) == []
    assert "trigram" in on_the_server(cluster, old)
