"""What is found in a memory's text, and what an older memory is compared with."""

import pytest
from support import commit, git, write

FILES = {
    "src/net/client.py": "MAX_RETRIES = 3\n\n\nclass Client:\n  def send(self, body):\n    return post(body, 30)\n",
    "src/net/util.py": "def helper_one():\n    return 1\n",
    "src/(shop)/[id]/util.py": "def helper_one():\n    return 2\n",
    "config.yaml": "pool_size: 10\n",
    "schema.sql": "CREATE TABLE orders (paid_at timestamp NOT NULL);\n",
    "package.json": '{"scripts": {"e2e": "x"},\n"dependencies": {"react": "^18.2.0",\n"@types/react": "17.0.1"}}',
    ".env": "POOL_LIMIT=4\n",
}
CLIENT = "src/net/client.py"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See net/client.py.", {("path", CLIENT)}),
        (r"See C:\Users\ada\shop\src\net\client.py; it is slow", {("path", CLIENT)}),
        ("See client.py:6", {("path", CLIENT), ("symbol", CLIENT)}),
        ("See src/net/{client,util}.py", {("path", CLIENT), ("path", "src/net/util.py")}),
        ("See `src/(shop)/[id]/util.py`", {("path", "src/(shop)/[id]/util.py")}),
        ("All of src/net/ is generated", {("path", "src/net/")}),
        ("Client.send is slow", {("symbol", CLIENT)}),
        ("send() is slow", {("symbol", CLIENT)}),
        ("MAX_RETRIES is 3", {("value", CLIENT)}),
        ("It does `post(body,30)`", {("text", CLIENT)}),
        ("pool_size is small", {("setting", "config.yaml")}),
        ("Orders have `paid_at timestamp NOT NULL`", {("text", "schema.sql")}),
        ("We are on React 18", {("dependency", "package.json")}),
        ("Use `npm run e2e`", {("text", "package.json")}),
        ("POOL_LIMIT in .env", {("path", ".env")}),
        # Ambiguous, foreign, or no code at all.
        ("See util.py", set()),
        ("`helper_one()` is slow", set()),
        ("See node_modules/left-pad/package.json and https://example.com/src/net/client.py", set()),
        ("We send the client a body and/or retry, e.g. with Node.js", set()),
        ("We removed MAX_RETRIES and src/net/util.py", set()),
    ],
)
def test_what_a_text_cites_is_found_without_being_declared(notes, shop, text, expected):
    commit(shop, FILES)
    assert notes.cited(text) == expected


def test_an_ambiguous_name_is_settled_by_the_file_beside_it(notes, shop):
    write(shop, FILES)
    assert ("symbol", "src/net/util.py") in notes.cited("`helper_one()` in net/util.py")


def test_a_global_memory_is_about_no_repository(notes, shop):
    write(shop, FILES)
    assert notes.state(notes.save("MAX_RETRIES is 3", scope="global")) == "unanchored"


def test_a_folder_without_git_works_too(notes, tmp_path):
    write(folder := tmp_path / "plain", FILES)
    id = notes.save("MAX_RETRIES is 3", folder)
    write(folder, {CLIENT: None, "lib/client.py": FILES[CLIENT]})
    assert notes.state(id, folder) == "moved"


def test_secrets_in_cited_code_are_not_stored_and_erasing_reaches_anchors(eunoe, shop):
    write(shop, {"db.py": 'def connect_walrus():\n    return open_db(password="c0rrectHorse9")\n'})
    id = eunoe.save("Connecting", "`connect_walrus()` is slow")
    assert eunoe.json("show", id)["state"] == "fresh"
    assert eunoe.files_holding("c0rrectHorse9") == []
    eunoe("backup")
    eunoe("delete", id, "--hard", "--yes")
    assert eunoe.files_holding("walrus") == []


def states(eunoe, *memories):
    eunoe.load(
        *({"id": str(n), "title": "Note", "content": text, "created_at": at} for n, (at, text) in enumerate(memories))
    )
    return [each["state"] for each in sorted(eunoe.json("check")["memories"], key=lambda each: each["source_id"])]


def test_an_older_memory_is_compared_with_the_code_of_its_day(eunoe, shop):
    commit(shop, {"net.py": "MAX_RETRIES = 3\n", "old.py": "def legacy_sum():\n    return 1\n"}, "2025-01-01T12:00Z")
    removal = commit(shop, {"net.py": "MAX_RETRIES = 5\n", "old.py": None}, "2025-03-01T12:00Z")
    assert states(
        eunoe,
        ("2025-02-01", "MAX_RETRIES keeps the gateway calm"),
        ("2025-04-01", "MAX_RETRIES keeps the gateway calm"),
        ("2025-02-01", "legacy_sum() is slow"),
        ("2025-02-01", "We will remove legacy_sum() and old.py"),
        ("2025-02-01", "TODO: add `retry_budget()` in jobs/budget.py"),
        ("2025-03-01T11:50Z", "Removed `legacy_sum()`; old.py was deleted"),
        ("2025-03-01T11:50Z", "Changed MAX_RETRIES for the gateway"),  # saved before its commit
    ) == ["changed", "fresh", "gone", "unanchored", "unanchored", "unanchored", "fresh"]
    assert f"(removed in {removal})" in eunoe("search", "legacy_sum slow")


def test_an_older_memory_may_name_one_of_two_folders(eunoe, shop):
    commit(shop, {"a/api/v1/x.py": "MAX_RETRIES = 3\n", "b/api/v1/y.py": "y = 1\n"}, "2025-01-01T12:00Z")
    assert states(eunoe, ("2025-02-01", "All of api/v1/ obeys MAX_RETRIES")) == ["fresh"]


def test_in_a_monorepo_a_name_is_that_of_the_folder_where_it_was_said(notes, shop):
    commit(shop, {"a/net.py": "MAX_RETRIES = 3\n", "b/net.py": "MAX_RETRIES = 4\n"})
    ids = [notes.save(f"MAX_RETRIES matters to {folder}", folder) for folder in "ab"]
    write(shop, {"a/net.py": "MAX_RETRIES = 9\n"})
    assert [notes.state(id) for id in ids] == ["changed", "fresh"]


def test_a_memory_from_before_the_first_commit_is_compared_with_that(eunoe, shop):
    commit(shop, {"net.py": "MAX_RETRIES = 3\n"})
    write(shop, {"net.py": "MAX_RETRIES = 5\n"})
    assert states(eunoe, ("2020-01-01", "MAX_RETRIES keeps the gateway calm")) == ["changed"]


def test_with_no_history_a_stated_value_is_the_baseline(eunoe, shop):
    write(shop, {"net.py": "MAX_RETRIES = 5\n"})
    assert states(
        eunoe,
        ("2025-01-01", "MAX_RETRIES is 3"),
        ("2025-01-01", "MAX_RETRIES is 5"),
        ("2025-01-01", "MAX_RETRIES = 3 was too few, so now it is 5"),
    ) == ["changed", "fresh", "fresh"]


def test_a_memory_that_contradicts_the_code_is_told_so_when_saved(shop, tools):
    write(shop, {"net.py": "MAX_RETRIES = 5\n"})
    assert "is now 5 (net.py:1)" in tools("mem_save", title="Retries", content="MAX_RETRIES is 3")


def test_a_cited_commit_counts_until_it_is_reverted(notes, shop):
    made = commit(shop, {"a.txt": "a"})
    whole = git(shop, "rev-parse", made)
    id = notes.save(f"The leak was plugged in {whole}")
    assert notes.state(id) == "fresh"
    git(shop, "revert", "--no-edit", made)
    assert "was reverted in" in notes.get(id).drift[0]
    git(shop, "revert", "--no-edit", "HEAD")
    assert notes.state(id) == "fresh"
