"""Past a limit that the manual states, the refusal is cheap, names its cause and leaves the store as it was."""

import gzip
import json
from pathlib import Path

import pytest
import resource_limits
from resource_limits import SPECIAL_FILES, sparse

import eunoe as api


def made(name, content):
    """An argument that is made only when its row is run."""

    def make():
        content(name) if callable(content) else Path(name).write_text(content, encoding="utf-8")
        return name

    return make


def unpacks_to_a_gigabyte(path):
    Path(path).write_bytes(gzip.compress(b" " * 10_000_000) * 101)


def one_long_memory(path):
    Path(path).write_text(json.dumps({"title": "Short"}) + "\n" + json.dumps({"content": "word " * 2_000_001}))


PIPE, ENDLESS, HUGE = (made("given.md", make) for make in SPECIAL_FILES.values())
PAST_A_LIMIT = {
    "content on standard input": (["save", "Title", "-"], "100,000"),
    "an edit on standard input": (["edit", "1", "--content", "-"], "100,000"),
    "a topic key": (["save", "Title", "Text", "--topic", "k" * 201], "200"),
    "a project's name": (["save", "Title", "Text", "--project", "p" * 201], "200"),
    "a session's id": (["session", "start", "s" * 201], "200"),
    "a verdict's reason": (["conflicts", "relate", "1", "related", "2", "--reason", "r" * 4001], "4,000"),
    "a query": (["search", "q" * 8193], "8,192"),
    "a pattern": (["search", "--regex", "q" * 8193], "8,192"),
    "a query of history": (["history", "search", "q" * 8193], "8,192"),
    "a query of code": (["code", "search", "q" * 8193], "8,192"),
    "results": (["search", "one", "--limit", "101"], "100"),
    "links of impact": (["code", "impact", "a.py", "--depth", "11"], "10"),
    "a memory file's path": (["files", "edit", "a/" * 8 + "b.md"], "8 parts"),
    "ingest on standard input": (["ingest", "-"], "5,000,000"),
    "ingest of a huge file": (["ingest", HUGE], "5,000,000"),
    "ingest of a pipe": (["ingest", PIPE], "not a plain file"),
    "ingest of many notes": (["ingest", made("a.md", "".join(f"note: n{n} is so\n" for n in range(1001)))], "1,000"),
    "import of a huge file": (["import", HUGE], "1,000,000,000"),
    "import of zeros": (["import", made("a.json", lambda path: sparse(path, 999_000_000))], "not text"),
    "import of a packed file": (["import", made("a.jsonl.gz", unpacks_to_a_gigabyte)], "1,000,000,000"),
    "import of a long memory": (["import", made("a.jsonl", one_long_memory)], "10,000,000"),
    "import of a pipe": (["import", PIPE], "Save it to a file"),
    "import of a device": (["import", ENDLESS], "Save it to a file"),
    "import of deep JSON": (["import", made("a.json", "[" * 1_000_000)], "nested too deeply"),
    "history of a huge file": (["history", "import", HUGE], "not text"),
    "history of a pipe": (["history", "import", PIPE], "neither a file nor a folder"),
    "history of one long value": (["history", "import", made("a.json", lambda path: sparse(path, 19 << 20))], "20 MB"),
    "a huge manual": (["check", HUGE], "2 MiB"),
    "a manual that is a pipe": (["check", PIPE], "no file"),
    "a huge backup": (["backup", "restore", HUGE], "no backup"),
    "a backup that is a pipe": (["backup", "restore", PIPE], "no backup"),
    "an export to a pipe": (["export", PIPE, "--force"], "is not one"),
    "memory files from a pipe": (["files", "import", PIPE], "given.md"),
    "a huge ignore file": (["code", "search", made(".gitignore", sparse)], "1 MiB"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_is_cheap_and_nothing_changes(eunoe, here, case):
    def state():
        tables = "changes", "memories", "projects", "sessions", "relations"
        return [here.db.run(f"SELECT * FROM {table}") for table in tables], list(eunoe.home.rglob("*.tmp"))

    for title in ("One", "Two"):
        api.save(here, title, "Text")
    (arguments, cause), before = PAST_A_LIMIT[case], state()
    done = resource_limits.run("eunoe", *(each() if callable(each) else each for each in arguments), stdin="/dev/zero")
    assert (done.returncode in (1, 2), "Traceback" in done.stderr, cause in done.stderr) == (True, False, True), done
    assert len(done.stderr) < 600
    assert state() == before


@pytest.mark.parametrize("kind", SPECIAL_FILES)
def test_settings_that_are_no_file_cost_only_the_settings(eunoe, kind):
    eunoe.home.mkdir()
    SPECIAL_FILES[kind](eunoe.home / "settings.toml")
    done = resource_limits.run("eunoe", "save", "Title", "Text")
    assert (done.returncode, "settings.toml is not" in done.stderr) == (0, True), done
    assert "settings.toml is not" in resource_limits.run("eunoe", "config", "set", "hints", "off").stderr


@pytest.mark.parametrize("kind", SPECIAL_FILES)
def test_source_and_memory_files_that_are_no_files_are_passed_over(eunoe, shop, kind):
    (shop / "cart.py").write_text("def total():\n    return 0\n")
    (eunoe.home / "files/system").mkdir(parents=True)
    for path in (shop / "odd.py", eunoe.home / "files/system/odd.md"):
        SPECIAL_FILES[kind](path)
    assert "cart.py" in resource_limits.run("eunoe", "code", "search", "total").stdout
    assert resource_limits.run("eunoe", "save", "Totals", "`total()` in odd.py and cart.py").returncode == 0
    assert "system/odd.md" in resource_limits.run("eunoe", "context").stdout


def test_a_hook_takes_endless_input_and_says_nothing(eunoe):
    done = resource_limits.run("eunoe", "hook", "claude-code", stdin="/dev/zero")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "not a JSON object" in (eunoe.home / "faults.log").read_text()


def test_the_mcp_server_refuses_a_line_of_a_gigabyte_and_answers_the_next(eunoe, tmp_path):
    with sparse(tmp_path / "input", 1 << 30).open("ab") as file:
        file.write(b'\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    done = resource_limits.run("eunoe", "mcp", stdin=tmp_path / "input")
    refusal, answer = map(json.loads, done.stdout.splitlines())
    assert ("16 MiB" in refusal["error"]["message"], answer["id"], done.returncode) == (True, 1, 0)
