import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_remotes import git_bytes, in_home
from support import eventually, git

import eunoe as api
from eunoe.store import changes, faults
from eunoe.sync.engine import sync_lock
from eunoe.sync.git import git_command, git_sync
from eunoe.sync.remotes import FAILURES_BEFORE_FAULT, GIT, GitConfig
from eunoe.system import clock, jobs, locks
from eunoe.system.progress import no_progress


def count(here):
    return here.db.value("SELECT count(*) FROM memories")


def program(folder, name, script):
    (folder / "bin").mkdir(exist_ok=True)
    (path := folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    return path


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_two_machines_join_and_erased_text_is_nowhere_though_its_writer_is_gone(machine, bare, shop):
    git(shop, "push", "-q", bare, "main")
    a, b, c = map(machine, "abc")
    a.save("Vault", "The quokka guards it.")
    a.save("Other", "This one stays.", "--scope", "personal")
    assert "not encrypted" in a("sync", "init", "../remote.git", "--manual")
    for other in (b, c):
        other("sync", "init", bare, "--manual")
    (id,) = b.found("quokka")
    b("delete", id, "--hard", "--yes")
    assert b"quokka" not in in_home(b.home)
    b("sync", "push")
    c("sync", "pull")
    c("sync")
    assert b"quokka" not in bare.everything() + in_home(b.home) + in_home(c.home)
    assert c.json("stats")["memories"] == 1
    assert git_bytes(bare.path, "rev-parse", "main").decode().strip() == git(shop, "rev-parse", "main")
    assert not [path for path in b.home.rglob("*") if path.stat().st_mode & 0o077]


def test_an_emptied_remote_is_filled_again_with_every_devices_memories(device, bare, sync):
    a, b, c = map(device, "abc")
    api.save(a, "From a", "a is lost later")
    api.save(b, "From b", "b goes on")
    sync(bare, a, b)
    bare.wipe()
    shutil.rmtree(Path(b.home, "sync", "git", "objects"))
    sync(bare, b, c)
    assert count(b) == count(c) == 2
    assert sync(bare, a).sent == 0


def test_an_erasure_makes_no_device_start_over_or_change_its_id(device, bare, sync):
    a, b = device("a"), device("b")
    for n in range(3):
        api.save(a, f"Note {n}", f"word{n}")
        sync(bare, a, b)
    first = changes.device_id(a.db)
    api.erase(b, 1)
    api.save(a, "Unsent", "word3")
    sync(bare, b)
    position = a.db.value("SELECT position FROM channels")
    assert not any(bare.remote(a.home).transport.open(first, position))
    sync(bare, a, b)
    assert (count(a), count(b), changes.device_id(a.db)) == (3, 3, first)
    assert b"word0" not in bare.everything() + in_home(Path(a.home))


def test_a_clone_of_a_whole_disk_notices_on_the_remote(device, bare, sync, tmp_path):
    api.save(a := device("a"), "First", "first")
    sync(bare, a)
    a.db.truncate_wal()
    shutil.copytree(a.home, tmp_path / "b")
    (b := device("b")).db.run("DELETE FROM meta WHERE name = 'place'")
    for here in (a, b):
        api.save(here, here.home[-1], f"only {here.home[-1]}")
    sync(bare, a, b, a)
    assert count(a) == count(b) == 3
    assert changes.device_id(a.db) != changes.device_id(b.db)


@pytest.mark.slow
def test_it_syncs_by_itself_after_a_save_until_it_is_turned_off(machine, bare):
    a = machine("a")
    a("sync", "init", bare)
    a.save("Quokka", "Saved after joining.")
    eventually(lambda: b"Quokka" in bare.everything() and not locks.is_held(str(a.home / jobs.SYNC_LOCK)))
    assert a.json("sync", "status")["unsent"] == 0
    a("sync", "off")
    a.save("Wombat", "Saved after leaving.")
    assert not list((a.home / "sync").iterdir())
    assert "sync init" in a.refused("sync")


def test_failures_back_off_and_a_lasting_one_is_a_fault(device, bare, monkeypatch):
    a, started, waits = device("a"), [], []
    monkeypatch.setattr(jobs, "spawn", lambda _, name, home, env: started.append(name))
    git_sync.configure(a.home, GitConfig(str(bare)))
    shutil.rmtree(bare.path)
    for _ in range(FAILURES_BEFORE_FAULT):
        assert not faults.since(a.home, 0)
        with pytest.raises(api.Unavailable):
            git_sync.sync(a, no_progress)
        waits.append(round((Path(a.home, jobs.SYNC.due_file).stat().st_mtime - clock.now()) / 60))
    api.save(a, "Offline", "Still saved.")
    assert (waits, started, len(faults.since(a.home, 0))) == ([1, 2, 4], [], 1)
    jobs.SYNC.schedule(a.home, -1)
    for _ in range(2):
        jobs.start_if_due(a.home)
    assert started == ["sync"]
    bare.wipe()
    assert git_sync.sync(a, no_progress).sent
    assert not GIT.backoff.failure(a.home)


def test_projects_are_left_out_and_taken_back_in(machine, bare):
    a = machine("a")
    a.save("Quokka", "Under NDA.")
    assert "no project" in a.refused("sync", "init", bare, "--leave-out", "shoop")
    assert a.json("sync", "init", bare, "--leave-out", "shop", "--manual")["leaving"][1]["left_out"]
    assert b"Quokka" not in bare.everything()
    a("sync", "off")
    a("sync", "init", bare, "--manual")
    assert b"Quokka" not in bare.everything()
    assert a.json("sync", "config", "--include", "shop")["left_out"] == []
    a("sync")
    assert b"Quokka" in bare.everything()


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_the_users_ssh_and_url_settings_work_and_credentials_are_never_shown(machine, bare, tmp_path):
    url = "https://ada:s3cr3t-word@git.invalid/memories.git"
    ssh = program(tmp_path, "myssh", 'for last; do :; done; exec sh -c "$last"')
    git(tmp_path, "config", "--global", f"url.ssh://box{bare}.insteadOf", url)
    git(tmp_path, "config", "--global", "core.sshCommand", ssh)
    git(tmp_path, "config", "--global", "push.gpgSign", "true")
    git(tmp_path, "config", "--global", "remote.origin.pushurl", tmp_path / "elsewhere.git")
    a = machine("a").at(GIT_SSH_VARIANT="simple")
    a.save("Quokka", "Goes through ssh.")
    said = a("sync", "init", url, "--manual")
    assert b"Quokka" in bare.everything()
    program(tmp_path, "myssh", f"echo 'no access to {url} for s3cr3t-word' >&2; exit 1")
    said += a.refused("sync") + a("sync", "status")
    assert "no access to https://git.invalid/memories.git" in said
    assert "s3cr3t" not in said
    assert a.files_holding("s3cr3t") == ["git.json"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@host/a.git?key=x", "https://host/a.git"),
        ("https://ada:p@ss@host:8443/a.git", "https://host:8443/a.git"),
        ("https://ada:pa/ss@host/a.git", "https://host/a.git"),
        ("ssh://git@host:22/a.git", "ssh://git@host:22/a.git"),
        ("git@host:a.git", "git@host:a.git"),
    ],
)
def test_an_address_is_shown_without_its_secret(url, shown):
    assert git_command.redact_url(url) == shown


@pytest.mark.parametrize("is_private", [True, False])
@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_github_gets_a_private_repository(machine, bare, tmp_path, is_private):
    facts = f'{{"isPrivate": {str(is_private).lower()}, "url": "unused", "sshUrl": "{bare}"}}'
    made = tmp_path / "made"
    cases = f"create) echo \"$@\" > {made};; view) test -e {made} && echo '{facts}';; get) echo ssh;;"
    gh = program(tmp_path, "gh", f"case $2 in {cases} esac")
    a = machine("a").at(PATH=f"{gh.parent}{os.pathsep}{os.environ['PATH']}")
    done = a.run("sync", "init", "--github", "--manual")
    assert "eunoe-memories --private" in made.read_text()
    assert (done.returncode == 0, "is public" in done.stderr) == (is_private, not is_private)


def test_a_remote_that_refuses_forced_pushes_says_what_is_left_and_stalls_nothing(device, bare, sync, monkeypatch):
    a, b, woken = device("a"), device("b"), []
    api.save(a, "Vault", "The quokka guards it.")
    sync(bare, a)
    git(bare.path, "config", "receive.denyNonFastForwards", "true")
    api.erase(a, 1)
    api.save(a, "Later", "This one arrives.")
    monkeypatch.setattr("eunoe.embeddings.worker_client.wake", lambda home, _: woken.append(home))
    for here in (a, b):
        with pytest.raises(api.Unavailable, match="erased text is still there"):
            sync(bare, here)
    assert (count(b), woken) == (1, [b.home])
    git(bare.path, "config", "receive.denyNonFastForwards", "false")
    sync(bare, b, a)
    assert b"quokka" not in bare.everything()


def test_joining_and_erasing_run_git_no_more_often_for_many_branches(device, bare, sync, monkeypatch):
    runs, real = [], git_command.run
    monkeypatch.setattr(git_command, "run", lambda *arguments: runs.append(1) or real(*arguments))

    def cost(name, branches):
        for _ in range(branches):
            with a.db.write():
                changes.renew_device(a.db)
            api.save(a, f"Note {count(a)}", f"word{count(a)}")
            sync(bare, a)
        runs.clear()
        sync(bare, new := device(name))
        assert count(new) == count(a)
        api.erase(new, new.db.value("SELECT id FROM memories"))
        sync(bare, new)
        spent = len(runs)
        sync(bare, a)
        return spent

    a = device("a")
    first, few, many = cost("b", 1), cost("c", 1), cost("d", 4)
    assert first <= few == many  # the first had no erasure to check


def test_the_cache_of_a_machine_that_only_sends_is_packed(device, bare, sync, tmp_path):
    git(tmp_path, "config", "--global", "fastimport.unpackLimit", "0")
    git(tmp_path, "config", "--global", "gc.autoPackLimit", "2")
    a = device("a")
    for n in range(5):
        api.save(a, f"Note {n}", f"word{n}")
        sync(bare, a)
    assert len(list(Path(a.home, jobs.SYNC_CACHE).rglob("*.pack"))) <= 2


def test_a_command_says_that_it_waits_for_another_cycle(machine):
    (a := machine("a"))("sync", "status")
    with sync_lock.hold(str(a.home)):
        env = os.environ | a.env
        process = subprocess.Popen(["eunoe", "sync", "off"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert b"Another process is syncing" in process.stderr.readline()
    assert b"Sync is off" in process.communicate()[0]


@pytest.mark.skipif(os.name != "posix", reason="the stand-in environment is made of scripts")
def test_the_installer_joins_sync_unattended_and_fails_if_it_cannot(machine, bare, user_home, tmp_path):
    a, box = machine("a"), machine("box")
    a.save("Quokka", "Saved at home.")
    a("sync", "init", bare, "--manual")
    (environment := user_home / ".local/share/eunoe/env").mkdir(parents=True)
    for name in ("python", "pip"):  # so that it builds and installs nothing
        program(environment, name, "")
    program(environment, "eunoe", f'[ "$1" = demo ] || exec "{shutil.which("eunoe")}" "$@"')
    (environment / "git").symlink_to(shutil.which("git"))  # and finds no agent of whoever runs this

    def install(remote):
        command = [sys.executable, Path(__file__).parents[2] / "install.py", "--yes", "--no-model", "--sync", remote]
        env = os.environ | box.env | {"PATH": str(environment)}
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True).returncode

    assert install(tmp_path / "missing.git") != 0
    assert install(bare.path) == 0
    assert box.found("quokka")
    assert box.json("sync", "status")["background"]


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_a_remote_that_hangs_is_given_up(device, tmp_path, monkeypatch):
    monkeypatch.setattr(git_command, "_TIMEOUT_OF_LISTING", 0.3)
    monkeypatch.setenv("GIT_SSH", str(program(tmp_path, "ssh", "sleep 600")))
    a = device("a")
    with pytest.raises(api.Unavailable, match="did not answer"):
        git_sync.configure(a.home, GitConfig("box.invalid:memories.git"), check=True)
    assert not GIT.read(a.home)


def test_an_erasure_says_first_that_it_reaches_every_machine(machine, bare):
    (a := machine("a")).save("Vault", "The quokka guards it.")
    assert "all your machines" not in a("forget", "quokka", "--hard")
    a("sync", "init", bare, "--manual")
    assert "all your machines" in a("forget", "quokka", "--hard")


def test_an_edit_of_a_memory_file_asks_for_a_cycle(tools, monkeypatch):
    monkeypatch.setattr(jobs, "sync_soon", (asked := []).append)
    tools("mem_file", command="create", path="notes.md", description="Notes", text="One.", reason="Begin")
    assert asked
