"""Backups are made by themselves, stay few, and can be gone back to without losing or reviving anything."""

import os
import subprocess
import sys
import time

import db_damage
import pytest
from support import eventually
from test_durability import writer

import eunoe as api
from eunoe.api.backup import recovery
from eunoe.api.erasure import backup_cleanup
from eunoe.history import storage
from eunoe.hooks import store_upgrade
from eunoe.store import backups, database, schema
from eunoe.store.database import Database
from eunoe.system import clock, locks

LATER = [*schema.MIGRATIONS, "ALTER TABLE memories ADD COLUMN colour TEXT"]


def reasons(eunoe):
    return [each.reason for each in backups.listing(str(eunoe.home))]


def run_upkeep(eunoe):
    subprocess.run([sys.executable, "-m", "eunoe.run_job", "backup", eunoe.home], check=True)


@pytest.mark.parametrize("use", [lambda eunoe: eunoe.hook("SessionStart"), lambda eunoe: eunoe("recent")])
def test_a_backup_that_is_due_is_made_in_the_background(eunoe, use):
    eunoe.save("Zanzibar", "Text")
    os.utime(eunoe.home / "backups.due", (0, 0))
    with backups.lock(str(eunoe.home), 0):  # so whatever waited for the backup would wait in vain
        use(eunoe)
    assert eventually(lambda: reasons(eunoe)) == ["automatic"]
    assert (eunoe.home / "backups.due").stat().st_mtime > time.time()
    eventually(lambda: not locks.is_held(str(eunoe.home / backups.LOCK)))


def test_only_a_store_that_has_changed_or_a_damaged_backup_makes_another(eunoe):
    eunoe.save("Zanzibar", "Text")
    run_upkeep(eunoe)
    run_upkeep(eunoe)
    assert len(reasons(eunoe)) == 1
    eunoe("pin", 1)
    run_upkeep(eunoe)
    assert len(reasons(eunoe)) == 2
    db_damage.corrupt_root(sorted((eunoe.home / "backups").iterdir())[-1], "versions")
    run_upkeep(eunoe)
    assert len(reasons(eunoe)) == 3


def test_a_year_of_backups_stays_few_and_reaches_weeks_back(eunoe, monkeypatch):
    (folder := eunoe.home / "backups").mkdir(parents=True)
    (folder / "mine.db").touch()
    home, start = str(eunoe.home), time.time()
    for n in range(365 * 6):
        monkeypatch.setattr(clock, "now", lambda n=n: start + n * 4 * clock.HOUR)
        with open(backups.next_path(home, "backups", "manual" if n % 50 == 0 else "automatic"), "wb") as file:
            file.write(b"x" * 100)
        backups.rotate(home)
    automatic = [each.made_at for each in backups.listing(home) if each.reason == "automatic"]
    assert (len(automatic) <= 12, reasons(eunoe).count("manual")) == (True, 5)
    assert automatic[0] - automatic[-1] > 14 * clock.DAY
    for most, left in ((450, 4), (1, 2)):
        monkeypatch.setattr(backups, "MAX_BYTES", most)
        backups.rotate(home)
        assert len(reasons(eunoe)) == left
    assert (folder / "mine.db").exists()


def test_a_migration_is_preceded_by_a_backup_which_an_older_eunoe_can_restore(eunoe):
    eunoe.save("Zanzibar", "Text")
    Database(str(eunoe.home), migrations=LATER).close()
    assert reasons(eunoe) == ["upgrade"]
    assert "newer Eunoe" in eunoe.refused("stats")
    assert eunoe.json("backup", "restore")["set_aside"]
    assert eunoe.found("zanzibar") == [1]


def test_a_hook_leaves_the_upgrade_of_a_large_store_to_another_process(eunoe):
    eunoe.save("Zanzibar", "Text")
    eunoe.sql("INSERT INTO meta VALUES ('ballast', hex(zeroblob(3000000)))")
    with pytest.raises(api.Busy, match="upgraded"):
        Database(str(eunoe.home), 0.25, migrations=LATER)
    store_upgrade.start_and_wait(str(eunoe.home), 0.25)  # as a hook does next
    assert eventually(lambda: reasons(eunoe)) == ["automatic"]  # that process is of this version, with no more to do


def test_history_is_backed_up_before_a_migration_and_what_is_derived_is_not(eunoe):
    for file in ("history.db", os.path.join("code", "index.db")):
        for migrations in (storage.MIGRATIONS, [*storage.MIGRATIONS, "CREATE TABLE more (x)"]):
            Database(str(eunoe.home), file=file, migrations=migrations).close()
    assert [path.name.partition("-")[0] for path in (eunoe.home / "backups").iterdir()] == ["history"]


def test_a_backup_from_before_a_migration_is_restored_repaired_from_and_erased_from(eunoe, monkeypatch):
    kept, erased = eunoe.save("Quokka", "Text"), eunoe.save("Zanzibar", "Quiet plans.")
    assert len(schema.MIGRATIONS) == database.STORE_VERSION
    schema.MIGRATIONS.append(LATER[-1])
    monkeypatch.setattr(database, "STORE_VERSION", len(LATER))
    try:
        with api.open() as here:
            api.erase(here, erased)
            newer = api.save(here, "Wombat", "Text").memory.id
        assert (reasons(eunoe), eunoe.files_holding("zanzibar")) == (["upgrade"], [])
        old = recovery.find_backup(str(eunoe.home), None)
        db_damage.corrupt_page(eunoe.home / "eunoe.db", 1)
        recovery.rebuild(str(eunoe.home), lambda *_: None)
        assert set(db_damage.texts(eunoe.home / "eunoe.db")) == {kept, newer}
        recovery.restore(str(eunoe.home), old, lambda *_: None)
        assert eunoe.sql("SELECT id, colour FROM memories") == [(kept, None)]
    finally:
        schema.MIGRATIONS.pop()


def test_a_restore_keeps_the_present_store_and_reuses_no_number_or_device(eunoe, tools, here):
    first = eunoe.save("Zanzibar", "First.")
    name = eunoe.json("backup")["name"]
    second, device = eunoe.save("Quokka", "Second."), eunoe.sql("SELECT value FROM meta WHERE name = 'device'")
    assert "Quokka" in tools("mem_search", query="quokka")
    done = eunoe.json("backup", "restore", name)
    assert "Quokka" not in tools("mem_search", query="quokka")
    assert [hit.memory.id for hit in api.search(here, "zanzibar").hits] == [first]
    assert api.save(here, "Wombat", "Third.").memory.id == second + 1
    assert eunoe.sql("SELECT value FROM meta WHERE name = 'device'") != device
    eunoe("backup", "restore", done["set_aside"]["name"])
    assert (eunoe.found("quokka"), eunoe.save("Fourth", "Text")) == ([second], second + 2)
    assert eunoe.json("doctor")["healthy"]


def test_a_restore_under_a_running_worker_searches_by_meaning_again(meaning):
    first = meaning.save("Zanzibar", "First.")
    meaning("backup")
    meaning.save("Zanzibar again", "Second.")
    meaning("index")
    meaning("backup", "restore")
    meaning("index")
    found = meaning.json("search", "zanzibar")
    assert ([each["id"] for each in found["results"]], found["words_only"]) == ([first], None)


def test_every_save_during_a_restore_is_in_the_new_store_or_the_old(eunoe):
    eunoe.save("First", "Text")
    eunoe("backup")
    writers = [writer(name, 150) for name in range(2)]
    for process in writers:
        print(file=process.stdin)
    ids = [int(process.stdout.readline()) for process in writers]
    done = recovery.restore(str(eunoe.home), recovery.find_backup(str(eunoe.home), None), lambda *_: None)
    for process in writers:
        with process:
            ids += map(int, process.stdout)
    assert len(set(ids)) == 300
    assert sorted([*db_damage.texts(done.set_aside.path), *db_damage.texts(eunoe.home / "eunoe.db")]) == [
        1,
        1,
        *sorted(ids),
    ]
    assert eunoe.json("doctor")["healthy"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not move a file that is open")
def test_a_process_that_has_the_damaged_store_open_cannot_save_into_it(eunoe, tools):
    eunoe.save("Zanzibar", "Text")
    tools("mem_save", title="Quokka", content="Text")
    with api.open() as here:
        here.db.run("DROP TABLE edits")
        eunoe("doctor", "--repair")
        eunoe.save("Wombat", "Text")
        with pytest.raises(api.Busy, match="replaced"):
            api.save(here, "Lost", "Text")
    tools("mem_save", title="Numbat", content="Text")
    assert eunoe.json("stats")["memories"] == 4
    assert eunoe.json("doctor")["healthy"]


def test_a_restore_passes_over_a_damaged_backup_and_refuses_what_is_none(eunoe, tmp_path):
    assert "no backup" in eunoe.refused("backup", "restore")
    eunoe.save("Zanzibar", "Text")
    good, bad = eunoe.json("backup"), eunoe.json("backup")
    db_damage.corrupt_root(eunoe.home / "backups" / bad["name"], "versions")
    (text := tmp_path / "notes.txt").write_text("Not a database. " * 100)
    db_damage.sql(other := tmp_path / "other.db", "CREATE TABLE t (x); PRAGMA user_version = 1")
    for given in (bad["name"], text, other, tmp_path, eunoe.home / "eunoe.db", "nothing"):
        assert "backup list" in eunoe.refused("backup", "restore", given)
    (eunoe.home / "eunoe.db").write_bytes(damaged := b"noise" * 999)
    done = eunoe.json("backup", "restore")
    assert (done["backup"], done["memories"]) == (good["path"], 1)
    assert (eunoe.home / "damaged" / done["set_aside"]["name"]).read_bytes() == damaged


def test_hard_delete_reaches_backups_and_damaged_copies(eunoe, tmp_path):
    line = "The Zanzibar acquisition closes quietly in March"
    eunoe.hook("UserPromptSubmit", prompt=f"Is it true? {line}")
    id, other = eunoe.save("Plan", line), eunoe.save("Quokka", "Stays.")
    unreadable, clean = (eunoe.home / "backups" / eunoe.json("backup")["name"] for _ in range(2))
    (outside := tmp_path / "copy.db").write_bytes(clean.read_bytes())
    db_damage.corrupt_page(unreadable, 1)
    db_damage.corrupt_page(eunoe.home / "eunoe.db", 1)
    eunoe("doctor", "--repair")
    (eunoe.home / "backups" / "copy.draft").write_text(line)
    assert len(eunoe.json("delete", id, "--hard", "--yes")["discarded"]) == 2
    assert eunoe.files_holding("zanzibar") == []
    for backup in (clean, outside):
        eunoe("backup", "restore", backup)
        assert (eunoe.files_holding("zanzibar"), eunoe.found("quokka")) == ([], [other])


def test_a_backup_with_a_damaged_leaf_is_not_left_holding_erased_text(eunoe):
    id = eunoe.save("Zanzibar", "Quiet plans.")
    db_damage.corrupt_root(eunoe.home / "backups" / eunoe.json("backup")["name"], "sqlite_autoindex_memories_1")
    eunoe("delete", id, "--hard", "--yes")
    assert (eunoe.files_holding("zanzibar"), reasons(eunoe)) == ([], ["automatic"])


def test_prompts_that_the_store_lets_go_leave_the_backups(eunoe):
    eunoe.hook("UserPromptSubmit", prompt="Where is Zanzibar, exactly?")
    eunoe("backup")
    with api.open() as here:
        here.db.run("DELETE FROM prompts; UPDATE sessions SET request = NULL")
        backup_cleanup.drop_removed_prompts(here)
    assert eunoe.files_holding("zanzibar") == []


def test_uninstall_takes_all_of_its_own_from_a_shared_home_and_nothing_else(eunoe, tmp_path):
    shared = tmp_path / "shared"
    mine = [shared / "backups" / "taxes.db", shared / "code" / "main.py"]
    for path in mine:
        path.parent.mkdir(parents=True)
        path.touch()
    eunoe = eunoe.at(EUNOE_HOME=str(shared))
    eunoe("delete", eunoe.save("A", "B"), "--hard", "--yes")
    eunoe.hook("UserPromptSubmit", prompt="Where is Zanzibar, exactly?")
    storage.connect(str(shared)).close()
    eunoe("session", "delete", "s1", "--yes")
    for name in ("0123456789abcdef.db", "0123456789abcdef.db.lock"):
        (shared / "code" / name).touch()
    db_damage.corrupt_page(shared / "eunoe.db", 1)
    eunoe("doctor", "--repair")
    eunoe("forget", "anything at all, quokka")
    eunoe("uninstall", "--yes", "--memories")
    assert sorted(shared.rglob("*")) == sorted([*mine, *(path.parent for path in mine)])
