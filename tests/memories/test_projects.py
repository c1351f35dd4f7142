"""Which project a folder belongs to."""

import shutil

import pytest
from support import git, make_repo

import eunoe as api
from eunoe.system.git import normalise_remote


def save(folder, title, **labels):
    with api.open(folder) as here:
        return api.save(here, title, title, **labels).memory


def titles(folder):
    with api.open(folder) as here:
        return {memory.title for memory in api.recent(here).memories}


def folder(path, *files):
    path.mkdir(parents=True)
    for name in files:
        (path / name).write_text(name)
    return path


@pytest.mark.parametrize(
    "url",
    ["git@Example.com:Ada/Shop.git", "https://u:t@example.com/ada/shop/", "ssh://git@example.com:22/ada/shop.git"],
)
def test_spellings_of_a_remote_agree(url):
    assert normalise_remote(url) == "example.com/ada/shop"


@pytest.mark.parametrize("url", ["/srv/git/shop", "../shop", "C:\\repos\\shop", "file:///srv/shop", "C:/repos/shop"])
def test_a_folder_is_no_remote(url):
    assert normalise_remote(url) == ""


def test_a_memory_outlives_its_worktree(shop, tmp_path):
    git(shop, "worktree", "add", "-q", "-b", "feature", tmp_path / "side")
    git(shop, "pack-refs", "--all")
    memory = save(tmp_path / "side", "From the side")
    git(shop, "worktree", "remove", tmp_path / "side")
    assert (memory.project, memory.branch, memory.commit) == ("shop", "feature", git(shop, "rev-parse", "HEAD"))
    assert titles(shop) == titles(folder(shop / "packages/web")) == {"From the side"}


def test_folders_of_one_name_share_only_what_is_global(tmp_path):
    a, b = make_repo(tmp_path / "client-a/api"), make_repo(tmp_path / "client-b/api")
    assert (save(a, "A").project, save(b, "B").project) == ("api", "client-b-api")
    save(a, "Everywhere", scope="global")
    save(a, "Mine", scope="personal")
    assert titles(b) == {"B", "Everywhere", "Mine"}


def test_a_clone_is_known_by_its_remote_or_its_first_commit(shop, tmp_path):
    save(shop, "Known")
    git(tmp_path, "clone", "-q", shop, "copy")
    assert titles(tmp_path / "copy") == {"Known"}
    git(shop, "remote", "add", "origin", "git@example.com:ada/shop.git")
    assert titles(shop) == titles(make_repo(tmp_path / "other", "https://example.com/ada/shop")) == {"Known"}


def test_a_fork_is_another_project(tmp_path):
    save(upstream := make_repo(tmp_path / "shop", "https://example.com/ada/shop"), "Upstream")
    git(tmp_path, "clone", "-q", upstream, "fork")
    git(tmp_path / "fork", "remote", "set-url", "origin", "https://example.com/bob/shop")
    assert save(tmp_path / "fork", "Fork").project == "bob-shop"
    git(tmp_path, "clone", "-q", upstream, "aliased")
    git(tmp_path / "aliased", "remote", "set-url", "origin", "git@work-alias:ada/shop.git")
    assert titles(tmp_path / "aliased") == {"Upstream"}


def test_a_new_remote_keeps_the_project_and_frees_the_old_remote(tmp_path):
    save(mine := make_repo(tmp_path / "mine", "https://example.com/x/template"), "Mine")
    git(mine, "remote", "set-url", "origin", "https://example.com/ada/mine")
    assert titles(mine) == {"Mine"}
    assert titles(make_repo(tmp_path / "next", "https://example.com/x/template")) == set()


def test_shallow_clones_of_one_commit_are_not_taken_for_each_other(shop, tmp_path):
    git(shop, "commit", "-q", "--allow-empty", "-m", "Second")
    for name in ("one", "two"):
        git(tmp_path, "clone", "-q", "--depth", "1", shop.as_uri(), name)
    save(tmp_path / "one", "One")
    assert titles(tmp_path / "two") == set()


@pytest.mark.parametrize("kind", ["repository", "repository without commits", "plain folder"])
def test_a_renamed_folder_keeps_its_memories(tmp_path, kind):
    old = folder(tmp_path / "old", "notes.txt")
    if kind != "plain folder":
        make_repo(old, commit=kind == "repository")
    save(old, "Kept")
    assert titles(old.rename(tmp_path / "new")) == {"Kept"}
    assert titles(folder(tmp_path / "old", "other.txt")) == set()


def test_another_repository_at_the_same_path_starts_empty(tmp_path):
    save(path := make_repo(tmp_path / "app", "https://example.com/a/one"), "One")
    shutil.rmtree(path)
    assert titles(make_repo(path, "https://example.com/b/two")) == set()


def test_a_folder_that_becomes_a_repository_keeps_its_memories(tmp_path):
    save(notes := folder(tmp_path / "notes", "a.txt"), "Early")
    assert titles(folder(notes / "deep")) == titles(make_repo(notes)) == {"Early"}
    git(tmp_path, "clone", "-q", notes, "copy")
    assert titles(tmp_path / "copy") == {"Early"}


def test_a_session_in_the_home_or_a_generic_folder_does_not_swallow_what_is_below(user_home):
    with pytest.raises(api.Invalid, match="not a project"):
        save(make_repo(user_home), "Dotfiles", scope="project")
    save(generic := folder(user_home / "Projects"), "Shelf")
    assert titles(folder(generic / "a")) == titles(folder(user_home / "b")) == set()


def test_a_submodule_also_gets_its_parents_memories(shop, tmp_path):
    save(library := make_repo(tmp_path / "library"), "Library")
    git(shop, "submodule", "add", "-q", library, "vendor/library")
    save(shop, "Shop")
    assert titles(shop / "vendor/library") == {"Library", "Shop"}
    assert titles(shop) == {"Shop"}
    assert titles(make_repo(shop / "unrelated")) == set()


def test_a_project_can_be_named(eunoe, shop):
    eunoe.save("Named", "Text", "--project", "Billing Tools")
    assert eunoe.at(EUNOE_PROJECT="billing-tools").found("named") == [1]
    assert "billing-tools" in eunoe.refused("search", "named", "--project", "biling")
    eunoe.at(folder(shop / "billing"))("projects", "use", "billing-tools")
    assert (titles(folder(shop / "billing/deep")), titles(shop)) == ({"Named"}, set())


def test_another_projects_memory_is_not_changed_by_a_slip(eunoe):
    id = eunoe.save("Theirs", "Text", "--project", "other")
    assert "belongs to the project other" in eunoe.refused("delete", id)
    eunoe("delete", id, "--project", "other")


def test_rename_consolidate_and_prune(eunoe, tmp_path):
    eunoe.save("Here", "One", "--topic", "db")
    eunoe.save("There", "Two", "--topic", "db", "--project", "old")
    eunoe.at(folder(tmp_path / "empty")).hook("UserPromptSubmit", prompt="a passing question")
    assert "another project" in eunoe.refused("projects", "rename", "shop", "old")
    eunoe("projects", "rename", "shop", "store")

    def names():
        return {each["name"]: each["memories"] for each in eunoe.json("projects", "list")["projects"]}

    assert "Would move 1 memory" in eunoe("projects", "consolidate", "old", "--into", "shop")
    assert "Would remove empty" in eunoe("projects", "prune")
    assert names() == {"store": 1, "old": 1, "empty": 0}
    eunoe("projects", "consolidate", "old", "--into", "store", "--apply")
    eunoe("projects", "prune", "--apply")
    assert names() == {"store": 2}
    assert eunoe.json("conflicts", "stats", "--project", "old")["pending"] == 1
    assert eunoe.files_holding("passing question") == []


def test_projects_that_come_to_share_a_remote_are_offered_for_joining(eunoe, shop, tmp_path):
    save(make_repo(tmp_path / "first", "https://example.com/ada/app"), "First")
    save(shop, "Second")
    git(shop, "remote", "add", "origin", "https://example.com/ada/app")
    eunoe("projects", "list")
    eunoe("projects", "consolidate", "--apply")
    assert titles(shop) == {"First", "Second"}


def test_off_stops_capture_and_injection_below_and_in_worktrees(eunoe, tools, shop, tmp_path):
    eunoe.save("Zanzibar gateway", "It is slow.")
    git(shop, "worktree", "add", "-q", tmp_path / "side")
    assert eunoe.at(EUNOE_OFF="1").hook("UserPromptSubmit", prompt="remember this: quokka") == ""
    eunoe("off")
    for place in (shop, folder(shop / "deep"), tmp_path / "side"):
        assert eunoe.at(place).hook("SessionStart") == ""
        assert eunoe.at(place).hook("UserPromptSubmit", prompt="quokka and the Zanzibar gateway") == ""
    with pytest.raises(api.Invalid, match="switched Eunoe off"):
        tools("mem_save", title="quokka", content="quokka")
    assert eunoe.files_holding("quokka") == []
    assert "still off" in eunoe.at(shop / "deep")("on")
    eunoe("on")
    assert "Zanzibar" in eunoe.at(EUNOE_OFF="0").hook("SessionStart")


def test_a_manifest_makes_a_project_from_any_of_its_folders(tmp_path):
    save(outer := folder(tmp_path / "outer", "a.txt"), "Outer")
    save(inner := folder(outer / "inner", "package.json"), "Inner")
    assert (titles(outer), titles(inner), titles(folder(inner / "lib"))) == ({"Outer"}, {"Inner"}, {"Inner"})


def test_a_session_that_crosses_projects_leaves_each_its_own_part(eunoe, tmp_path):
    other = eunoe.at(make_repo(tmp_path / "other"))
    for place, subject in ((eunoe, "refunds"), (other, "payroll")):
        place.hook("PostCompact", compact_summary=f"All about {subject}")
        place.hook("UserPromptSubmit", prompt=f"Mend the {subject}")
    eunoe.hook("SessionEnd")
    here, there = eunoe.hook("SessionStart", "s2"), other.hook("SessionStart", "s3")
    assert (here.count("refunds"), "payroll" in here, there.count("payroll"), "refunds" in there) == (
        2,
        False,
        2,
        False,
    )
    assert "Last session here" in there


def test_off_follows_a_rename(eunoe, tmp_path):
    eunoe("off", old := make_repo(tmp_path / "old"))
    moved = eunoe.at(old.rename(tmp_path / "new"))
    assert moved.hook("SessionStart") == ""
    assert "off here" in moved("doctor")
    moved("on")
    assert moved.hook("SessionStart")


def test_an_open_workspace_sees_its_project_once_another_process_makes_it(eunoe, here):
    assert api.recent(here).memories == []
    id = eunoe.save("First", "Text")
    assert [memory.id for memory in api.recent(here).memories] == [id]
