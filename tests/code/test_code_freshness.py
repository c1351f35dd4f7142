"""An answer is about the files as they are now, and only what changed is parsed."""

import os
import random
import shutil
import subprocess

import pytest
from code_queries import ask, indexed, parsed
from support import git, write

from eunoe.code import architecture, listing, refresh, search, storage
from eunoe.code.codebase import Codebase


def paths(eunoe, query):
    return [hit["path"] for hit in eunoe.json("code", "search", query)["results"]]


def test_edits_deletions_reverts_branches_and_ignore_rules_show_at_once(eunoe, shop):
    write(shop, {"a.py": "def walrus(): pass\n", "lib/b.py": "def badger(): pass\n"})
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Animals")
    assert paths(eunoe, "walrus") == ["a.py"]

    before = os.stat(shop / "a.py")
    write(shop, {"a.py": "def ferret(): pass\n"})  # of the same size, and with its time put back
    os.utime(shop / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (paths(eunoe, "walrus"), paths(eunoe, "ferret")) == ([], ["a.py"])
    git(shop, "checkout", "a.py")
    assert (paths(eunoe, "walrus"), paths(eunoe, "ferret")) == (["a.py"], [])

    git(shop, "switch", "-qc", "other")
    git(shop, "rm", "-q", "a.py")
    git(shop, "commit", "-qm", "Fewer")
    assert paths(eunoe, "walrus") == []
    git(shop, "switch", "-q", "main")
    assert paths(eunoe, "walrus") == ["a.py"]

    for rules in (".gitignore", "lib/.eunoeignore", ".git/info/exclude", "../home/.config/git/ignore"):
        write(shop, {rules: "\ufeff# Not this one\r\n\r\nb.py\r\n"})
        assert paths(eunoe, "badger") == []
        assert eunoe.files_holding("badger") == []
        write(shop, {rules: ""})
        assert paths(eunoe, "badger") == ["lib/b.py"]
    assert git(shop, "status", "--porcelain").split() == ["??", ".gitignore", "??", "lib/.eunoeignore"]


def test_what_is_unchanged_is_not_parsed_again(eunoe, shop, tmp_path):
    write(shop, {f"m{n}.py": f"N = {n}\n" for n in range(5)})
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Five")
    assert [eunoe.json("code", "index")["parsed"] for _ in range(2)] == [5, 0]
    (shop / "m0.py").rename(shop / "moved.py")
    (shop / "m1.py").touch()
    assert parsed(eunoe.home, shop) == 0

    git(shop, "worktree", "add", "-q", tmp_path / "second")
    write(tmp_path / "second", {"m2.py": "OTTER = 1\n"})
    assert parsed(eunoe.home, tmp_path / "second") == 1
    assert (paths(eunoe.at(tmp_path / "second"), "otter"), paths(eunoe, "otter")) == (["m2.py"], [])
    assert eunoe.json("code", "index", "--rebuild")["parsed"] == 5


@pytest.mark.parametrize("seed", range(6))
def test_an_index_that_followed_every_change_equals_a_new_one(eunoe, shop, tmp_path, seed):
    pick, words = random.Random(seed), ["cart", "price", "stock", "ship", "tax"]

    def everything(index):
        contents = {path: (index.parts(file), index.lines(file)) for path, file in index.files.items()}
        answers = [search.search(index, query) for query in ("cart price", "ship_tax", "stock")]
        tokens = index.db.value("SELECT count(*) FROM instances")
        return contents, answers, architecture.build_map(index), index.left_out, tokens

    for step in range(25):
        folder = shop / pick.choice(["", "a", "a/b", "c"])
        path = folder / f"{pick.choice(words)}.py"
        a, b, c = pick.choices(words, k=3)
        match pick.randrange(8):
            case 0:
                shutil.rmtree(shop / pick.choice(["a/b", "c"]), ignore_errors=True)
            case 1:
                write(
                    folder, {pick.choice([".gitignore", ".eunoeignore"]): pick.choice(["", f"{a}.py", "b/", f"!{a}*"])}
                )
            case 2 if path.exists():
                path.rename(shop / f"{a}.py")
            case 3:
                write(folder, {path.name: b"\0"})
            case _:
                write(folder, {path.name: f"from {c} import {b}_{a}\n\ndef {a}_{b}():\n    return {b}_{a}({c})\n"})
        assert ask(eunoe.home, shop, everything) == ask(tmp_path / f"new{step}", shop, everything)


@pytest.mark.parametrize("seed", range(4))
def test_ignore_rules_mean_what_they_mean_to_git(eunoe, shop, seed):
    pick = random.Random(seed)
    names = ["a", "b", "a.py", "b1.py", "{a,b}", "é x"]
    write(
        shop, {f"{top}{inner}{name}.t": "x" for top in ("", "a/", "b/") for inner in ("", "a/", "c/") for name in names}
    )
    pieces = [
        "*",
        "**",
        "a",
        "b",
        "c",
        "*.t",
        "a*",
        "?.t",
        "[ab]",
        "b[[:digit:]]*",
        "{a,b}.t",
        "é*",
        "[!a]*",
    ]

    def line():
        body = "/".join(pick.choices(pieces, k=pick.randint(1, 2)))
        return pick.choice(["", "", "!"]) + pick.choice(["", "/"]) + body + pick.choice(["", "", "/", " "])

    for _ in range(25):
        for folder in ("", "a/"):
            lines = [line() for _ in range(pick.randint(0, 4))]
            write(shop, {f"{folder}.gitignore": "\n".join(lines)})
        by_git = set(filter(None, git(shop, "ls-files", "-z", "-o", "--exclude-standard").split("\0")))
        assert set(listing.walk(str(shop), None, None).paths()) == by_git, [
            each.read_text() for each in shop.rglob(".gitignore")
        ]


def test_rules_from_above_apply_to_a_subfolder(eunoe, shop):
    write(shop, {".gitignore": "/web/hidden.js", "web/hidden.js": "a()", "web/shown.js": "b()", "top.js": "c()"})
    assert indexed(eunoe.home, shop / "web") == {"shown.js"}


@pytest.mark.parametrize("damage", ["garbage", "empty", "table", "text", "format"])
def test_a_damaged_index_is_made_again(eunoe, shop, damage):
    write(shop, {"a.py": "def walrus(): pass\n"})
    statements = {
        "table": "DROP TABLE files",
        "text": "UPDATE contents SET text = x'00'",
        "format": "UPDATE meta SET format = 'older'",
    }
    ask(eunoe.home, shop, lambda index: index.db.run(statements.get(damage, "SELECT 1")))
    if damage not in statements:
        (eunoe.home / storage.index_file(str(shop))).write_bytes(b"garbage" * 999 * (damage == "garbage"))
    assert paths(eunoe, "walrus") == ["a.py"]


def test_indexing_that_runs_out_of_time_says_so_and_goes_on(eunoe, shop):
    write(shop, {"a.py": "def walrus(): pass\n"})
    codebase = Codebase(str(eunoe.home), str(shop))
    assert "1 file still to index" in codebase.ask(lambda index: search.search(index, "walrus"), timeout=0).not_covered
    assert codebase.ask(lambda index: len(index.files)) == (1, "")


def test_many_files_are_indexed_by_several_processes_at_once(eunoe, shop):
    body = "".join(f"def step_{n}(value):\n    return value + {n}\n\n" for n in range(600))
    write(shop, {f"m{n}.py": f"{body}class Walrus{n}: pass\n" for n in range(80)})
    command = ["eunoe", "code", "symbol", "Walrus79"]
    both = [subprocess.Popen(command, cwd=shop, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert all("class Walrus79" in each.communicate()[0] for each in both)
    assert eunoe.json("code", "status")["symbols"] == 80 * 601


def test_past_a_limit_it_refuses_and_says_what_to_do(eunoe, shop, monkeypatch):
    write(shop, {f"m{n}.py": "x = 1\n" for n in range(4)})
    for module, limit, named in ((listing, "MAX_FILES", "3 files"), (refresh, "MAX_BYTES", "1 GiB")):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 3)
            with pytest.raises(Exception, match=rf"more than {named}.*\.eunoeignore"):
                indexed(eunoe.home, shop)


def test_forgetting_removes_the_index_and_status_does_not_make_one(eunoe, shop):
    write(shop, {"a.py": "def walrus(): pass\n"})
    eunoe("code", "index")
    assert eunoe.json("code", "forget")["freed_bytes"] > 0
    assert eunoe.json("code", "status")["indexed"] is False
    assert eunoe.files_holding("walrus") == []


def test_the_index_of_a_deleted_repository_goes_when_another_is_made(eunoe, shop, tmp_path):
    write(tmp_path / "gone", {"a.py": "def walrus(): pass\n"})
    eunoe("code", "index", "--repo", tmp_path / "gone")
    shutil.rmtree(tmp_path / "gone")
    eunoe("code", "index")
    assert eunoe.files_holding("walrus") == []


def test_no_ignore_file_makes_a_question_hang(eunoe, shop):
    write(shop, {".gitignore": "*a" * 20 + "*b\n", "a" * 60: "x", "a" * 60 + "b": "x", "lib/a.py": "x"})
    if hasattr(os, "mkfifo"):
        os.mkfifo(shop / "lib/.gitignore")
    assert indexed(eunoe.home, shop) == {".gitignore", "a" * 60, "lib/a.py"}
