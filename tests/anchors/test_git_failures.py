"""A git that fails is never taken for a missing file or an empty history; what git simply lacks is no failure."""

import os
import shutil

import pytest
from support import commit, git, make_repo, write

import eunoe as api
from eunoe.system import git_runner

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh")

NET = "MAX_RETRIES = 3\n\n\ndef charge_card(card, amount):\n    return gateway.send(card, amount, MAX_RETRIES)\n"
FATAL, KILLED = "echo 'fatal: bad object' >&2; exit 128", "kill -9 $$"


@pytest.fixture
def break_git(tmp_path, monkeypatch):
    """Runs a script in place of one git command. Without arguments, git works again."""
    real = shutil.which("git")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def replace(command="none", script=FATAL):
        write(
            tmp_path, {"bin/git": f'#!/bin/sh\ncase " $* " in *" {command} "*) {script};; esac\nexec "{real}" "$@"\n'}
        )
        (tmp_path / "bin/git").chmod(0o700)

    return replace


def test_no_output_a_failure_a_timeout_and_no_git_are_four_things(shop, break_git, monkeypatch):
    assert git_runner.run(str(shop), "tag") == b""
    assert git_runner.run(str(shop), "grep", "walrus", allow=[1]) == b""
    with pytest.raises(git_runner.GitFailed) as failure:
        git_runner.run(str(shop), "log", "no-such-branch", allow=[1])
    assert (failure.value.status, "no-such-branch" in failure.value.output) == (128, True)
    break_git("tag", "exec sleep 600")
    with pytest.raises(git_runner.GitTimeout):
        git_runner.run(str(shop), "tag", timeout=0.1)
    monkeypatch.setenv("PATH", str(shop))
    with pytest.raises(git_runner.GitMissing):
        git_runner.run(str(shop), "tag")


@pytest.mark.parametrize(("mode", "name"), [("checkout", b"Grace\n"), ("remote", b"Grace\n"), ("isolated", b"")])
def test_only_an_isolated_git_ignores_the_users_settings(shop, user_home, monkeypatch, mode, name):
    write(user_home, {".gitconfig": "[user]\nname = Grace\n"})
    monkeypatch.setenv("GIT_DIR", str(user_home))  # as in another repository's git hook
    assert git_runner.run(str(shop), "config", "user.name", mode=mode, allow=[1]) == name
    assert git_runner.run(str(shop), "rev-parse", "--git-dir", mode=mode) == b".git\n"


@pytest.mark.parametrize("script", [FATAL, KILLED])
def test_a_definition_that_git_fails_to_search_for_is_not_gone(notes, shop, break_git, script):
    commit(shop, {"net.py": NET})
    id = notes.save("`charge_card()` in net.py retries")
    write(shop, {"net.py": "MAX_RETRIES = 3\n", "billing.py": NET})
    break_git("grep", script)
    assert (notes.state(id), "git grep failed" in notes.get(id).drift[0]) == ("unchecked", True)
    break_git()
    assert notes.state(id) == "moved"


def test_a_file_whose_history_git_fails_to_read_is_not_gone(notes, shop, break_git):
    commit(shop, {"net.py": NET})
    id = notes.save("Charging is in net.py")
    commit(shop, {"net.py": None, "billing.py": NET})
    break_git("log")
    assert notes.state(id) == "unchecked"
    break_git()
    assert notes.state(id) == "moved"


def test_a_memory_saved_while_git_fails_is_anchored_once_it_works(notes, shop, break_git):
    commit(shop, {"net.py": NET})
    break_git("ls-files")
    id = notes.save("`MAX_RETRIES` in net.py is 3")
    assert (notes.state(id), "fatal: bad object" in notes.get(id).drift[0]) == ("unchecked", True)
    with api.open() as here, pytest.raises(api.Unavailable, match="git ls-files failed"):
        api.check(here)
    break_git()
    write(shop, {"net.py": NET.replace("3", "5")})
    assert notes.state(id) == "changed"


def test_a_manual_is_not_passed_because_its_history_could_not_be_read(shop, break_git):
    commit(shop, {"net.py": NET, "AGENTS.md": "Call `charge_card()` to charge.\n"})
    commit(shop, {"net.py": "MAX_RETRIES = 3\n"})
    assert [claim.state for claim in api.check_file("AGENTS.md")] == ["gone"]
    break_git("blame")
    with pytest.raises(api.Unavailable, match="git blame failed"):
        api.check_file("AGENTS.md")


def test_code_is_not_indexed_without_the_users_ignore_file(eunoe, shop, break_git):
    commit(shop, {"net.py": NET})
    break_git("config")
    assert "git config failed" in eunoe.refused("code", "search", "charge")


def test_a_repository_without_commits_is_no_failure(notes, tmp_path):
    write(new := make_repo(tmp_path / "new", commit=False), {"net.py": NET, "AGENTS.md": "See net.py.\n"})
    git(new, "add", "-A")
    id = notes.save("`charge_card()` in net.py retries", new)
    assert [claim.state for claim in api.check_file(str(new / "AGENTS.md"))] == ["fresh"]
    write(new, {"net.py": None})
    assert notes.state(id, new) == "gone"


def test_a_commit_that_was_pruned_is_no_failure(notes, shop):
    git(shop, "switch", "-qc", "work")
    pruned = commit(shop, {"net.py": NET})
    id = notes.save(f"Charging is in net.py since {git(shop, 'rev-parse', pruned)}")
    git(shop, "switch", "-q", "main")
    git(shop, "branch", "-D", "work")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "--prune=now")
    assert notes.state(id) == "elsewhere"


def test_a_partial_clone_is_checked_without_its_old_files(notes, shop, tmp_path):
    commit(shop, {"net.py": NET, "AGENTS.md": "See net.py.\n"})
    commit(shop, {"net.py": f"{NET}# Paid.\n", "AGENTS.md": "See net.py.\n\nIt charges.\n"})
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", shop.as_uri(), partial := tmp_path / "partial")
    id = notes.save("`charge_card()` in net.py retries", partial)
    assert [claim.state for claim in api.check_file(str(partial / "AGENTS.md"))] == ["fresh"]
    commit(partial, {"net.py": "MAX_RETRIES = 3\n"})
    assert notes.state(id, partial) == "gone"


def test_a_setting_to_recurse_into_submodules_does_not_stop_the_search(notes, shop):
    git(shop, "config", "submodule.recurse", "true")
    commit(shop, {"net.py": NET})
    assert notes.cited("`charge_card()` retries") == {("symbol", "net.py")}


def test_a_setting_that_names_a_missing_file_of_revisions_does_not_stop_a_manuals_check(shop):
    git(shop, "config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    commit(shop, {"net.py": NET, "AGENTS.md": "Call `charge_card()` to charge.\n"})
    commit(shop, {"net.py": "MAX_RETRIES = 3\n"})
    assert [claim.state for claim in api.check_file("AGENTS.md")] == ["gone"]


def test_a_broken_ref_does_not_stop_a_check(notes, shop):
    commit(shop, {"src/net.py": NET, "AGENTS.md": "See src/lost.py.\n"})
    git(shop, "switch", "-qc", "work")
    unmerged = commit(shop, {"src/net.py": "MAX_RETRIES = 3\n"})
    git(shop, "switch", "-q", "main")
    write(shop, {".git/refs/heads/lost": f"{'1' * 40}\n"})
    assert [claim.state for claim in api.check_file("AGENTS.md")] == ["gone"]
    assert notes.state(notes.save(f"Charging stopped in {git(shop, 'rev-parse', unmerged)}")) == "elsewhere"


def test_outside_git_a_memory_waits_for_an_ignore_file_that_cannot_be_read(notes, tmp_path):
    write(plain := tmp_path / "plain", {"pyproject.toml": "", "net.py": NET, ".eunoeignore": b"priv\xe9\n"})
    id = notes.save("`charge_card()` in net.py retries", plain)
    assert "not saved as UTF-8" in notes.get(id, plain).drift[0]
    write(plain, {".eunoeignore": "privé\n"})
    assert notes.state(id, plain) == "fresh"
