"""What `doctor` finds around a store that is whole."""

import os
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import db_damage
import pytest
from doctor_checks import doctor, finding, notice, run_here

import eunoe as api
from eunoe.store import faults, mounts
from eunoe.system import clock


def test_an_imports_old_dates_make_no_backup_overdue(eunoe):
    eunoe.save("Zanzibar", "Text")
    eunoe("session", "start", "s")
    eunoe.sql("UPDATE sessions SET started_at = 1")
    assert finding(eunoe, "backups")["severity"] == "ok"
    os.utime(eunoe.home / "eunoe.numbers", (1, 1))
    assert finding(eunoe, "backups")["severity"] == "warning"


def test_doctor_leaves_a_healthy_store_as_it_was(eunoe, tools):
    eunoe.save("Zanzibar", "Text")
    before = eunoe.sql("SELECT * FROM meta, changes, sqlite_sequence")
    assert doctor(eunoe, "--repair")["repairs"] == []
    assert tools("mem_doctor", check="write").startswith("Healthy.\nwrite: ok.")
    assert eunoe.sql("SELECT * FROM meta, changes, sqlite_sequence") == before
    status = eunoe.json("status")
    assert (status["healthy"], status["project"], status["memories"]) == (True, "shop", 1)


def test_a_newer_store_is_not_repaired(eunoe):
    eunoe.save("Zanzibar", "Text")
    eunoe.sql("PRAGMA user_version = 99")
    assert "eunoe update" in eunoe.run("doctor", "--repair").stdout
    assert not (eunoe.home / "damaged").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_open_files_are_made_private_and_the_users_own_are_left(eunoe, tmp_path):
    (shared := tmp_path / "shared").mkdir(0o755)
    (shared / "mine.txt").touch(0o644)
    for each, mode in ((eunoe, 0o700), (eunoe.at(EUNOE_HOME=str(shared)), 0o755)):
        home = shared if each.env else eunoe.home
        each.save("A", "B")
        home.chmod(0o755)
        (home / "eunoe.db").chmod(0o644)
        assert finding(each, "permissions")["severity"] == "warning"
        each("doctor", "--repair")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "eunoe.db")] == [mode, 0o600]
    assert stat.S_IMODE((shared / "mine.txt").stat().st_mode) == 0o644


@pytest.mark.parametrize(("kind", "severity"), [("nfs4", "warning"), ("fuse.sshfs", "warning"), ("ext4", "ok")])
def test_a_home_on_a_network_mount_is_a_finding(eunoe, user_home, monkeypatch, kind, severity):
    assert mounts.listing()
    monkeypatch.setattr(mounts, "listing", lambda: [(user_home.anchor, ["nfs"]), (str(user_home.resolve()), [kind])])
    with api.open() as here:
        assert here.db.uses_wal() == (severity == "ok")
    assert run_here(eunoe, "disk").checks[0].severity == severity


def test_a_home_that_was_moved_to_a_network_mount_gives_up_its_log_and_works(eunoe, user_home, monkeypatch):
    def modes():
        paths = [*eunoe.home.glob("*.db"), *eunoe.home.glob("code/*.db")]
        return [db_damage.sql(path, "PRAGMA journal_mode")[0][0] for path in paths]

    eunoe.save("Quokka", "Text")
    eunoe("code", "index")
    eunoe("backup")
    with monkeypatch.context() as moved:
        moved.setattr(mounts, "listing", lambda: [(user_home.anchor, ["cifs"])])
        assert not run_here(eunoe, "disk").healthy
        with eunoe.locked("SELECT * FROM meta"):
            assert "Close your agents" in run_here(eunoe, "disk", repair=True).checks[0].detail
        assert run_here(eunoe, "disk", repair=True).healthy
    later = eunoe.save("Zanzibar", "Text")
    eunoe("backup", "restore", eunoe.json("backup", "restore")["set_aside"]["name"])
    eunoe("delete", later, "--hard", "--yes")
    assert (eunoe.files_holding("zanzibar"), eunoe.found("quokka"), modes()) == ([], [1], ["delete"] * 2)
    eunoe("doctor", "--repair")
    assert modes() == ["wal"] * 2


def test_each_hosts_entries_are_checked(eunoe, user_home):
    assert finding(eunoe, "hosts")["fix"] == "Run `eunoe setup`."
    eunoe("setup", "claude-code")
    eunoe.hook("SessionStart")
    assert finding(eunoe, "hosts")["severity"] == "ok"
    (user_home / ".claude" / "settings.json").write_text("{}")
    assert "eunoe setup --refresh" in finding(eunoe, "hosts")["fix"]
    (user_home / ".claude" / "settings.json").write_text("{")
    assert finding(eunoe, "hosts")["severity"] == "error"
    (user_home / ".claude.json").unlink()
    assert "eunoe setup claude-code" in finding(eunoe, "hosts")["fix"]


@pytest.mark.parametrize(("days_ago", "severity"), [((8, 4, 0), "warning"), ((8, 0, 0), "ok"), ((30, 20, 10), "ok")])
def test_a_week_of_edits_with_no_save_is_a_finding(eunoe, days_ago, severity):
    eunoe("session", "start", "s")
    for n, days in enumerate(days_ago):
        eunoe.sql("INSERT INTO edits VALUES ('s', ?, ?)", f"{n}.py", time.time() - days * clock.DAY)
    eunoe.load({"title": "An import is no save"})
    assert finding(eunoe, "saves")["severity"] == severity
    eunoe.save("A", "B")
    assert finding(eunoe, "saves")["severity"] == "ok"


def test_faults_that_are_logged_at_the_same_moment_are_all_kept(tmp_path):
    together = Barrier(20)

    def fail(number):
        together.wait()
        faults.record(str(tmp_path), "hook", OSError(f"fault {number}"))

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(fail, range(20)))
    assert sorted(int(line.split()[-1]) for line in faults.since(str(tmp_path), 0)) == list(range(20))


def test_a_lasting_failure_is_told_once_and_a_passing_one_never(eunoe):
    for _ in range(3):
        eunoe("hook", "claude-code", stdin="nonsense")
    assert notice(eunoe, "a") == ""
    log = eunoe.home / "faults.log"
    log.write_text(f"{clock.iso(time.time() - 2 * clock.DAY)} hook 'claude-code': The same.\n{log.read_text()}")
    assert "not a JSON object" in (told := notice(eunoe, "b"))
    assert "`eunoe doctor`" in told
    assert notice(eunoe, "c") == ""
