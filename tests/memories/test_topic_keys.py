"""Which memory a save under a topic key revises."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_repo, write

import eunoe as api
from eunoe.memories import kinds, topic_keys
from eunoe.store import schema


def save(folder, key, content, title="Tests", **opening):
    with api.open(folder, **opening) as here:
        return api.save(here, title, content, topic_key=key)


def save_as_version_1_did(here, key, title, content):
    """Stores the key without its symbols, and then migrates the keys."""
    id = api.save(here, title, content, topic_key=kinds.slug(key)).memory.id
    here.db.run("DELETE FROM meta WHERE name = 'last_version_without_key_symbols'")
    here.db.run(next(line for line in schema.MIGRATIONS[1].splitlines() if "without_key_symbols" in line))
    return id


@pytest.mark.parametrize(
    "keys",
    [
        ("style/c", "style/c++", "style/c#", "style/f#", "style/f", "style/f*", "style/.net", "style/net"),
        ("price/$", "price/€", "price/£"),
        ("http", "$http", "@http", "http!", "http?", "http[]", "http()"),
        ("python<3", "python>3", "python=3", "python!=3", "python-3"),
        ("भुगतान/कील", "भुगतान/काल"),
    ],
)
def test_keys_that_differ_by_a_symbol_name_different_memories(here, keys):
    ids = [api.save(here, "Note", f"Text {n}", topic_key=key).memory.id for n, key in enumerate(keys)]
    assert all(a != b for a, b in combinations(ids, 2))
    assert [api.save(here, "Note", f"New {n}", topic_key=key).memory.id for n, key in enumerate(keys)] == ids


def test_a_search_for_a_key_puts_its_memory_first(here):
    wanted = api.save(here, "Formatting", "Run clang-format.", topic_key="style/c++").memory.id
    api.save(here, "Kernel layout", "Tabs are eight columns wide.", topic_key="style/c")
    assert api.search(here, "Style/C++").hits[0].memory.id == wanted


@pytest.mark.parametrize(
    "keys",
    [
        ("style/c++", "Style/C++", " STYLE/c++\r\n", "style/c ++", "style/ｃ＋＋"),
        ("c#-style", "C# style", "c#_style", "C#:  style!", '"c# style"', "c# \u2013 style"),
        ("r&d", "R & D"),
    ],
)
def test_case_and_spacing_do_not_make_another_key(here, keys):
    saved = [api.save(here, "Note", f"Text {n}", topic_key=key).memory for n, key in enumerate(keys)]
    assert {(memory.id, memory.topic_key) for memory in saved} == {(1, keys[0])}


@given(st.text("aÉ1 _-/.+#&!?:'€", max_size=12))
def test_a_stored_key_is_unchanged_when_sync_or_an_import_checks_it_again(text):
    for stored in (kinds.normalise_key(text), kinds.slug(text)):
        assert kinds.normalise_key(stored) == stored


def test_suggested_keys_tell_languages_apart():
    suggested = [topic_keys.suggest_topic_key("pattern", f"{name} style") for name in ("C++", "C#")]
    assert suggested == ["pattern/c++-style", "pattern/c#-style"]


@pytest.mark.parametrize(("title", "content"), [("C++ style", "Use tabs."), ("Style", "Our C++ has tabs.")])
def test_an_old_key_takes_the_symbols_that_its_memory_shows(here, title, content):
    old = save_as_version_1_did(here, "style/c++", title, content)
    assert api.save(here, "C# style", "Use dotnet format.", topic_key="style/c#").memory.id != old
    revised = api.save(here, "Formatting", "Use clang-format.", topic_key="style/c++").memory
    assert (revised.id, revised.topic_key) == (old, "style/c++")


def test_an_old_key_is_not_revised_for_another_language(here):
    old = save_as_version_1_did(here, "style/c++", "C++ style", "Use clang-format.")
    new = api.save(here, "C style", "Use indent.", topic_key="style/c").memory.id
    assert api.save(here, "C style", "Use GNU indent.", topic_key="style/c").memory.id == new != old
    assert api.save(here, "C++ style", "Use clang-tidy.", topic_key="style/c++").memory.id == old


def test_an_old_key_that_may_be_the_same_is_kept_and_paired(here):
    old = save_as_version_1_did(here, "style/c++", "Formatting", "Use tabs.")
    saved = api.save(here, "Layout", "Braces go on their own line.", topic_key="style/c++")
    assert (saved.status, [pair.to_id for pair in saved.pairs]) == ("saved", [old])
    assert f"#{old}" in saved.notes[0]
    assert api.save(here, "Indents", "Use spaces.", topic_key="style/c").memory.id == old


def test_a_key_saved_without_symbols_today_means_just_that(here):
    plain = api.save(here, "Style", "As in C++.", topic_key="style/c").memory.id
    assert api.save(here, "Style", "Use clang-format.", topic_key="style/c++").memory.id != plain


@pytest.mark.parametrize("manifest", ["package.json", "go.mod", "build.gradle.kts", "Api.csproj", "Gemfile"])
def test_each_package_has_its_own_memory_under_a_key(shop, manifest):
    write(shop, {f"api/{manifest}": "", "api/src/a": "", f"web/{manifest}": ""})
    first = save(shop / "api", "tests", "Tests run with mocha.").memory.id
    other = save(shop / "web", "tests", "Use vitest in a browser.", "Runner")
    assert (other.status, other.pairs) == ("saved", [])
    assert f"#{first}" in other.notes[0]
    assert save(shop / "api/src", "tests", "Tests run with jest.").memory.id == first
    assert save(shop / "web", "tests", "Use playwright.").memory.id == other.memory.id


def test_folders_without_a_manifest_share_their_keys(shop):
    write(shop, {"package.json": "", "src/a": "", "docs/a": ""})
    assert {save(shop / name, "tests", f"From {name}").memory.id for name in ("src", "docs", ".")} == {1}


def test_a_save_at_the_top_is_paired_with_a_packages_and_does_not_replace_it(shop):
    write(shop, {"api/package.json": ""})
    first = save(shop / "api", "tests", "Tests run with mocha.").memory.id
    saved = save(shop, "tests", "Everything uses vitest.", "Runner")
    assert (saved.status, [pair.to_id for pair in saved.pairs]) == ("saved", [first])


def test_packages_do_not_divide_another_projects_or_global_keys(shop, tmp_path):
    write(shop, {"api/package.json": ""})
    first = save(make_repo(tmp_path / "blog"), "tests", "One").memory.id
    assert save(shop / "api", "tests", "Two", project="blog").memory.id == first
    with api.open(shop) as top, api.open(shop / "api") as below:
        saved = [api.save(at, "Editor", at.place.folder, scope="global", topic_key="editor") for at in (top, below)]
    assert saved[1].status == "revised"


def test_an_edit_may_take_a_key_that_only_another_package_has(shop, here):
    write(shop, {"api/package.json": "", "web/package.json": ""})
    save(shop / "api", "tests", "Mocha")
    web, rival = (save(shop / name, "other", name).memory.id for name in ("web", "api"))
    assert api.edit(here, web, topic_key="tests").status == "revised"
    with pytest.raises(api.Invalid, match="has the topic key"):
        api.edit(here, rival, topic_key="tests")
