"""A full disk or a kill is named as the cause, and leaves nothing in the way of the next try."""

import os
import shutil
import sys
import time
from contextlib import contextmanager

import pytest
from support import git, write

from eunoe.store import announcements
from eunoe.sync.engine import sync_lock
from eunoe.system import git_runner, jobs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on files' sizes, and sh")


@contextmanager
def no_room():
    """No file can grow, in this process or in those that it starts."""
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def with_git_failing(eunoe, command, script):
    write(
        folder := eunoe.folder.parent / "bin", {"git": f'#!/bin/sh\ncase " $* " in *" {command} "*) {script};; esac\n'}
    )
    with (folder / "git").open("a") as file:
        file.write(f'exec "{shutil.which("git")}" "$@"\n')
    (folder / "git").chmod(0o700)
    return eunoe.at(PATH=f"{folder}{os.pathsep}{os.environ['PATH']}")


MISHAPS = [("kill -9 $$", "killed"), ("echo 'fatal: write error. Out of diskspace' >&2; exit 128", "disk is full")]


@pytest.fixture
def synced(eunoe, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    eunoe("sync", "init", tmp_path / "remote.git", "--manual", "--yes")
    eunoe.save("Unsent", "It has not left yet.")
    return eunoe


def test_a_store_that_cannot_grow_gives_the_systems_reason(eunoe):
    eunoe.save("Title", "Text")
    with no_room():
        told = eunoe.refused("save", "Title", "More")
    assert "File too large" in told


def test_sync_names_what_stopped_git_and_the_next_cycle_works(synced):
    for command in ("fast-import", "push"):
        for script, cause in MISHAPS:
            told = with_git_failing(synced, command, script).refused("sync")
            assert (cause in told, "without asking" in told) == (True, False), told
    assert synced.json("sync")["sent"]


def test_the_disk_is_asked_when_git_does_not_say_that_it_is_full(tmp_path, monkeypatch):
    folder, said, usage = str(tmp_path), b"error: failed to write new configuration file\n", shutil.disk_usage(tmp_path)
    assert git_runner.failure_hint(folder, 128, said) == ""
    assert "killed" in git_runner.failure_hint(folder, 128, b"Killed\nfatal: early EOF\n")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=4096))
    assert "disk is full" in git_runner.failure_hint(folder, 128, said)


def test_a_sync_that_was_killed_before_it_began_is_replaced_at_the_next_save(tmp_path, monkeypatch):
    started, home = [], str(tmp_path)
    monkeypatch.setattr(jobs, "spawn", lambda _, *arguments, env: started.append(arguments))
    jobs.SYNC.schedule(home)
    jobs.set_mtime(os.path.join(home, jobs.SYNC_STARTING), time.time() - 20)
    with sync_lock.hold(home):  # which it may be waiting for
        jobs.sync_soon(home)
    assert not started
    jobs.sync_soon(home)
    jobs.sync_soon(home)
    assert started == [("sync", home)]


def test_sync_gets_past_what_a_killed_git_left_in_its_copy_of_the_remote(synced):
    shutil.rmtree((cache := synced.home / "sync" / "git") / "objects")  # git makes this folder last
    assert synced.json("sync")["sent"]
    (ref,) = (cache / "refs" / "devices").iterdir()
    left = [f"refs/devices/{ref.name}.lock", "objects/pack/tmp_pack_x", "objects/pack/pack-1.keep"]
    write(cache, dict.fromkeys(left, ""))
    synced.save("Later", "So has this.")
    assert synced.json("sync")["sent"]
    assert not [name for name in left if (cache / name).exists()]


def test_memory_files_name_what_stopped_git_and_clear_up_after_it(eunoe):
    write(eunoe.home, {"files/notes.md": "A note", "files/.git/HEAD": "ref: refs/heads/main\n"})  # half made
    for command, (script, cause) in zip(("symbolic-ref", "fast-import"), MISHAPS, strict=True):
        assert cause in with_git_failing(eunoe, command, script).refused("files", "rm", "notes.md")
    (left := eunoe.home / "files/.git/objects/pack/tmp_pack_x").touch()
    os.utime(left, (1, 1))
    eunoe("files", "rm", "notes.md")
    assert not left.exists()


def test_an_erasure_takes_the_drafts_of_killed_processes_and_no_other_file(eunoe):
    id = eunoe.save("Vault", "The quokka guards it.")
    ours, others = ["spool/1-a.json.0123abcd.tmp", "faults.log.0123abcd.tmp"], ["thesis.doc.0123abcd.tmp"]
    write(eunoe.home, dict.fromkeys([*ours, *others, "settings.toml.89abcdef.tmp"], "The quokka guards it."))
    for name in ours + others:
        os.utime(eunoe.home / name, (1, 1))
    eunoe("delete", id, "--hard", "--yes")
    assert sorted(eunoe.files_holding("quokka")) == ["settings.toml.89abcdef.tmp", *others]  # one is being written


def test_the_user_is_told_when_what_they_asked_to_keep_is_lost(eunoe):
    eunoe.save("Title", "Text")
    payload = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "%s: quokkas are not mascots"}'
    with no_room():
        asked, other = (eunoe("hook", "claude-code", stdin=payload % each) for each in ("remember this", "hm"))
    assert ("Eunoe is not remembering" in asked, other) == (True, "")


def test_announcements_outlast_a_full_disk(tmp_path):
    for n in range(7):
        announcements.post(home := str(tmp_path), f"change {n}")
    with no_room():
        shown = announcements.take(home)
    assert shown + announcements.take(home) + announcements.take(home) == [f"Eunoe: change {n}" for n in range(7)]
