"""Anchor statuses, for each kind of edit and in each language."""

import random
import time
from pathlib import Path

import pytest
from support import commit, git, make_repo, write

import eunoe as api
from eunoe import anchors

# A file with a constant and a function; and the same reformatted, commented and annotated.
SAMPLES = Path(__file__).parent / "samples"
SOURCES = {path.stem: path.read_text().split("--- the same ---\n") for path in sorted(SAMPLES.iterdir())}
PY = SOURCES["pay.py"][0]


@pytest.mark.parametrize("name", SOURCES)
def test_each_kind_of_edit_gets_its_status_and_a_revert_heals(notes, shop, name):
    source, reformatted = SOURCES[name]
    commit(shop, {name: source})
    id = notes.save(f"`charge()` in {name} waits 30 s, and MAX_RETRIES is 3.")
    start = source.index({"py": "def", "ts": "export const charge", "go": "func", "rs": "fn"}[name[-2:]])
    header = "package shop\n" * name.endswith("go")
    for files, state, evidence in (
        ({name: reformatted}, "fresh", ""),
        ({name: "\ufeff" + reformatted.replace("\n", "\r\n")}, "fresh", ""),
        ({name: source.replace("= 3", "= 5")}, "changed", f"`MAX_RETRIES` was 3, is now 5 ({name}:{1 + bool(header)})"),
        ({name: source.replace("30", "5")}, "changed", "5)"),
        ({name: source.replace("one", "two")}, "changed", "two"),
        ({name: source.replace("charge", "take_payment")}, "moved", "`charge` is now `take_payment`"),
        ({name: None, f"lib/b{name}": source}, "moved", f"{name} is now lib/b{name}"),
        ({name: source[:start], f"lib/b{name}": header + source[start:]}, "moved", f"is now at lib/b{name}:"),
        ({name: source[:start], f"lib/b{name}": header + source[start:].replace("30", "5")}, "changed", "lib/b"),
        ({name: source[:start]}, "gone", f"`charge` is gone from {name}"),
        ({name: None}, "gone", f"{name} no longer exists"),
    ):
        write(shop, files)
        memory = notes.get(id)
        assert (memory.state, evidence in " ".join(memory.drift)) == (state, True), (files, memory.drift)
        git(shop, "clean", "-fdq")
        git(shop, "checkout", ".")
        assert notes.state(id) == "fresh"


def test_a_statement_that_leaves_its_block_is_a_change(notes, shop):
    write(shop, {"pay.py": PY})
    id = notes.save("`charge()` counts its tries")
    write(shop, {"pay.py": PY.replace("        tries -=", "    tries -=")})
    assert notes.state(id) == "changed"


@pytest.mark.parametrize("seed", range(5))
def test_functions_that_are_renamed_and_shuffled_between_files_are_followed(notes, shop, seed):
    pick = random.Random(seed)
    bodies = [f"(a, b):\n    return combine_values(a * {n}, b - {n + 1}, mode='x')\n\n" for n in range(6)]
    commit(shop, {f"m{file}.py": "".join(f"def step_{n}{bodies[n]}" for n in range(file, 6, 2)) for file in (0, 1)})
    ids = [notes.save(f"`step_{n}()` is subtle") for n in range(6)]
    plan = [(pick.choice([f"step_{n}", f"do_{pick.randrange(999)}_{n}"]), f"m{pick.randrange(4)}.py") for n in range(6)]
    files = {f"m{file}.py": "" for file in range(4)}
    for n in pick.sample(range(6), 6):
        files[plan[n][1]] += f"def {plan[n][0]}{bodies[n]}"
    write(shop, files)
    for n, (name, file) in enumerate(plan):
        memory, is_as_it_was = notes.get(ids[n]), (name, file) == (f"step_{n}", f"m{n % 2}.py")
        assert memory.state == ("fresh" if is_as_it_was else "moved")
        assert is_as_it_was or (name in memory.drift[0] and file in memory.drift[0])


def test_a_namesake_that_was_always_there_is_not_where_it_went(notes, shop):
    commit(shop, {"pay.py": PY, "other.py": PY})
    id = notes.save("`charge()` in pay.py")
    removal = commit(shop, {"pay.py": "MAX_RETRIES = 3\n"})
    assert notes.get(id).drift == (f"`charge` is gone from pay.py (removed in {removal})",)


def test_what_was_gone_is_found_when_it_turns_up_elsewhere(notes, shop):
    commit(shop, {"pay.py": PY})
    id = notes.save("`charge()` in pay.py")
    write(shop, {"pay.py": ""})
    time.sleep(0.1)  # so that the file's stamp is trusted
    assert notes.state(id) == "gone"
    write(shop, {"billing.py": PY})
    assert notes.state(id) == "moved"


def test_a_file_is_followed_through_renames_and_later_edits(notes, shop):
    lines = [f"value_{n} = compute({n})\n" for n in range(12)]
    commit(shop, {"a/one.py": "".join(lines)})
    id = notes.save("a/one.py is generated, like all of a/")
    commit(shop, {"a/one.py": None, "b/one.py": "".join(lines)})
    commit(shop, {"b/one.py": "".join(lines[3:])})
    (shop / "a").rmdir()
    assert set(notes.get(id).drift) == {"a/one.py is now b/one.py", "a/ is now b/"}


def test_a_changed_file_says_nothing_but_a_rewritten_one_does(notes, shop):
    lines = [f"value_{n} = compute(thing_{n})\n" for n in range(30)]
    write(shop, {"table.py": "".join(lines)})
    id = notes.save("table.py is built at start-up")
    write(shop, {"table.py": "".join(lines[8:]) + "extra = 1\n"})
    assert notes.state(id) == "fresh"
    write(shop, {"table.py": "".join(lines[:2])})
    assert notes.get(id).drift == ("table.py has been rewritten",)


def test_a_long_account_stands_on_what_it_says_and_a_reported_fault_on_everything(notes, shop):
    write(shop, {"pay.py": PY})
    story = "`charge()` in pay.py gives up after 30 s. " + "It took a long afternoon to see why that was so. " * 9
    account, fault = notes.save(f"Fixed the hang. {story}"), notes.save(f"Found a race. {story}")
    write(shop, {"pay.py": PY.replace("'due'", "'late'")})
    assert (notes.state(account), notes.state(fault)) == ("fresh", "changed")
    write(shop, {"pay.py": PY.replace("30", "5")})
    assert notes.state(account) == "changed"


@pytest.mark.parametrize(
    ("name", "before", "text", "harmless", "after", "evidence"),
    [
        (
            "a.yaml",
            "pool_size: 10\n",
            "pool_size is small",
            "# x\npool_size:  '10'",
            "pool_size: 50",
            "was 10, is now 50",
        ),
        (
            "a.sql",
            "a_b int NOT NULL",
            "`a_b int NOT NULL` in a.sql",
            "a_b  int\n NOT NULL",
            "-- a_b int NOT NULL",
            "gone",
        ),
        ("a.js", "f({ retryMs: 9 })", "a.js has retryMs: 9", "f({\nretryMs: 9,\n})", "f({ retryMs: 1 })", "is now 1"),
        (
            "go.mod",
            "require a.io/pgx v5.1.0",
            "We use a.io/pgx v5",
            "require a.io/pgx v5.7.1",
            "require a.io/pgx v6.0.0",
            "6",
        ),
        (
            "requirements.txt",
            "Django==4.2.1",
            "We use django 4.2",
            "django>=4.2.9",
            "Django==5.0",
            "was 4.2, is now 5.0",
        ),
        ("a.py", "def f(): pass", "Removed use_cache from a.py", "# use_cache", "use_cache = 1", "is back"),
    ],
)
def test_text_settings_and_versions(notes, shop, name, before, text, harmless, after, evidence):
    write(shop, {name: before})
    id = notes.save(text)
    write(shop, {name: harmless})
    assert notes.state(id) == "fresh"
    write(shop, {name: after})
    assert notes.state(id) in ("changed", "gone")
    assert evidence in notes.get(id).drift[0]


def test_a_small_class_stands_whole_and_a_large_one_on_what_is_said_of_it(notes, shop):
    large = "class Till:\n" + "".join(f"    def step_{n}(self):\n        return {n}\n" for n in range(20))
    write(shop, {"a.py": f"{large}\nclass Coin:\n    cents = 1\n\ndef Purse(): pass\n"})
    ids = [notes.save(f"`{name}` is shared") for name in ("Till", "Coin", "Purse")]
    write(shop, {"a.py": f"{large}    x = 1\n\nclass Coin:\n    euros = 1\n\n{large.replace('Till', 'Purse')}"})
    assert [notes.state(id) for id in ids] == ["fresh", "changed", "changed"]


def test_a_file_that_is_half_written_raises_no_alarm(notes, shop):
    write(shop, {"pay.py": "class Till:\n    def charge(self):\n        return 1\n"})
    id = notes.save("`Till.charge` in pay.py")
    write(shop, {"pay.py": "class Till(:\n    def charge(self\n        return 1\n"})
    assert notes.state(id) in ("fresh", "unchecked")


@pytest.mark.parametrize("edited_again", [False, True])
@pytest.mark.parametrize("keep_branch", [False, True])
def test_a_branch_is_no_drift_until_it_is_merged_and_a_squash_is_a_merge(notes, shop, keep_branch, edited_again):
    commit(shop, {"net.py": "MAX_RETRIES = 3\n"})
    git(shop, "switch", "-qc", "retry")
    write(shop, {"net.py": "MAX_RETRIES = 5\n", "budget.py": "def retry_budget(): pass\n"})
    ids = notes.save("MAX_RETRIES is 5"), notes.save("retry_budget() in budget.py")
    commit(shop, {"net.py": "MAX_RETRIES = 6\n"} if edited_again else {})
    git(shop, "switch", "-q", "main")
    assert [notes.state(id) for id in ids] == ["elsewhere"] * 2
    assert "branch retry" in notes.get(ids[0]).drift[0]
    git(shop, "merge", "--squash", "retry")
    commit(shop, {})
    if not keep_branch:
        git(shop, "branch", "-D", "retry")
    assert [notes.state(id) for id in ids] == ["changed" if edited_again else "fresh", "fresh"]
    commit(shop, {"net.py": "MAX_RETRIES = 3\n", "budget.py": None})
    assert [notes.state(id) for id in ids] == ["changed", "gone"]


def test_a_status_belongs_to_its_checkout(notes, shop, tmp_path):
    commit(shop, {"net.py": "MAX_RETRIES = 3\n"})
    git(shop, "worktree", "add", "-qb", "side", other := tmp_path / "side")
    shared = notes.save("MAX_RETRIES is 3")
    write(other, {"net.py": "MAX_RETRIES = 5\n"})
    own = notes.save("Now MAX_RETRIES is 5", other)
    assert (notes.state(shared), notes.state(shared, other)) == ("fresh", "changed")
    assert (notes.state(own), notes.state(own, other)) == ("elsewhere", "fresh")
    assert notes.state(shared, make_repo(tmp_path / "unrelated")) == "unchecked"


def test_what_there_was_no_time_to_check_is_not_called_fresh(notes, shop):
    write(shop, {"net.py": "MAX_RETRIES = 3\n"})
    id = notes.save("MAX_RETRIES is 3")
    write(shop, {"net.py": "MAX_RETRIES = 5\n"})
    with api.open() as here:
        here.deadline = time.monotonic() - 1
        assert anchors.with_status(here, [api.get(here, id)])[0].state == "unchecked"
    assert notes.state(id) == "changed"


def test_a_hook_does_not_start_on_a_file_that_it_could_not_finish(notes, shop, monkeypatch):
    write(shop, {"big.py": "MAX_BIG = 3\n" + "x = 1\n" * 5000, "small.py": "MAX_SMALL = 3\n"})
    ids = notes.save("MAX_BIG is 3"), notes.save("MAX_SMALL is 3")
    write(shop, {"big.py": "MAX_BIG = 5\n" + "x = 1\n" * 5000, "small.py": "MAX_SMALL = 5\n"})
    monkeypatch.setattr("eunoe.anchors.working_tree._PARSED_IN_A_SECOND", 1)
    with api.open() as here:
        here.deadline = time.monotonic() + 1000
        assert [api.get(here, id).state for id in ids] == ["unchecked", "changed"]
    assert notes.state(ids[0]) == "changed"


def test_what_a_sparse_checkout_leaves_out_is_not_gone(notes, shop):
    commit(shop, {"a/net.py": "MAX_RETRIES = 3\n", "b/other.py": "x = 1\n"})
    id = notes.save("MAX_RETRIES is in a/net.py, like all of a/")
    git(shop, "sparse-checkout", "set", "b")
    assert notes.state(id) == "unchecked"


def test_a_test_that_quotes_removed_code_is_not_where_it_went(notes, shop):
    commit(shop, {"a.js": '"use cache";\nrun();\n'})
    id = notes.save("a.js has `use cache`")
    write(shop, {"a.js": "run();\n", "a.test.js": 'expect(code).not.toContain("use cache");\n'})
    assert notes.state(id) == "gone"


def test_a_long_account_outlives_a_minor_release(notes, shop):
    write(shop, {"requirements.txt": "django==4.2.1"})
    id = notes.save("We are on django 4.2.1. " + "It took a long afternoon to see why that was so. " * 9)
    for version, state in (("4.3.0", "fresh"), ("5.0.0", "changed")):
        write(shop, {"requirements.txt": f"django=={version}"})
        assert notes.state(id) == state
