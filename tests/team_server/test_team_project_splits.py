"""Which checkout keeps a team's project when their remotes diverge."""

import os

import pytest
from support import Eunoe, git, make_repo

import eunoe as api
from eunoe.store import announcements
from eunoe.system import clock
from eunoe.team_server import dashboard_queries, database, projects

pytestmark = pytest.mark.xdist_group("team")

TEAMS, PRIVATE = "git@example.com:acme/shop.git", "git@example.com:ada/side.git"


def shown(pg):
    with database.connect(pg.url) as db:
        return {memory.title for memory in dashboard_queries.page(db, projects.require(db, "shop").id, 1).memories}


@pytest.fixture
def clones(pg, servers, tmp_path):
    """Two clones in one store, with that remote or none. The private one is the older and the busier."""

    def made(remote, folders=("side", "shop")):
        starter, home, both = make_repo(tmp_path / "starter"), tmp_path / "store", []
        for name in folders:
            git(tmp_path, "clone", "-q", starter, name)
            git(tmp_path / name, "remote", "remove", "origin")
            if remote:
                git(tmp_path / name, "remote", "add", "origin", remote)
            both.append(Eunoe(tmp_path / name, home, EUNOE_HOME=str(home)))
        private, teams = both
        private.save("Private one", "One")
        private.save("Private two", "Two")
        teams.save("Ours", "Three")
        teams("cloud", "config", servers[0].url, "--manual", stdin=pg.add_member("ada", "shop"))
        return both

    return made


def enrol(eunoe):
    eunoe("cloud", "enroll", "--as", "shop", "--existing", "--yes")


def test_enrolling_one_clone_shares_nothing_of_the_other(pg, clones):
    private, teams = clones(None)
    git(teams.folder, "remote", "add", "origin", TEAMS)
    enrol(teams)
    private.save("Private three", "Four")
    teams("cloud", "sync")
    assert shown(pg) == {"Ours"}
    assert "Private" not in pg.everything()


@pytest.mark.parametrize("first", [None, TEAMS])
def test_the_clone_that_leaves_takes_back_its_memories_and_shares_no_more(pg, clones, first):
    private, teams = clones(first)
    enrol(teams)
    teams("cloud", "sync")
    git(private.folder, "config", "remote.origin.url", PRIVATE)
    private.save("Quokka", "Four")
    teams.save("Later", "Five")
    teams("cloud", "sync")
    assert shown(pg) == {"Ours", "Later"}
    assert "Quokka" not in pg.everything()


def test_neither_clone_keeps_the_enrolment_when_nothing_shows_which_is_the_teams(pg, clones):
    both = clones(None, ("one", "two"))
    enrol(both[1])
    git(both[0].folder, "remote", "add", "origin", PRIVATE)
    for each in both:
        each.save("Quokka", "Four")
    both[1]("cloud", "sync")
    assert "Quokka" not in pg.everything()


def test_a_renamed_repository_is_shared_again_once_every_clone_has_followed(pg, clones):
    both = clones(TEAMS)
    enrol(both[1])
    for n, each in enumerate(both):
        git(each.folder, "remote", "set-url", "origin", "git@example.com:acme/store.git")
        each.save(f"After {n}", "Text")
        each("cloud", "sync")
    assert shown(pg) == {"Private one", "Private two", "Ours", "After 0", "After 1"}


def backdate(eunoe, days):
    """Makes each memory, by its number, as many days old."""
    with api.open(eunoe.folder, home=eunoe.home) as here, here.db.write():
        for id, age in days.items():
            here.db.run("UPDATE memories SET created_at = ? WHERE id = ?", clock.now() - age * clock.DAY, id)


def leave_alone(eunoe, days):
    then = clock.now() - days * clock.DAY
    os.utime(eunoe.folder / ".git", (then, then))


def test_a_stale_clone_does_not_take_a_renamed_repository_from_its_team(pg, clones):
    working, stale = clones(TEAMS, ("work", "old"))
    backdate(working, {3: 90, 1: 60})
    leave_alone(stale, 90)
    enrol(working)
    working("cloud", "sync")
    git(working.folder, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    working.save("After", "Text")
    working("cloud", "sync")
    assert shown(pg) >= {"Private one", "Private two", "After"}
    git(stale.folder, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    assert "After" in stale("recent")
    stale("cloud", "sync")
    assert shown(pg) == {"Private one", "Private two", "Ours", "After"}


@pytest.mark.parametrize(("days", "idle"), [({3: 90, 1: 5}, 90), ({3: 5, 1: 90}, 90), ({3: 90, 1: 60}, 0)])
def test_a_clone_that_is_new_or_not_the_only_one_in_use_leaves_the_team_and_says_so(pg, clones, days, idle):
    private, teams = clones(TEAMS)
    backdate(private, days)
    leave_alone(teams, idle)
    enrol(teams)
    git(private.folder, "remote", "set-url", "origin", PRIVATE)
    private.save("Quokka", "Four")
    teams("cloud", "sync")
    assert "Quokka" not in pg.everything()
    assert "The team gets none of that any more" in announcements.take(str(teams.home))[0]


def test_a_private_clone_that_takes_the_teams_remote_shares_nothing(pg, clones):
    private, teams = clones(TEAMS)
    enrol(teams)
    for remote, title in [(PRIVATE, "Quokka"), (TEAMS, "Wombat")]:
        git(private.folder, "remote", "set-url", "origin", remote)
        private.save(title, "Four")
    teams("cloud", "sync")
    assert "Quokka" not in pg.everything()
