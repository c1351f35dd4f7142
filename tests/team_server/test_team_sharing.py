"""Devices of a team, through two server processes."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from cluster import enrol, sync
from fake_remotes import in_home
from support import eventually

import eunoe as api
from eunoe.api.curate import Grounds
from eunoe.api.erasure import forget
from eunoe.api.manage_projects import merge
from eunoe.doctor.findings import CheckContext
from eunoe.doctor.sync import check_sync
from eunoe.errors import Invalid, Unavailable
from eunoe.memories import read, render
from eunoe.store import announcements
from eunoe.sync.engine import teammates
from eunoe.sync.protocol import wire
from eunoe.sync.remotes import OUTCOME_FILE, TEAM
from eunoe.sync.team import enrolment, team_status
from eunoe.sync.team.client import TeamClient
from eunoe.system.progress import no_progress
from eunoe.team_server import dashboard_queries, database, projects, record_log

pytestmark = pytest.mark.xdist_group("team")


def texts(here):
    """Of its live memories."""
    found = read.get_many(here.db, here.db.column("SELECT id FROM memories WHERE deleted_at IS NULL"))
    return sorted(each.content for each in found)


def shown(pg, name="shop"):
    """What the dashboard lists."""
    with database.connect(pg.url) as db:
        return sorted(
            (m.content, m.author) for m in dashboard_queries.page(db, projects.require(db, name).id, 1).memories
        )


def holders(pg, word, *devices):
    homes = [Path(here.home) for here in devices]
    return [home.name for home in homes if word.encode() in in_home(home)] + ["server"] * (word in pg.everything())


def examined(here):
    """What `eunoe doctor` finds."""
    with closing(CheckContext(here.home, here.home, None)) as patient:
        return [(each.severity, each.fix) for each in check_sync(patient)]


@pytest.fixture
def three(member):
    """Ada's rule is #1 for all."""
    ada, bob, cy = map(member, ("ada", "bob", "cy"))
    api.save(ada, "Tabs", "Indent with tabs, says quokka.", type="policy")
    sync(ada, bob, cy)
    return ada, bob, cy


def test_a_teammates_memory_shows_its_author_and_is_neither_pinned_nor_the_users(three, member):
    ada, bob, _ = three
    api.pin(ada, 1)
    sync(ada, bob, laptop := member("ada"))
    theirs = api.get(bob, 1)
    assert (theirs.origin, theirs.author, theirs.pinned) == ("teammate", "ada", False)
    assert "from teammate ada" in render.entry(theirs)
    assert api.get(laptop, 1).origin == "user"


@pytest.mark.parametrize(
    ("deed", "verb"),
    [
        (lambda bob: api.edit(bob, 1, content="Indent with spaces."), "changed"),
        (lambda bob: api.delete(bob, 1), "deleted"),
        (lambda bob: api.erase(bob, 1), "deleted"),
        (lambda bob: api.relate(bob, api.save(bob, "Spaces", "Four.").memory.id, 1, "supersedes"), "superseded"),
    ],
)
def test_what_a_teammate_does_to_ones_memory_is_told_and_can_be_undone_for_all(pg, three, deed, verb):
    ada, bob, cy = three
    deed(bob)
    sync(bob, cy, ada)
    original = ("Indent with tabs, says quokka.", "ada")
    assert original not in shown(pg)
    assert f"bob {verb} your memory #1. `eunoe sync undo 1`" in announcements.take(ada.home)[0]
    teammates.undo(ada, 1)
    sync(ada, cy)
    back = api.get(cy, 1)
    assert (back.content, back.author, back.deleted_at, back.superseded_by) == (*original, None, None)
    assert original in shown(pg)


def test_a_teammates_restoring_of_ones_deleted_rule_is_told_and_can_be_undone(pg, three):
    ada, bob, _ = three
    api.delete(ada, 1)
    sync(ada, bob)
    api.restore(bob, 1)
    sync(bob, ada)
    assert "bob restored your memory #1" in announcements.take(ada.home)[0]
    teammates.undo(ada, 1)
    sync(ada, bob)
    assert texts(ada) == texts(bob) == shown(pg) == []


@pytest.mark.parametrize("action", ["saved", "forked"])
def test_a_new_memory_cannot_pose_as_the_users_by_naming_a_parent(pg, three, action):
    ada, _, _ = three
    (stream,), old = team_status.read_outcome(ada.home).grants, json.loads(pg.sql("SELECT line FROM records")[0][0])
    new = old | {"memory": "a" * 32, "uid": "b" * 32, "parents": [old["uid"], old["memory"]], "action": action}
    with database.connect(pg.url) as db:
        record_log.push(db, "bob", wire.PushRequest({}, [(stream, json.dumps(new).encode())]))
    sync(ada)
    assert (api.get(ada, 2).origin, api.get(ada, 2).author) == ("teammate", "bob")
    assert [author for _, author in shown(pg)] == ["ada", "bob"]


def test_the_grounds_of_a_verdict_are_not_sent_so_they_keep_no_erased_text(pg, three, monkeypatch):
    ada, bob, cy = three
    a, b = (api.save(bob, title, f"{title} of 120.").memory.id for title in ("Width", "Columns"))
    api.relate(bob, a, b, "related", Grounds("Indent with tabs, says quokka.", "Indent with tabs, says quokka."))
    asks, call = [], TeamClient.call
    monkeypatch.setattr(TeamClient, "call", lambda self, *rest: asks.append(rest) or call(self, *rest))
    sync(bob, ada, cy)
    api.erase(ada, 1)
    sync(ada, bob, cy)
    assert (holders(pg, "quokka", ada, bob, cy), "quokka" in repr(asks)) == ([], False)
    assert cy.db.column("SELECT verdict FROM relations WHERE verdict != 'pending'") == ["related"]


def test_two_offline_edits_both_survive_each_under_its_authors_name(pg, three):
    ada, bob, cy = three
    api.edit(bob, 1, content="Bob's way.")
    api.edit(cy, 1, content="Cy's way.")
    sync(bob, cy, ada, bob)
    assert texts(ada) == texts(bob) == texts(cy) == ["Bob's way.", "Cy's way."]
    assert shown(pg) == [("Bob's way.", "bob"), ("Cy's way.", "cy")]


def test_an_authors_hard_delete_leaves_the_text_nowhere(pg, three, member):
    ada, bob, cy = three
    api.edit(bob, 1, content="Tabs of four, says quokka.")
    api.relate(bob, api.save(bob, "Width", "Lines of 120.").memory.id, 1, "related", Grounds("quokka said so"))
    sync(bob, ada)
    pg.sql("ANALYZE")
    api.edit(cy, 1, content="Offline, quokka again.")
    api.erase(ada, 1)
    sync(ada, bob, cy, late := member("dee"))
    assert holders(pg, "quokka", ada, bob, cy, late) == []
    assert texts(cy) == texts(late) == ["Lines of 120."]


def test_a_hard_delete_of_anothers_memory_takes_out_only_ones_own_words(pg, three, member):
    ada, bob, cy = three
    api.edit(bob, 1, content="Pasted wombat by mistake.")
    sync(bob, ada, cy, laptop := member("bob"))
    api.erase(bob, 1)
    sync(bob, ada, cy, laptop, late := member("dee"))
    assert holders(pg, "wombat", ada, bob, cy, laptop, late) == []
    assert holders(pg, "quokka", ada, bob, laptop) == ["ada0", "server"]
    teammates.undo(ada, 1)
    sync(ada, cy, late, bob)
    assert (texts(cy), texts(late), texts(bob)) == (texts(ada), ["Indent with tabs, says quokka."], [])


def test_erasing_the_losing_edit_of_two_takes_it_out_of_the_other_memory_too(pg, three):
    ada, bob, cy = three
    api.edit(bob, 1, content="Earlier wombat.")
    api.edit(cy, 1, content="Later.")
    sync(bob, cy, ada, bob)
    api.erase(bob, 2)
    sync(bob, cy, ada)
    assert (holders(pg, "wombat", ada, bob, cy), texts(ada)) == ([], ["Later."])


def test_a_fork_that_the_author_never_saw_is_erased_with_its_memory(pg, three):
    ada, bob, cy = three
    api.edit(ada, 1, content="Earlier wombat.")
    api.edit(bob, 1, content="Later.")
    sync(ada, bob, cy)
    api.erase(ada, 1)
    sync(ada, bob, cy)
    assert holders(pg, "wombat", ada, bob, cy) == []


def test_an_administrator_erases_for_all_but_the_author(pg, three):
    ada, bob, cy = three
    pg.admin(record_log.erase, "shop", api.get(ada, 1).uid)
    sync(ada, bob, cy)
    assert (holders(pg, "quokka", ada, bob, cy), texts(ada)) == (["ada0"], [])
    assert "an administrator deleted your memory #1" in announcements.take(ada.home)[0]


def test_erasing_the_whole_project_here_spares_teammates_memories_and_unenrols_it(pg, three):
    ada, bob, _ = three
    api.save(bob, "Mine", "Bob's wombat.")
    sync(bob, ada)
    plan = forget.plan_project(bob, "shop")
    forget.erase_plan(bob, plan, forget.find_occurrences(bob, plan, no_progress), no_progress)
    sync(bob, ada)
    assert (texts(ada), texts(bob)) == (["Indent with tabs, says quokka."], [])
    assert (holders(pg, "wombat", ada, bob), TEAM.require(bob.home).enrolled) == ([], ())


def in_blog(here):
    return api.open(home=here.home, project="blog")


@pytest.mark.parametrize(
    ("stop", "why"),
    [
        (lambda pg: pg.admin(projects.pause, "shop"), "shop is paused"),
        (lambda pg: pg.admin(projects.grant, "ada", "shop", may_write=False), "shop is read-only"),
        (lambda pg: pg.admin(projects.ungrant, "ada", "shop"), "shop is not granted"),
    ],
)
def test_a_project_that_is_closed_holds_up_no_other_and_catches_up_later(pg, member, stop, why):
    ada = member("ada", ["shop", "blog"])
    with in_blog(ada) as blog:
        enrol(blog)
        stop(pg)
        api.save(ada, "Held", "For the shop.")
        api.save(blog, "Free", "For the blog.")
    done = sync(ada, ada)
    assert (shown(pg), shown(pg, "blog"), done.notes[0][: len(why)]) == ([], [("For the blog.", "ada")], why)
    assert [each.unsent for each in team_status.read(ada.db).projects] == [1, 0]
    pg.admin(projects.pause, "shop", False)
    pg.admin(projects.grant, "ada", "shop")
    assert (sync(ada).notes, shown(pg)) == ([], [("For the shop.", "ada")])


def test_a_memory_moves_between_enrolled_projects_and_out_of_sight(pg, member):
    ada, bob = (member(name, ["shop", "blog"]) for name in ("ada", "bob"))
    for here in (ada, bob):
        with in_blog(here) as blog:
            enrol(blog)
    moved, hidden = (api.save(ada, word, word).memory.id for word in ("moved", "hidden"))
    sync(ada, bob)
    api.edit(ada, moved, project="blog")
    api.edit(ada, hidden, scope="personal", content="wombat, now private")
    assert sync(ada, bob).set_aside == 0
    assert (api.get(bob, moved).project, texts(bob), holders(pg, "wombat", bob)) == ("blog", ["moved"], [])
    assert (shown(pg), shown(pg, "blog")) == ([], [("moved", "ada")])


@pytest.mark.parametrize("is_enrolled", [False, True])
def test_a_project_is_not_shared_because_an_enrolled_one_was_merged_into_it(pg, member, is_enrolled):
    api.save(ada := member("ada", ["shop", "blog"]), "Tabs", "Indent with tabs.")
    sync(ada)
    with in_blog(ada) as blog:
        api.save(blog, "Diary", "An older wombat.")
        if is_enrolled:
            enrol(blog)
        merge(blog, ["shop"], "blog", apply=True)
        api.save(blog, "Journal", "A newer wombat.")
        assert "merged into another" in team_status.read(blog.db).projects[0].obstacle
        with suppress(Invalid):
            sync(blog)
    assert (shown(pg), len(shown(pg, "blog"))) == ([("Indent with tabs.", "ada")], 3 * is_enrolled)
    assert "shop is no longer shared" in announcements.take(ada.home)[0]


def test_an_edit_made_during_a_pause_outlasts_the_enrolling_of_another_project(pg, member):
    api.save(ada := member("ada"), "Tabs", "Indent with tabs.")
    sync(ada, bob := member("bob", ["shop", "blog"], existing=False))
    pg.admin(projects.pause, "shop")
    api.edit(bob, 1, content="Tabs of four.")
    with in_blog(bob) as blog:
        enrol(blog)
    sync(bob)
    pg.admin(projects.pause, "shop", False)
    sync(bob)
    assert shown(pg) == [("Tabs of four.", "bob")]


def test_doctor_tells_how_the_team_stands(pg, member):
    api.save(ada := member("ada"), "Tabs", "Indent with tabs.")
    assert examined(ada) == [("warning", "Run `eunoe cloud sync`.")]
    pg.admin(projects.pause, "shop")
    sync(ada)
    assert examined(ada) == [("ok", ""), ("warning", "Ask the server's administrator.")]
    pg.admin(projects.pause, "shop", False)
    sync(ada)
    assert examined(ada) == [("ok", "")]
    for _ in range(3):
        TEAM.record_failure(ada.home, Unavailable("It cannot be reached."))
    assert examined(ada) == [("error", "Run `eunoe cloud sync`.")]


def test_a_failure_that_the_first_release_stored_shows_until_a_cycle_works(member):
    path = Path((ada := member("ada")).home, OUTCOME_FILE)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"failure": [2, 5.0, "Offline."]}))
    assert team_status.read(ada.db).failure == (2, 5.0, "Offline.")
    sync(ada)
    assert team_status.read(ada.db).failure is None


def test_a_record_that_is_too_large_is_reported_and_stalls_nothing(pg, member, monkeypatch):
    monkeypatch.setattr(wire, "MAX_LINE_BYTES", 2000)
    api.save(ada := member("ada"), "Long", "word " * 1000)
    api.save(ada, "Short", "Fits.")
    done = sync(ada)
    assert (done.sent, shown(pg)) == (1, [("Fits.", "ada")])
    assert done.notes == ["The server did not take #1: It is over the limit of 2,000 bytes. Split it."]
    sync(ada)
    assert examined(ada)[1:] == [("warning", "`eunoe cloud status` says which and why.")]
    api.edit(ada, 1, content="Split.")
    sync(ada)
    assert (team_status.read(ada.db).refused, shown(pg)) == ((), [("Fits.", "ada"), ("Split.", "ada")])


def test_a_cycle_with_nothing_to_do_is_one_request(three, monkeypatch):
    paths, call = [], TeamClient.call
    monkeypatch.setattr(TeamClient, "call", lambda self, path, *rest: paths.append(path) or call(self, path, *rest))
    sync(*three)
    assert paths == [wire.HANDSHAKE] * 3


def test_a_server_restored_from_a_backup_is_noticed_and_filled_again(pg, three, member):
    ada, bob, cy = three
    reach = "-h", pg.folder, "-U", "eunoe", "-d", "eunoe"
    pg.run("pg_dump", *reach, "--format=custom", "--file=backup")
    api.erase(ada, 1)
    api.save(ada, "Later", "After the backup.")
    sync(ada, bob)
    pg.run("pg_restore", *reach, "--clean", "--if-exists", "--single-transaction", "backup")
    for n in range(3):  # which takes the numbers past where Ada and Bob had got to
        api.save(cy, f"Cy {n}", f"Cy's {n}.")
    sync(cy, bob, ada, bob, cy, late := member("dee"))
    assert (
        texts(ada) == texts(bob) == texts(cy) == texts(late) == ["After the backup.", *(f"Cy's {n}." for n in range(3))]
    )
    assert holders(pg, "quokka", ada, bob, cy, late) == []


def test_an_emptied_server_is_filled_again_and_memories_keep_their_owners(pg, three, member):
    ada, bob, _ = three
    api.edit(bob, 1, content="Tabs of four.")
    api.relate(bob, api.save(bob, "Width", "Lines of 120.").memory.id, 1, "related")
    sync(bob, ada)
    pg.sql("DELETE FROM projects")
    pg.admin(projects.add, "shop")
    for name in ("ada", "bob"):
        pg.admin(projects.grant, name, "shop")
    sync(bob, early := member("eve"), ada, late := member("dee"))
    assert texts(late) == ["Lines of 120.", "Tabs of four."]
    assert late.db.column("SELECT verdict FROM relations WHERE verdict != 'pending'") == ["related"]
    api.erase(bob, 1)
    sync(bob, late, ada, early)
    assert holders(pg, "quokka", late, early) == ["dee4", "eve3", "server"]
    api.erase(ada, 1)
    sync(ada, late, early)
    assert holders(pg, "quokka", ada, bob, late, early) == []


def test_an_edit_of_a_memory_from_before_ones_enrolment_is_sent_again_too(pg, member):
    api.save(ada := member("ada"), "Tabs", "Indent with tabs.")
    sync(ada, bob := member("bob", existing=False))
    api.edit(bob, 1, content="Tabs of four.")
    sync(bob)
    for _ in range(2):
        pg.sql("DELETE FROM projects")
        pg.admin(projects.add, "shop")
        pg.admin(projects.grant, "bob", "shop")
        sync(bob)
        assert shown(pg) == [("Tabs of four.", "bob")]


@pytest.mark.parametrize("victim", ["server", "database"])
def test_a_crash_in_the_middle_of_a_push_loses_nothing(pg, servers, member, monkeypatch, victim):
    """The first page has been acknowledged. The second has been written, and waits for its entry in the audit log."""
    ada, bob = member("ada"), member("bob")
    written = sorted(api.save(ada, f"Fact {n}", f"Fact number {n}.").memory.content for n in range(6))
    monkeypatch.setattr(wire, "PAGE_RECORDS", 3)
    pushes, call = [], TeamClient.call

    def crash(holder):
        eventually(pg.waiting)
        if victim == "server":
            servers[0].kill()
            holder.rollback()
            servers[0].launch()
            servers[0].ready()
        else:
            pg.stop()
            pg.start()

    def calling(self, path, *rest):
        pushes.extend([path] * (path == wire.PUSH))
        if path != wire.PUSH or len(pushes) != 2:
            return call(self, path, *rest)
        with pg.holding("LOCK audit") as holder, ThreadPoolExecutor() as pool:
            crashed = pool.submit(crash, holder)
            try:
                return call(self, path, *rest)
            finally:
                crashed.result()

    monkeypatch.setattr(TeamClient, "call", calling)
    with suppress(Unavailable):
        sync(ada)
    sync(ada, bob)
    assert (texts(bob), pg.sql("SELECT count(*) FROM records")) == (written, [(6,)])
    assert team_status.read(ada.db).failure is None


def test_a_record_that_commits_late_is_not_skipped(pg, three):
    ada, bob, cy = three
    (stream,) = team_status.read_outcome(ada.home).grants
    slow = json.loads(pg.sql("SELECT line FROM records")[0][0]) | {
        "memory": "a" * 32,
        "uid": "b" * 32,
        "content": "Slow.",
    }
    api.save(bob, "Quick", "Quick.")
    with pg.holding("SELECT 1") as db, ThreadPoolExecutor() as pool:
        record_log.push(db, "ada", wire.PushRequest({}, [(stream, json.dumps(slow).encode())]))
        quick = pool.submit(lambda: sync(api.open(home=bob.home, project="shop")))
        eventually(pg.waiting)
        assert sync(cy).received == 0
        db.commit()
        quick.result()
    assert sync(cy).received == 2
    assert {"Quick.", "Slow."} < set(texts(cy))


def test_sync_needs_an_enrolled_project(member):
    enrolment.unenrol(ada := member("ada"))
    with pytest.raises(Invalid, match="No project is enrolled"):
        sync(ada)
