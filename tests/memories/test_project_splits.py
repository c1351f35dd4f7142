"""Checkouts whose remotes diverge, projects that are split by hand, and the forms of one repository's address."""

import random
import shutil
from itertools import permutations

import pytest
import transcripts
from support import commit, git, make_repo, set_remote, write
from test_projects import save, titles

import eunoe as api
from eunoe.api import manage_projects
from eunoe.files import editing
from eunoe.memories import projects, remote_urls
from eunoe.store import announcements
from eunoe.system.git import normalise_remote

STARTER, NORTH, SOUTH = (f"git@example.com:{path}.git" for path in ("kit/starter", "north/site", "south/portal"))


def name(folder):
    with api.open(folder) as here:
        return here.ensure_project().name


@pytest.fixture
def clone(tmp_path):
    """Makes a clone of one starter, with that remote or none."""
    starter = make_repo(tmp_path / "starter")

    def made(folder, remote=None):
        git(tmp_path, "clone", "-q", starter, folder)
        set_remote(tmp_path / folder, remote)
        return tmp_path / folder

    return made


def record_as_version_1_did(here, folder, project):
    """Joins a checkout to a project whatever its remote, and with the stamp of that version."""
    with api.open(folder) as there, here.db.write():
        stamp = f"{there.place.checkout.remote} True"
        projects.record_folder(here.db, str(folder), project, stamp, chosen=False)
        projects.add_aliases(here.db, project, projects.aliases_of(there.place))


def save_by_name(folder, title, project):
    with api.open(folder, project=project) as here:
        api.save(here, title, title)


@pytest.mark.slow
@pytest.mark.parametrize("first", [None, STARTER])
@pytest.mark.parametrize("south_gets", [SOUTH, "nothing"])
def test_diverged_clones_keep_their_own_memories_in_every_order(clone, tmp_path, monkeypatch, first, south_gets):
    folders = {"north": clone("north", first), "south": clone("south", first)}
    remotes = {"north": NORTH, "south": first if south_gets == "nothing" else south_gets}
    steps = [(client, action) for client in folders for action in ("save", "remote")]
    for n, order in enumerate(permutations(steps)):
        monkeypatch.setenv("EUNOE_HOME", str(tmp_path / f"store{n}"))
        for folder in folders.values():
            set_remote(folder, first)
        for client, action in order:
            if action == "save":
                save(folders[client], client)
            else:
                set_remote(folders[client], remotes[client])
        for client in sorted(folders, reverse=n % 2 == 0):
            assert titles(folders[client]) == {client}, order


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_checkouts_see_exactly_what_was_saved_under_their_present_remote(clone, seed):
    chance = random.Random(seed)
    remotes = {clone(f"clone{n}", STARTER): STARTER for n in range(4)}
    saved = {folder: set() for folder in remotes}
    for step in range(25):
        folder = chance.choice(list(remotes))
        if chance.random() < 0.4:
            remotes[folder] = chance.choice([STARTER, NORTH, SOUTH])
            set_remote(folder, remotes[folder])
        else:
            saved[folder].add(save(folder, f"Step {step}").title)
    for folder in remotes:
        titles(folder)
    for folder, remote in remotes.items():
        assert titles(folder) == set().union(*(saved[each] for each in remotes if remotes[each] == remote))


def test_sessions_prompts_history_and_anchors_follow_their_checkout(eunoe, clone, user_home):
    north, south = eunoe.at(clone("north")), eunoe.at(clone("south"))
    for client in (north, south):
        word = client.folder.name
        commit(client.folder, {"prices.py": "RATE = 1\n"})
        write(client.folder, {"prices.py": "RATE = 2\n"})  # never committed, so only the anchor knows it
        client.save(f"Rate for {word}", "`RATE = 2` in prices.py.")
        client.hook("UserPromptSubmit", word, prompt=f"Mend the invoices of {word}")
        transcripts.write(user_home, "claude-code", client.folder, [("user", f"The quokka of {word}")], f"talk-{word}")
    north("history", "import")
    anchors = eunoe.sql("SELECT * FROM anchors")
    assert anchors
    set_remote(north.folder, NORTH)
    set_remote(south.folder, SOUTH)
    for client, own, other in ((south, "south", "north"), (north, "north", "south")):
        briefing = client.hook("SessionStart", f"next-{own}")
        assert (f"Rate for {own}" in briefing, f"invoices of {own}" in briefing, other in briefing) == (
            True,
            True,
            False,
        )
        assert transcripts.found(client, "quokka") == [f"The quokka of {own}"]
        assert other not in client("session", "list")
        assert [memory["state"] for memory in client.json("check")["memories"]] == ["fresh"]
    assert eunoe.sql("SELECT * FROM anchors") == anchors


def test_memory_files_follow_the_checkout_that_wrote_them(eunoe, clone):
    north, south = clone("north"), clone("south")
    for folder in (north, south):
        edit = editing.FileEdit(
            "create", f"projects/north/system/{folder.name}.md", f"Bill {folder.name}", description="Us"
        )
        with api.open(folder) as here:
            editing.apply(here, [edit], "Start")
    set_remote(south, SOUTH)
    briefings = [eunoe.at(folder).hook("SessionStart", folder.name) for folder in (south, north)]
    assert [("Bill south" in each, "Bill north" in each) for each in briefings] == [(True, False), (False, True)]
    assert "projects/portal/system/south.md" in eunoe.at(south)("files", "log")


def test_the_user_is_told_of_a_split_and_the_command_in_it_undoes_it(eunoe, clone):
    north, south = clone("north"), clone("south")
    save(north, "North")
    save(south, "South")
    set_remote(south, SOUTH)
    assert titles(north) == {"North"}
    (told,) = announcements.take(str(eunoe.home))
    eunoe(*told.split("`")[1].split()[1:])
    set_remote(south, "git@example.com:south/renamed.git")
    assert titles(north) == titles(south) == {"North", "South"}


def test_a_rewritten_memory_goes_with_the_checkout_that_wrote_its_text(clone):
    north, south = clone("north"), clone("south")
    save(north, "North deploys by hand", topic_key="deploy")
    save(south, "South deploys with Argo", topic_key="deploy")
    set_remote(south, SOUTH)
    assert (titles(north), titles(south)) == (set(), {"South deploys with Argo"})


def test_removed_worktrees_and_former_paths_still_tell_where_a_memory_was_saved(clone, tmp_path):
    north, south = clone("north"), clone("app")
    save(north, "North")
    save(south, "Before the move")
    git(south, "worktree", "add", "-q", tmp_path / "side")
    save(tmp_path / "side", "From a worktree")
    git(south, "worktree", "remove", tmp_path / "side")
    south = south.rename(tmp_path / "south")
    save(south, "After the move")
    save(reused := clone("app"), "At the old path")
    set_remote(south, SOUTH)
    assert titles(south) == {"Before the move", "From a worktree", "After the move"}
    assert titles(north) == titles(reused) == {"North", "At the old path"}


def test_a_checkout_that_moves_and_gets_its_remote_at_once_takes_its_memories(clone, tmp_path):
    north, south = clone("north"), clone("app")
    save(north, "North")
    save(south, "South")
    set_remote(south := south.rename(tmp_path / "south"), SOUTH)
    assert (titles(south), titles(north)) == ({"South"}, {"North"})


def test_a_clone_that_starts_its_history_anew_still_leaves(clone):
    north, south = clone("north"), clone("south")
    for folder in (north, south):
        write(folder, {"README.md": "Starter"})
        save(folder, folder.name)
    (south / ".git").rename(south.parent / "discarded")
    titles(make_repo(south, commit=False))
    titles(make_repo(south))
    set_remote(south, SOUTH)
    assert (titles(north), titles(south)) == ({"north"}, {"south"})


def test_consolidated_repositories_stay_together_when_they_get_remotes(eunoe, tmp_path):
    both = make_repo(tmp_path / "api"), make_repo(tmp_path / "web")
    for folder in both:
        save(folder, folder.name)
    eunoe("projects", "consolidate", "api", "--into", "web", "--apply")
    for folder, remote in zip(both, (NORTH, SOUTH), strict=True):
        set_remote(folder, remote)
        assert titles(both[0]) == titles(both[1]) == {"api", "web"}


def test_a_busy_store_shows_nothing_of_the_other_checkout(eunoe, clone):
    north, south = clone("north"), clone("south")
    save(north, "Discount for North")
    save(south, "South")
    set_remote(south, SOUTH)
    with eunoe.locked():
        assert "Discount" not in eunoe.at(south).hook("SessionStart")
    assert titles(south) == {"South"}


def test_a_starters_next_clone_is_not_drawn_in_by_a_remote_that_was_removed(clone):
    save(north := clone("north", STARTER), "North")
    set_remote(north, None)
    assert titles(clone("south", STARTER)) == set()
    set_remote(north, NORTH)
    assert (titles(north), titles(clone("west"))) == ({"North"}, set())


def test_a_clone_of_a_folder_stays_with_it_until_it_has_its_own_remote(clone, tmp_path):
    save(north := clone("north"), "North")
    git(tmp_path, "clone", "-q", north, "copy")
    save(copy := tmp_path / "copy", "Copy")
    set_remote(north, NORTH)
    assert titles(copy) == titles(north) == {"North", "Copy"}
    set_remote(copy, SOUTH)
    assert (titles(north), titles(copy)) == ({"North"}, {"Copy"})


def test_remotes_that_are_folders_diverge_too(clone, tmp_path):
    north, south = clone("north", tmp_path / "starter"), clone("south", "../starter/.git")
    save(north, "North")
    assert titles(south) == {"North"}
    set_remote(north, tmp_path / "north.git")
    assert (titles(south), titles(north)) == (set(), {"North"})


@pytest.mark.parametrize("new", ["git@example.com:kit/renamed.git", "https://example.com/new-owner/starter"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_clones_of_a_renamed_repository_end_as_one_project(eunoe, clone, new, order):
    both = [clone("one", STARTER), clone("two", STARTER)]
    for n, folder in enumerate(both):
        save(folder, f"Before {n}")
    for n in order:
        set_remote(both[n], new)
        save(both[n], f"After {n}")
    assert titles(both[0]) == titles(both[1]) == {"Before 0", "Before 1", "After 0", "After 1"}
    assert [each["name"] for each in eunoe.json("projects", "list")["projects"]] == ["starter"]


def test_a_renamed_repository_keeps_what_a_deleted_clone_saved(clone):
    save(old := clone("old", STARTER), "Old")
    save(new := clone("new", STARTER), "New")
    shutil.rmtree(old)
    set_remote(new, NORTH)
    assert titles(new) == {"Old", "New"}


ONE_REPOSITORY = [
    (
        "git@ssh.dev.azure.com:v3/org/My%20Team/shop",
        "https://org@dev.azure.com/org/My%20Team/_git/shop",
        "https://org.visualstudio.com/My%20Team/_git/shop",
        "https://org.visualstudio.com/DefaultCollection/My%20Team/_git/shop",
        "org@vs-ssh.visualstudio.com:v3/org/My%20Team/shop",
    ),
    ("https://dev.azure.com/org/_git/shop", "git@ssh.dev.azure.com:v3/org/shop/shop"),
    (
        "ssh://git@git.example.com:7999/proj/shop.git",
        "https://git.example.com/scm/PROJ/shop.git",
        "https://git.example.com/bitbucket/scm/proj/shop.git",
    ),
    ("https://github.com/ada/shop", "ssh://git@ssh.github.com:443/ada/shop.git", "https://www.github.com/ada/shop"),
    ("https://gitlab.com/ada/web/shop", "ssh://git@altssh.gitlab.com:443/ada/web/shop.git"),
    ("https://bitbucket.org/ada/shop", "ssh://git@altssh.bitbucket.org:443/ada/shop.git"),
    ("ssh://ada@review.example.com:29418/web/shop", "https://review.example.com/a/web/shop"),
    (
        "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/shop",
        "ssh://KEYID@git-codecommit.eu-west-1.amazonaws.com/v1/repos/shop",
        "codecommit::eu-west-1://work@shop",
        "codecommit://shop",
    ),
    ("https://github.com/ada/shop", "git@work:ada/shop", "git@github.com-work:ada/shop", "git@github.work:ada/shop"),
]


@pytest.mark.parametrize("forms", ONE_REPOSITORY, ids=lambda forms: forms[1])
def test_every_address_of_a_repository_is_one_project(clone, forms):
    save(first := clone("first", forms[0]), "Known")
    for n, form in enumerate(forms[1:]):
        assert titles(clone(f"clone{n}", form)) == {"Known"}, form
        set_remote(first, form)
        assert titles(first) == titles(first.parent / f"clone{n}") == {"Known"}, form


@pytest.mark.parametrize(
    "pair",
    [
        ("git@north.example.com:web/site", "git@south.example.com:web/site"),
        ("https://dev.azure.com/org/north/_git/site", "git@ssh.dev.azure.com:v3/org/south/site"),
        ("https://north.visualstudio.com/_git/site", "https://south.visualstudio.com/_git/site"),
        ("https://git.example.com/scm/north/site", "https://git.example.com/scm/south/site"),
    ],
)
def test_similar_addresses_of_two_repositories_stay_apart(pair):
    assert not remote_urls.same_repository(*map(normalise_remote, pair))


@pytest.mark.parametrize(
    "pair", [("https://gitlab.com/a/web/site", "https://gitlab.com/web/site"), ("codecommit://site",) * 2]
)
def test_an_address_that_is_in_doubt_needs_the_same_first_commit(tmp_path, pair):
    save(make_repo(tmp_path / "one", pair[0]), "One")
    assert titles(make_repo(tmp_path / "two", pair[1])) == set()


def test_ssh_aliases_are_read_from_the_users_configuration(clone, user_home):
    hosts = "Host north\r\n  HostName git.north.example\r\nHost south my.box\r\n  HostName=git.south.example\r\n"
    write(user_home, {".ssh/config": "Include config.d/*\n", ".ssh/config.d/Clients": hosts})
    save(clone("one", "south:web/site"), "South")
    assert (titles(clone("two", "north:web/site")), titles(clone("three", "my.box:web/site"))) == (set(), {"South"})


@pytest.mark.parametrize("alias", ["work", "github-work", "github.com-work", "work.github.com", "gh.personal"])
def test_a_host_that_is_named_like_an_ssh_alias_needs_no_configuration(clone, alias):
    save(clone("one", "git@github.com:ada/site"), "One")
    assert titles(clone("two", f"git@{alias}:ada/site")) == {"One"}


def test_clones_that_version_1_joined_are_split_on_first_use(here, clone):
    north, south = clone("north", NORTH), clone("south", SOUTH)
    project = projects.create(here.db, "site")
    for folder in (north, south):
        save_by_name(folder, folder.name, "site")
    for folder in (north, south):
        record_as_version_1_did(here, folder, project)
    assert (titles(south), titles(north), name(north), name(south)) == ({"south"}, {"north"}, "site", "portal")
    assert titles(clone("again", SOUTH)) == {"south"}


def test_addresses_that_version_1_kept_apart_are_joined_on_first_use(here, clone):
    folders = clone("ssh", ONE_REPOSITORY[0][0]), clone("https", ONE_REPOSITORY[0][1])
    for folder in folders:
        save_by_name(folder, folder.name, folder.name)
    for folder in folders:
        record_as_version_1_did(here, folder, projects.require(here.db, folder.name))
    assert titles(folders[1]) == titles(folders[0]) == {"ssh", "https"}


def test_split_previews_and_then_undoes_a_consolidation(eunoe, clone):
    north, south = eunoe.at(clone("north", NORTH)), eunoe.at(clone("south", SOUTH))
    north.save("North", "North")
    south.save("South", "South")
    write(eunoe.home, {"files/projects/portal/notes.md": "---\ndescription: Notes\n---\nThe quokka\n"})
    eunoe.save("From elsewhere", "Text", "--project", "site")
    eunoe("projects", "consolidate", "portal", "--into", "site", "--apply")
    assert "Would move 1 memory and 0 sessions into portal" in south("projects", "split")
    assert titles(north.folder) == titles(south.folder) == {"North", "South", "From elsewhere"}
    assert eunoe.json("projects", "split", "--project", "site", "--apply") == {
        "project": "site",
        "parts": [{"project": "portal", "folders": [str(south.folder)], "memories": 1, "sessions": 0}],
        "staying": 2,
        "unplaced": 1,
        "applied": True,
    }
    assert (titles(north.folder), titles(south.folder)) == ({"North", "From elsewhere"}, {"South"})
    assert ("notes.md" in north("files", "list"), "notes.md" in south("files", "list")) == (False, True)
    assert "belong together" in north("projects", "split")


@pytest.mark.parametrize("remote", [None, STARTER])
def test_a_named_folder_leaves_and_stays_apart_whatever_its_remote(eunoe, clone, remote):
    north, south = clone("north", remote), clone("south", remote)
    save(north, "North")
    save(south, "South")
    eunoe.at(north)("projects", "split", "../south", "--into", "Client B", "--apply")
    assert (titles(north), titles(south), name(south)) == ({"North"}, {"South"}, "client-b")


def test_split_refuses_folders_that_it_cannot_move(eunoe, shop, tmp_path):
    assert "no project yet" in eunoe.refused("projects", "split")
    eunoe.save("Shop", "Text")
    (shop / "src").mkdir()
    assert "is part of the checkout" in eunoe.refused("projects", "split", "src")
    assert "Nothing in shop was saved in" in eunoe.refused("projects", "split", tmp_path / "typo")
    assert "Name the folders" in eunoe.refused("projects", "split", "--into", "other")
    assert "already" in eunoe.refused("projects", "split", ".", "--into", "shop")


@pytest.mark.parametrize("parent_has", ["a prompt", "a memory"])
def test_a_plain_folder_does_not_swallow_the_folders_below(eunoe, tmp_path, parent_has):
    write(clients := tmp_path / "clients", {"todo.txt": "", "north/deep/a.txt": "", "south/a.txt": ""})
    eunoe.at(clients).hook("UserPromptSubmit", prompt="Which clients do we have?")
    shared = {save(clients, "Invoices go out monthly").title} if parent_has == "a memory" else set()
    assert (save(clients / "north", "North").project, save(clients / "south", "South").project) == ("north", "south")
    assert (titles(clients / "north/deep"), titles(clients)) == ({"North"} | shared, shared)
    assert titles(clients / "south") == {"South"} | shared


def test_naming_a_plain_folder_takes_in_the_folders_below(eunoe, tmp_path):
    write(book := tmp_path / "book", {"one/a.txt": "", "two/a.txt": ""})
    eunoe.at(book)("projects", "use", "book")
    save(book / "one", "One")
    assert titles(book) == titles(book / "two") == {"One"}


def test_split_gives_back_the_folders_that_a_parent_swallowed(tmp_path):
    write(clients := tmp_path / "clients", {"north/deep/a.txt": "", "south/a.txt": ""})
    save(clients, "Everyone")
    for folder in ("north", "north/deep", "south"):
        save_by_name(clients / folder, folder, "clients")
    save(clients / "south", "Later")
    with api.open(clients) as here:
        done = manage_projects.split(here, apply=True)
    assert [(part.project, part.memories) for part in done.parts] == [("north", 2), ("south", 1)]
    assert titles(clients / "north") == {"Everyone", "north", "north/deep"}
    assert (titles(clients / "south"), titles(clients)) == ({"Everyone", "south", "Later"}, {"Everyone"})


def test_git_init_loses_nothing_that_was_saved_in_subfolders(tmp_path):
    book = tmp_path / "book"
    for folder in (book, book / "one", book / "two"):
        folder.mkdir()
        save(folder, folder.name)
    make_repo(book)
    assert titles(book) == {"book", "one", "two"}
    assert titles(book / "one") == {"book", "one"}


def test_a_gitlab_group_called_scm_is_not_taken_for_bitbucket_server():
    assert not remote_urls.same_repository("gitlab.com/north/scm/tools/api", "gitlab.com/south/scm/tools/api")
