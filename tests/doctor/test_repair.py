"""Whatever is ruined, `doctor` says so, and `doctor --repair` brings it back."""

import json
import os
import random
import shutil

import db_damage
import pytest
from db_damage import PAGE
from doctor_checks import doctor, finding, notice, run_here
from support import commit, eventually, write

import eunoe as api
from eunoe.api.backup import create
from eunoe.doctor import checks
from eunoe.doctor.findings import CheckContext
from eunoe.history import recording, search
from eunoe.history.turn_filters import Only
from eunoe.hosts.said import Said
from eunoe.store import schema
from eunoe.system import clock


@pytest.fixture
def store(eunoe):
    """Forty memories are in a backup. Since then one was edited, one deleted, one erased, and twenty were saved."""
    with api.open() as here:
        for n in range(1, 61):
            api.save(here, f"Note {n}", f"Zanzibar{n} quokka. " + f"Sentence {n} ünd more. " * (n % 5) ** 4)
            if n == 40:
                create.back_up(here)
        api.edit(here, 2, content="Zanzibar2 was rewritten.")
        api.relate(here, 50, 5, "supersedes")
        api.delete(here, 3)
        api.erase(here, 4)
    return eunoe.home / "eunoe.db"


# Each of these leaves every row somewhere in the file.
MENDABLE = {
    "header": lambda path: db_damage.overwrite(path, 0, 100),
    "first page": lambda path: db_damage.corrupt_page(path, 1),
    "root of versions": lambda path: db_damage.corrupt_root(path, "versions"),
    "root of memories": lambda path: db_damage.corrupt_root(path, "memories"),
    "an index of memories": lambda path: db_damage.corrupt_root(path, "memories_by_time"),
    "pages of the search index": lambda path: db_damage.corrupt_root(path, "passage_terms_data"),
    "projects": lambda path: db_damage.corrupt_root(path, "projects"),
    "change log": lambda path: db_damage.corrupt_root(path, "changes"),
    "memories dropped": lambda path: db_damage.sql(path, "DROP TABLE memories"),
    "sessions dropped": lambda path: db_damage.sql(path, "DROP TABLE sessions"),
    "old text altered": lambda path: db_damage.sql(path, "UPDATE versions SET content = 'x' WHERE memory_id = 7"),
}


@pytest.mark.parametrize("damage", MENDABLE)
def test_a_corrupt_store_comes_back_with_what_was_saved_since_the_backup(eunoe, store, damage):
    before = db_damage.texts(store)
    MENDABLE[damage](store)
    damaged = store.read_bytes()
    found = finding(eunoe, "store")
    assert (found["severity"], found["fix"]) == ("error", "Run `eunoe doctor --repair`.")
    assert doctor(eunoe, "--repair")["healthy"]
    assert db_damage.texts(store) == before
    assert [path.read_bytes() for path in (eunoe.home / "damaged").glob("*.db")] == [damaged]
    with api.open() as here:
        assert api.search(here, "zanzibar59").hits[0].memory.id == 59
        assert (api.get(here, 5).superseded_by, bool(api.get(here, 3).deleted_at)) == (50, True)
        assert api.save(here, "New", "Text").memory.id > 60


LOSSES = {
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "noise": lambda path: db_damage.overwrite(path, 0, path.stat().st_size),
}


@pytest.mark.parametrize("damage", LOSSES)
def test_a_lost_store_is_never_taken_for_a_new_one(eunoe, store, damage):
    device = eunoe.sql("SELECT value FROM meta WHERE name = 'device'")
    LOSSES[damage](store)
    assert "doctor --repair" in eunoe.refused("save", "Title", "Text")
    assert "doctor --repair" in notice(eunoe, "s")
    eunoe.hook("UserPromptSubmit", prompt="remember this: wombats dig burrows")
    assert eunoe.run("status").returncode == 1
    assert "is lost" in eunoe("doctor", "--repair")
    (wombats,) = eunoe.found("wombats")
    assert wombats > 60
    assert set(db_damage.texts(store)) == set(range(1, 41)) - {4} | {wombats}
    assert eunoe.sql("SELECT value FROM meta WHERE name = 'device'") != device
    assert notice(eunoe, "t") == ""


def test_an_emptied_store_with_no_backup_is_salvaged_from_its_log(eunoe, tmp_path):
    eunoe.save("First", "Text")
    with api.open() as here:
        id = api.save(here, "Zanzibar", "Only in the log.").memory.id
        shutil.copytree(eunoe.home, copy := tmp_path / "copy")
    (copy / "eunoe.db").write_bytes(b"")
    crashed = eunoe.at(EUNOE_HOME=str(copy))
    assert "is empty" in crashed.refused("stats")
    crashed("doctor", "--repair")
    assert crashed.found("zanzibar") == [id]


def test_repair_names_the_memories_that_it_could_not_bring_back(eunoe, store):
    db_damage.sql(
        store, "DELETE FROM versions WHERE memory_id IN (9, 55); UPDATE versions SET title = 'x' WHERE id = 56"
    )
    told = eunoe("doctor", "--repair")
    assert "The text of #55 is gone. Read #56" in told
    assert eunoe.json("show", 9)["title"] == "Note 9"


def test_an_interrupted_repair_is_finished_by_the_next(eunoe, store):
    before = db_damage.texts(store)
    db_damage.corrupt_page(store, 1)

    def interrupt(step, done, total):
        if step != "Checking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        checks.run(CheckContext(str(eunoe.home), ".", lambda _: []), checks.select("store"), interrupt, repair=True)
    assert "is missing" in eunoe.refused("stats")
    eunoe("doctor", "--repair")
    assert db_damage.texts(store) == before


def test_any_damage_is_repaired_and_loses_nothing_that_was_backed_up(eunoe, store, tmp_path):
    saved = {(id, title, text) for id, title, text in eunoe.sql("SELECT memory_id, title, content FROM versions")}
    shutil.copytree(eunoe.home, whole := tmp_path / "whole")
    for seed in range(int(os.environ.get("PYTEST_SEEDS", 25))):
        shutil.rmtree(eunoe.home)
        shutil.copytree(whole, eunoe.home)
        dice, size = random.Random(seed), store.stat().st_size
        for _ in range(dice.choice([1, 3, 10, 30])):
            db_damage.overwrite(
                store, dice.randrange(size - 3 * PAGE), dice.choice([1, 20, 500, 3 * PAGE]), dice.random()
            )
        if dice.random() < 0.2:
            os.truncate(store, dice.randrange(size))
        report = run_here(eunoe, "store", "index", "write", repair=True)
        assert report.healthy, (seed, report)
        after, told = db_damage.texts(store), " ".join(each.detail for each in report.repairs)
        assert set(range(1, 41)) - {3, 4} <= set(after) and 4 not in after, seed
        assert [id for id, text in after.items() if (id, *text) not in saved and f"#{id}" not in told] == [], seed
        with api.open() as here:
            assert api.search(here, "zanzibar17").hits[0].memory.id == 17, seed
            assert api.save(here, "New", "Text").memory.id > 60, seed


INDEX_DAMAGE = [
    *(f"DROP TABLE {name}" for name in (*schema.DERIVED_TABLES, "passage_terms")),
    *(f"DELETE FROM {name}" for name in ("passages", "vocabulary", "unembedded", "passage_terms")),
    "DELETE FROM passage_terms_data WHERE id > 10",
    "UPDATE passage_terms_data SET block = randomblob(60)",
    "UPDATE passage_terms_content SET c0 = 'other'",
    "UPDATE passages SET memory_id = 99",
    "INSERT INTO vectors SELECT id, zeroblob(384) FROM passages",
]


@pytest.mark.parametrize("damage", INDEX_DAMAGE)
def test_each_corrupt_index_is_rebuilt(eunoe, damage):
    with api.open() as here:
        api.save(here, "Zanzibar gateway", "It takes thirty seconds.")
    eunoe.sql(damage)
    assert [each.severity for each in run_here(eunoe, "store", "index").checks] == ["ok", "error"]
    report = run_here(eunoe, "store", "index", "write", repair=True)
    assert (report.healthy, [each.code for each in report.repairs]) == (True, ["index"])
    with api.open() as here:
        assert [hit.memory.id for hit in api.search(here, "zanzibra").hits] == [1]


@pytest.mark.parametrize("damage", INDEX_DAMAGE)
def test_each_corrupt_index_of_history_is_rebuilt(eunoe, here, damage):
    recording.add(here, [Said("s", "user", "The Zanzibar gateway takes thirty seconds.")])
    db_damage.sql(eunoe.home / "history.db", damage)
    assert not run_here(eunoe, "history").healthy
    assert run_here(eunoe, "history", repair=True).healthy
    assert len(search.search(here, "zanzibar", 5, Only()).hits) == 1


def test_corrupt_vectors_are_made_again_while_the_worker_runs(meaning):
    meaning.save("Zanzibar", "Text")
    meaning("index")
    assert doctor(meaning)["healthy"]
    before = meaning.sql("SELECT vector FROM vectors")
    meaning.sql("UPDATE vectors SET vector = x'00'")
    assert not doctor(meaning)["healthy"]
    meaning("doctor", "--repair")
    assert eventually(lambda: meaning.sql("SELECT vector FROM vectors")) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: db_damage.sql(path, "DROP TABLE passage_terms_data"),
        lambda path: db_damage.corrupt_root(path, "passage_terms_data"),
        lambda path: db_damage.corrupt_page(path, 1),
    ],
)
def test_corrupt_history_comes_back(eunoe, tmp_path, damage):
    turn = {"id": "t", "session": "s", "speaker": "Ada", "text": "Zanzibar is far.", "created_at": clock.now()}
    (path := tmp_path / "turns.jsonl").write_text(json.dumps(turn))
    eunoe("history", "import", path)
    assert finding(eunoe, "history")["severity"] == "ok"
    damage(eunoe.home / "history.db")
    assert finding(eunoe, "history")["severity"] == "error"
    eunoe("doctor", "--repair")
    assert [each["source_id"] for each in eunoe.json("history", "search", "zanzibar")["results"]] == ["t"]


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE findings",
        "DROP TABLE anchors",
        "UPDATE findings SET stamps = 'x'",
        "UPDATE findings SET stamps = '[]'",
        "UPDATE findings SET state = 'x'",
        "findings",
        "anchors",
    ],
)
def test_corrupt_anchors_and_findings_come_back(eunoe, shop, damage):
    commit(shop, {"net.py": "MAX_RETRIES = 3\nTIMEOUT = 30\nPORT = 80\n"})
    eunoe.save("Retries", "MAX_RETRIES is 3.")
    eunoe.save("Limits", "PORT is 80.")
    eunoe("check")
    eunoe("backup")
    eunoe("edit", 2, "--content", "TIMEOUT is 30.")
    eunoe.save("Port", "PORT is 80.")
    eunoe("check")
    write(shop, {"net.py": "MAX_RETRIES = 3\nTIMEOUT = 5\nPORT = 81\n"})
    before = eunoe.json("check")
    (db_damage.sql if " " in damage else db_damage.corrupt_root)(eunoe.home / "eunoe.db", damage)
    assert not doctor(eunoe)["healthy"]
    assert doctor(eunoe, "--repair")["healthy"]
    assert eunoe.json("check") == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: db_damage.sql(path, "DROP TABLE files"),
        lambda path: db_damage.sql(path, "DROP TABLE postings_config"),
        lambda path: db_damage.corrupt_root(path, "contents"),
        lambda path: db_damage.corrupt_page(path, 1),
    ],
)
def test_a_corrupt_code_index_comes_back(eunoe, shop, damage):
    commit(shop, {"net.py": "def zanzibar():\n    pass\n"})
    before = eunoe.json("code", "search", "zanzibar")["results"]
    assert finding(eunoe, "code")["severity"] == "ok"
    damage(next(eunoe.home.glob("code/*.db")))
    assert finding(eunoe, "code")["severity"] == "error"
    assert doctor(eunoe, "--repair")["healthy"]
    assert eunoe.json("code", "search", "zanzibar")["results"] == before


def test_an_agent_gets_every_check_of_a_store_that_cannot_be_opened(eunoe, tools, store):
    db_damage.corrupt_page(store, 1)
    told = tools("mem_doctor")
    assert told.startswith("Unhealthy.") and "store: error" in told and "settings: ok" in told


@pytest.mark.parametrize("sql", ["SELECT colour FROM memories", "SELEC", "INSERT INTO meta VALUES ('device', '')"])
def test_a_mistaken_request_is_not_called_damage_but_a_missing_table_is(here, sql):
    with pytest.raises(api.Unavailable, match="a fault in Eunoe"):
        here.db.run(sql)
    with pytest.raises(api.Unavailable, match="is damaged"):
        here.db.run("DROP TABLE edits; SELECT * FROM edits")


def test_a_memory_whose_identity_was_lost_is_neither_imported_twice_nor_back_once_erased(eunoe):
    rows = {"title": "Zanzibar"}, {"title": "Quokka"}
    eunoe.load(*rows)
    eunoe.sql("DELETE FROM changes; DELETE FROM memories")
    (old := eunoe.home.parent / "old.db").write_bytes((eunoe.home / "eunoe.db").read_bytes())
    eunoe("doctor", "--repair")
    assert eunoe.load(*rows)["already_there"] == 2
    eunoe("delete", 1, "--hard", "--yes")
    assert eunoe.load(*rows)["erased_before"] == 1
    shutil.rmtree(eunoe.home / "backups")
    old.replace(eunoe.home / "eunoe.db")
    eunoe("doctor", "--repair")
    assert (eunoe.found("zanzibar"), eunoe.found("quokka")) == ([], [2])


def test_damage_that_no_hook_meets_is_found_in_the_background_and_told(eunoe, store):
    eunoe.hook("SessionStart")
    db_damage.corrupt_page(store, db_damage.table_pages(store, "vocabulary")[-1])
    os.utime(eunoe.home / "backups.due", (0, 0))
    eunoe.hook("Stop")
    eventually((eunoe.home / "backups.failure").exists)
    assert len(eunoe.json("backup", "list")["backups"]) == 1
    assert "doctor --repair" in notice(eunoe, "a")
    assert notice(eunoe, "b") == ""
    eunoe("doctor", "--repair")
    assert "failed" not in eunoe("status")
