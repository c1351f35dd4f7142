"""Whatever Eunoe 0.1.0 stored opens whole. `fixtures/released/README.md` describes the data."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import db_damage
import pytest
import released
from doctor_checks import doctor
from released import (
    REMOTE,
    VERSION1,
    WRITTEN_IN,
    as_synced,
    differences,
    in_process,
    read_everything,
    read_files,
    read_memories,
)
from support import eventually, git, listed

from eunoe.assistant import state
from eunoe.history import storage
from eunoe.hooks import adapter, store_upgrade
from eunoe.store import integrity, schema
from eunoe.store.database import STORE_VERSION
from eunoe.version import VERSION

RECORDED = released.recorded("laptop")
MEMORIES = RECORDED["memories"]
for each in MEMORIES.values():
    if each["project"] != "shop":
        del each["state"]  # it needs the project's checkout, which has moved and is not visited
NUMBER = {memory["title"]: memory["id"] for memory in MEMORIES.values()}
PINNED = NUMBER["Invoice totals round half-even"]
CPP_STYLE = [memory["id"] for memory in MEMORIES.values() if memory["title"] == "C++ style"]  # sync made two of it


@pytest.fixture
def folder(tmp_path):
    released.unpack(tmp_path / "ada", "homes", "remote")
    return tmp_path / "ada"


@pytest.fixture
def spooled(folder):
    """The laptop as the release left it, with a prompt waiting in the spool."""
    return released.machine(folder / "laptop")


@pytest.fixture
def laptop(spooled):
    """The laptop without that prompt, so that it holds exactly what was recorded."""
    shutil.rmtree(spooled.home / "spool")
    return spooled


@pytest.fixture
def newcomer(folder):
    """A new machine, which has a clone of the shop and can reach the remote."""
    shutil.copytree(folder / "laptop/shop", folder / "new/shop")
    shutil.copy(folder / "laptop/.gitconfig", folder / "new")
    return released.machine(folder / "new").at(EUNOE_SEMANTIC_SEARCH="off")


def store_version(path):
    return db_damage.sql(path, "PRAGMA user_version")[0][0]


def backups(eunoe):
    """The reason and the store's version of each backup, newest first."""
    return [(each["reason"], store_version(each["path"])) for each in eunoe.json("backup", "list")["backups"]]


def problems(eunoe):
    """What doctor finds, but for there being no agent set up."""
    checks = doctor(eunoe)["checks"]
    return [check for check in checks if check["severity"] in ("warning", "error") and check["code"] != "hosts"]


def changed_memories(eunoe, ignoring=()):
    return differences(MEMORIES, read_memories(in_process(eunoe)), ignoring)


def titles(eunoe):
    return {memory["title"] for memory in read_memories(in_process(eunoe)).values()}


def prompts(export):
    return {session["id"]: session["prompts"] for session in export["sessions"]}


def exported(eunoe):
    return json.loads(eunoe("export", "-", "--all-projects"))


def released_export():
    return json.loads((VERSION1 / "export.json").read_text("utf-8"))


def differences_from_the_export(eunoe):
    """An export has what no other command shows: every prompt and edit, and each version's uid and parents."""
    return differences(released_export(), exported(eunoe), ignoring=("eunoe_export", "folders"))


def test_the_home_shows_all_that_the_release_showed(request, monkeypatch):
    released.set_clock(monkeypatch)  # a conversation leaves the inbox with age
    laptop = in_process(request.getfixturevalue("laptop"))
    shown = json.dumps(read_everything(laptop))
    now = json.loads(shown.replace(laptop.home.as_posix(), f"{WRITTEN_IN}/laptop/.eunoe"))
    assert differences(RECORDED, now, ignoring=["folders"]) == []
    for before, after in zip(RECORDED["projects"]["projects"], now["projects"]["projects"], strict=True):
        assert set(before["folders"]) <= set(after["folders"])
    assert differences_from_the_export(laptop) == []
    assert store_version(laptop.home / "eunoe.db") == STORE_VERSION
    assert backups(laptop) == [("upgrade", 1), ("manual", 1), ("manual", 1)]
    assert problems(laptop) == []


def test_the_indexes_of_the_home_still_find_memories_turns_and_files(laptop):
    assert laptop.found("tax office")[0] == PINNED
    assert laptop.found("請求書") == [NUMBER["Facturas en español"]]
    assert "cent short" in laptop.json("history", "search", "cent short")["results"][0]["snippet"]
    assert "releasing.md" in laptop("files", "search", "releases")
    assert PINNED in [memory["id"] for memory in laptop.json("why", "billing/invoice.py")["memories"]]


def test_work_goes_on_in_the_home(laptop):
    assert laptop.save("After the upgrade", "Saving works.") == max(NUMBER.values()) + 1
    assert laptop.save("Rounding", "Totals round to five cents.", "--topic", "billing/rounding") == PINNED
    assert laptop.json("show", PINNED)["version"] == 3
    assert laptop.save("C++ style", "Headers use include guards.", "--topic", "style/c++") in CPP_STYLE
    laptop("restore", NUMBER["The cart lives in Redis"])
    assert laptop.found("redis") == [NUMBER["The cart lives in Redis"]]

    laptop("inbox", "approve", "--all")
    assert laptop.found("database connection")
    laptop("reflect", "undo", 3)
    assert laptop.json("show", NUMBER["Use pnpm"])["deleted_at"]

    tags = next(each for each in RECORDED["file_log"]["commits"] if each["reason"] == "Releases moved to tags")
    laptop("files", "revert", tags["commit"])
    assert "from main" in laptop("files", "show", "projects/shop/releasing.md")
    assert laptop.at(laptop.folder.parent / "private").hook("SessionStart") == "", "the folder is still switched off"
    assert problems(laptop) == []


def test_importing_the_same_sources_again_adds_nothing(laptop):
    for source in ("notes/packing.md", "memories.jsonl"):
        laptop("import", laptop.folder.parent / source)
    laptop("history", "import")
    now = read_everything(in_process(laptop))
    assert now["stats"] == RECORDED["stats"]
    assert differences(RECORDED["history"], now["history"]) == []


@pytest.mark.parametrize(
    ("file", "migrations"),
    [("eunoe.db", schema.MIGRATIONS), ("history.db", storage.MIGRATIONS), ("assistant/state.db", state.MIGRATIONS)],
    ids=["store", "history", "assistant"],
)
def test_a_released_migration_is_never_edited(laptop, file, migrations):
    released_tables = db_damage.sql(laptop.home / file, "SELECT sql FROM sqlite_schema WHERE sql NOTNULL")
    assert integrity.statements(migrations[0]) == {sql for (sql,) in released_tables}


def test_the_version_is_higher_than_the_released_one():
    """Otherwise a worker of that release would go on answering hooks, since only a higher version replaces it."""
    assert tuple(map(int, VERSION.split("."))) > (0, 1, 0)


def test_a_hook_that_opens_the_home_first_upgrades_it_and_replays_the_spool(spooled):
    assert PINNED in listed(spooled.hook("SessionStart", "next"))
    assert store_version(spooled.home / "eunoe.db") == STORE_VERSION
    assert not list(spooled.home.glob("spool/*"))
    gift_cards = spooled.json("show", spooled.found("gift cards")[0])
    assert (gift_cards["content"], gift_cards["project"]) == ("gift cards never expire", "shop")
    assert changed_memories(spooled) == []
    assert problems(spooled) == []


def test_hooks_that_open_the_home_at_once_upgrade_it_once_and_lose_no_prompt(laptop):
    said = {f"s{n}": f"remember this: shelf {n} holds parcels for route {n}" for n in range(6)}
    with ThreadPoolExecutor(len(said)) as pool:
        list(pool.map(lambda session: laptop.hook("UserPromptSubmit", session, prompt=said[session]), said))
    laptop("doctor", "spool", "--repair")
    kept = prompts(exported(laptop))
    assert {session: [prompt["text"] for prompt in kept[session]] for session in said} == {
        session: [text] for session, text in said.items()
    }
    assert len(laptop.found("parcels")) == len(said)
    assert backups(laptop).count(("upgrade", 1)) == 1
    assert changed_memories(laptop, ignoring=["relations"]) == []


@pytest.fixture
def large(laptop):
    """A store that a hook leaves to another process to upgrade."""
    laptop.sql("INSERT INTO meta VALUES ('ballast', hex(zeroblob(3000000)))")
    return laptop


def test_the_first_session_is_briefed_from_a_large_store_once_it_is_upgraded(large, monkeypatch):
    monkeypatch.setattr(store_upgrade, "_WAIT", 60)
    payload = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(large.folder)}
    reply = adapter.answer(str(large.home), "claude-code", json.dumps(payload).encode(), str(large.folder))
    assert PINNED in listed(json.loads(reply)["hookSpecificOutput"]["additionalContext"])


@pytest.mark.slow
def test_a_prompt_is_kept_while_the_upgrade_of_a_large_store_has_to_wait(large):
    with large.locked():
        large.hook("UserPromptSubmit", "next", prompt="remember this: vouchers are single-use")
        assert store_version(large.home / "eunoe.db") == 1
    eventually(lambda: store_version(large.home / "eunoe.db") == STORE_VERSION)
    large.hook("SessionStart", "later")
    assert len(large.found("vouchers")) == 1
    assert changed_memories(large) == []


def test_the_backup_restores_on_a_new_machine(newcomer, tmp_path):
    backup = released.unpack_backup(tmp_path)
    original = backup.read_bytes()
    newcomer("backup", "restore", backup)
    assert changed_memories(newcomer) == []
    assert differences(prompts(released_export()), prompts(exported(newcomer))) == []
    assert newcomer.found("tax office")[0] == PINNED
    assert problems(newcomer) == []
    assert backup.read_bytes() == original


@pytest.mark.slow
@pytest.mark.parametrize("reason", ["manual", "upgrade"])
def test_an_old_backup_restores_over_the_upgraded_store(laptop, reason):
    newer = laptop.save("After the upgrade", "This is in no backup.")
    backup = next(each for each in laptop.json("backup", "list")["backups"] if each["reason"] == reason)
    laptop("backup", "restore", backup["name"])
    assert "After the upgrade" not in titles(laptop)
    assert changed_memories(laptop) == []
    assert differences_from_the_export(laptop) == []
    assert laptop.save("After the restore", "No number is used twice.") > newer
    assert problems(laptop) == []


@pytest.mark.slow
@pytest.mark.parametrize("is_upgraded", [False, True], ids=["before the upgrade", "after the upgrade"])
@pytest.mark.parametrize("damaged", ["sqlite_schema", "memories", "versions", "passages"])
def test_a_damaged_store_is_repaired_from_an_old_backup(laptop, is_upgraded, damaged):
    if is_upgraded:
        laptop("stats")
    db_damage.corrupt_root(laptop.home / "eunoe.db", damaged)
    assert "store" in [repair["code"] for repair in doctor(laptop, "--repair")["repairs"]]
    assert changed_memories(laptop) == []
    assert differences_from_the_export(laptop) == []
    assert problems(laptop) == []


def test_an_old_store_that_has_lost_its_header_is_still_migrated(laptop):
    shutil.rmtree(laptop.home / "backups")
    db_damage.corrupt_page(laptop.home / "eunoe.db", 1)
    laptop("doctor", "store", "--repair")
    assert changed_memories(laptop) == []
    # Only the migration tells that the release's `style/c` may have been `style/c++`.
    assert laptop.json("save", "C++ style", "Use include guards.", "--topic", "style/c++")["id"] in CPP_STYLE


def test_the_export_imports_whole(newcomer):
    newcomer("import", VERSION1 / "export.json")
    assert changed_memories(newcomer, ignoring=[*released.OF_THE_CHECKOUT, "id"]) == []
    assert differences_from_the_export(newcomer) == []
    assert problems(newcomer) == []


def test_importing_the_export_into_its_own_home_changes_nothing(laptop):
    laptop("import", VERSION1 / "export.json")
    assert differences_from_the_export(laptop) == []


def test_a_new_device_gets_all_that_is_on_the_remote(newcomer):
    newcomer("sync", "init", REMOTE, "--prompts", "--history", "--manual", "--yes")
    now = read_everything(in_process(newcomer))
    sent = {
        number: memory
        for number, memory in MEMORIES.items()
        if memory["project"] != "portal" and memory["title"] != "Not yet sent"
    }
    assert differences(as_synced(sent), as_synced(now["memories"])) == []
    others = [memory for memory in now["memories"].values() if memory["uid"] not in as_synced(sent)]
    assert [memory["title"] for memory in others if not memory["deleted_at"]] == ["Not yet pulled"]
    assert now["files"] == RECORDED["files"]
    received = prompts(exported(newcomer))
    for session, said in prompts(released_export()).items():
        assert {each["text"] for each in said} - {"[erased]"} <= {each["text"] for each in received[session]}
    for session, page in RECORDED["history"].items():
        assert {turn["text"] for turn in page["turns"]} <= {turn["text"] for turn in now["history"][session]["turns"]}
    assert newcomer.files_holding("zanzibar") == []
    assert problems(newcomer) == []


def arrive_by(way, newcomer):
    """Brings the release's memories to a new machine."""
    if way == "upgrade":
        shutil.copytree(newcomer.home.parents[1] / "laptop/.eunoe", newcomer.home)
    elif way == "backup":
        newcomer("backup", "restore", released.unpack_backup(newcomer.home.parent))
    elif way == "export":
        newcomer("import", VERSION1 / "export.json")
    else:
        newcomer("sync", "init", REMOTE, "--manual", "--yes")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["upgrade", "backup", "export", "sync"])
def test_what_the_released_assistant_learned_reaches_no_coding_agent(newcomer, way):
    arrive_by(way, newcomer)
    assert newcomer.found("sumatriptan"), "the user still has it"
    told = newcomer.hook("SessionStart", "next")
    told += newcomer.hook("UserPromptSubmit", "next", prompt="What does Ada take for migraines, and Grace avoid?")
    assert "Short answers" in told
    assert "The shop closes in August" in told
    assert [word for word in ("sumatriptan", "walnuts", "Sailing", "Kyoto") if word in told] == []


@pytest.mark.slow
def test_the_old_homes_go_on_syncing(laptop, folder):
    desktop = released.machine(folder / "desktop")
    laptop("edit", PINNED, "--content", "Totals round to five cents.")
    for device in (laptop, desktop, laptop):
        device("sync")
    assert "Not yet pulled" in titles(laptop)
    assert titles(laptop) - titles(desktop) == {"The portal launches in May"}, "its project is still left out"
    rounding = desktop.json("show", desktop.found("five cents")[0])
    assert (rounding["uid"], rounding["version"], rounding["pinned"]) == (MEMORIES[str(PINNED)]["uid"], 3, True)
    untouched = {number: memory for number, memory in MEMORIES.items() if memory["id"] != PINNED}
    assert differences(untouched, read_memories(in_process(laptop))) == []
    assert read_files(laptop) == read_files(desktop) == RECORDED["files"]
    assert laptop.files_holding("zanzibar") == laptop.files_holding("quillon") == []
    assert problems(laptop) == problems(desktop) == []


def copy_over_the_store(eunoe, earlier):
    shutil.copy(earlier / "backup.db", eunoe.home / "eunoe.db")
    eunoe("stats")


WAYS_BACK = {
    "restoring a backup": lambda eunoe, earlier: eunoe("backup", "restore", earlier / "backup.db"),
    "copying a backup over the store": copy_over_the_store,
    "importing an export": lambda eunoe, earlier: eunoe("import", earlier / "export.json"),
    "importing the transcripts": lambda eunoe, _: eunoe("history", "import"),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_BACK)
def test_what_the_release_erased_stays_erased(laptop, way):
    earlier = laptop.folder.parent / "before-erasing"
    assert all(b"Zanzibar" in path.read_bytes() for path in earlier.iterdir())
    WAYS_BACK[way](laptop, earlier)
    assert laptop.files_holding("zanzibar") == []
    assert "Quillon" not in laptop("history", "show", "theme")
    assert laptop.json("show", PINNED)["content"] == MEMORIES[str(PINNED)]["content"]


def test_a_history_that_is_made_anew_leaves_out_what_the_release_forgot(laptop):
    (laptop.home / "history.db").unlink()
    laptop("history", "import")
    assert laptop.json("history", "search", "cent short")["results"]
    assert laptop.files_holding("zanzibar") == laptop.files_holding("quillon") == []


ERASURES = {
    "a memory with versions and a verdict": (["delete", PINNED, "--hard", "--yes"], "rejects other totals"),
    "a memory from a prompt": (["delete", 18, "--hard", "--yes"], "above 500 euros"),
    "a memory from a reflection": (["delete", 22, "--hard", "--yes"], "holds the ledger lock"),
    "a memory that sync forked": (["delete", 31, "--hard", "--yes"], "comments are blue"),
    "earlier versions": (["delete", PINNED, "--hard", "--earlier-versions", "--yes"], "rounds half-up"),
    "a word": (["forget", "webhooks", "--hard", "--yes"], "webhooks"),
    "a session": (["session", "delete", "rounding", "--yes"], "cent short"),
    "a session's turns": (["history", "forget", "--session", "rounding", "--apply"], "cent short"),
    "a project": (["projects", "delete", "journal", "--yes"], "markdown file with a date"),
}


@pytest.mark.slow
@pytest.mark.parametrize("erased", ERASURES)
def test_erasing_in_the_upgraded_home_cleans_its_old_backups_and_keeps_them(laptop, erased):
    command, text = ERASURES[erased]
    laptop("stats")
    assert len([name for name in laptop.files_holding(text) if name.startswith("eunoe-")]) == 3
    laptop(*command)
    assert laptop.files_holding(text) == []
    assert backups(laptop) == [("upgrade", 1), ("manual", 1), ("manual", 1)]
    left = titles(laptop)
    laptop("backup", "restore")
    assert titles(laptop) == left
    assert problems(laptop) == []


def on_the_remote(folder):
    return git(folder / "remote.git", "log", "--all", "--patch", "--text")


def test_purging_a_file_reaches_the_versions_that_the_release_synced(laptop, folder):
    path, text = "projects/shop/releasing.md", "cut from a tag"
    assert text in on_the_remote(folder)
    laptop("files", "rm", path)
    laptop("files", "purge", path, "--yes")
    assert laptop.files_holding(text) == []
    assert backups(laptop) == [("upgrade", 1), ("manual", 1), ("manual", 1)]
    desktop = released.machine(folder / "desktop")
    for device in (laptop, desktop):
        device("sync")
    assert text not in on_the_remote(folder) + git(desktop.home / "files", "log", "--all", "--patch")
    assert desktop.files_holding(text) == []


def test_erasing_in_the_upgraded_home_cleans_the_old_records_on_the_remote(laptop, folder):
    assert "rejects other totals" in on_the_remote(folder)
    laptop("delete", PINNED, "--hard", "--yes")
    laptop("sync")
    assert "rejects other totals" not in on_the_remote(folder)
    assert "every Tuesday morning" in on_the_remote(folder)
