"""Saving, correcting, judging and deleting, through the Python API."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import git

import eunoe as api
from eunoe.memories import browse
from eunoe.system import clock


def save(here, title, content=None, **labels):
    return api.save(here, title, content or f"{title}.", **labels).memory.id


def visible(here):
    return {memory.id for memory in api.recent(here, 1000).memories}


def test_a_memory_keeps_where_it_came_from(shop):
    (shop / "packages/web").mkdir(parents=True)
    with api.open(shop / "packages/web") as here:
        memory = api.save(here, " Two\nlines ", "Body\r\nmore", type="Hotfix", topic_key="Café / Crème!").memory
    assert (memory.title, memory.content, memory.type) == ("Two lines", "Body\nmore", "bugfix")
    assert (memory.project, memory.subfolder, memory.branch, memory.origin) == ("shop", "packages/web", "main", "user")
    assert (memory.commit, memory.topic_key) == (git(shop, "rev-parse", "HEAD"), "cafe-/-creme")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"title": " "}, "title is empty"),
        ({"content": "\n"}, "content is empty"),
        ({"content": "x" * 100_001}, "limit is 100,000"),
        ({"title": "x" * 1001}, "limit is 1,000"),
        ({"scope": "personnal"}, "no scope"),
        ({"topic_key": "!!!"}, "no letters"),
        ({"topic_key": "<private>a</private>"}, "private text"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(here, arguments, message):
    with pytest.raises(api.Invalid, match=message):
        api.save(here, **{"title": "T", "content": "C"} | arguments)
    assert api.stats(here)[:5] == (0, 0, 0, 0, 0)


def test_only_identical_text_is_a_duplicate(here):
    first = save(here, "Retries", "MAX_RETRIES is 3")
    assert api.save(here, "Retries", "MAX_RETRIES is 3")[:2] == ("duplicate", api.get(here, first))
    second = api.save(here, "Retries", "MAX_RETRIES is 5")
    assert second.status == "saved"
    assert [(pair.from_id, pair.to_id) for pair in second.pairs] == [(second.memory.id, first)]
    assert [caveat.kind for caveat in api.get(here, first).caveats] == ["challenged"]


def test_changing_ones_mind_twice_leaves_the_last_word_on_top(here):
    ids = [save(here, "Tabs", text) for text in ("I like tabs", "I don't like tabs", "I like tabs")]
    assert [hit.memory.id for hit in api.search(here, "tabs").hits] == ids[::-1]


def test_unrelated_saves_and_a_series_make_no_pairs(here):
    save(here, "Invoices round half-even", "The tax office wants it.")
    assert not api.save(here, "Staging resets on Sunday", "A cron job restores it.").pairs
    series = [api.save(here, f"Service {n} port", f"Service {n} listens on port {8000 + n}.") for n in range(8)]
    assert not any(saved.pairs for saved in series[3:])


def test_a_topic_key_revises_and_keeps_the_history(here):
    id = save(here, "Cache", "We cache in Redis, for sixty seconds.", type="decision", topic_key="cache")
    revised = api.save(here, "Cache", "In memory.", topic_key="Cache")
    assert (revised.status, revised.memory.id, revised.memory.type) == ("revised", id, "decision")
    assert "under half" in revised.notes[0]
    assert [version.content[:9] for version in api.versions(here, id)] == ["In memory", "We cache "]
    assert not api.search(here, "Redis").hits


def test_a_save_never_lands_in_a_superseded_memory(here):
    old, new = save(here, "Queue", topic_key="queue"), save(here, "Streams")
    api.relate(here, new, old, "supersedes")
    assert save(here, "Queue", topic_key="queue") not in (old, new)


def test_a_verdict_takes_its_direction_from_the_caller(here):
    old = save(here, "Retries", "MAX_RETRIES is 3")
    (pair,) = api.save(here, "Retries", "MAX_RETRIES is 5").pairs
    with pytest.raises(api.Invalid, match="which memory is right"):
        api.judge(here, pair.id, "supersedes")
    api.judge(here, pair.id, "supersedes", old)
    assert visible(here) == {old}
    api.judge(here, pair.id, "conflicts_with")
    assert [[caveat.kind for caveat in each.caveats] for each in api.recent(here).memories] == [["conflict"]] * 2


def test_a_chain_holds_without_its_middle_and_lets_go_without_its_head(here):
    c, b, a = (save(here, name) for name in ("Gamma", "Beta", "Alpha"))
    api.relate(here, b, c, "supersedes")
    api.relate(here, a, b, "supersedes")
    with pytest.raises(api.Invalid, match="circle"):
        api.relate(here, c, a, "supersedes")
    api.erase(here, b)
    assert visible(here) == {a}
    api.delete(here, a)
    assert visible(here) == {c}
    api.restore(here, a)
    assert visible(here) == {a}


def test_one_project_cannot_hide_a_global_memory_from_the_others(here):
    everywhere, local = save(here, "Use tabs", scope="global"), save(here, "Spaces here")
    with pytest.raises(api.Invalid, match="scoped"):
        api.relate(here, local, everywhere, "supersedes")


def test_consolidation_is_whole_or_nothing_and_keeps_the_pin(here):
    a, b = save(here, "Alpha"), save(here, "Beta")
    api.pin(here, b)
    with pytest.raises(api.NotFound):
        api.consolidate(here, [a, 99], "Both", "Both.")
    both = api.consolidate(here, [a, b], "Both", "Both.").memory
    assert (visible(here), both.pinned, api.stats(here).memories) == ({both.id}, True, 3)


def test_an_edit_replaces_exactly_one_piece(here):
    id = save(here, "Limits", "soft is 3, hard is 30")
    with pytest.raises(api.Invalid, match="occurs 2 times"):
        api.edit(here, id, replace=("3", "5"))
    assert api.edit(here, id, replace=("is 3,", "is 5,")).memory.content == "soft is 5, hard is 30"
    assert api.edit(here, id, title="Limits").status == "unchanged"


def test_numbers_are_never_reused(here):
    api.erase(here, first := save(here, "One"))
    assert save(here, "Two") == first + 1


def test_reviews_fall_due_by_calendar_months(eunoe, here):
    eunoe.load({"title": "Old", "content": "x", "type": "decision", "created_at": "2025-08-31"}, {"title": "Plain"})
    (due,) = browse.due_for_review(here).memories
    assert clock.iso(due.review_at) == "2026-02-28T00:00:00Z"
    api.mark_reviewed(here, due.id)
    assert not browse.due_for_review(here).memories


def test_the_change_log_follows_a_memory_between_streams(here):
    id = save(here, "Shared")
    api.edit(here, id, scope="personal")
    api.erase(here, id)
    log = here.db.run("SELECT stream = 'own', id, kind FROM changes ORDER BY 1, 2")
    assert [kind for own, _, kind in log if own] == ["stub", "tombstone"]
    assert [kind for own, _, kind in log if not own][-2:] == ["stub", "tombstone"]


STEP = st.tuples(st.sampled_from(["save", "edit", "delete", "restore", "erase", "supersede"]), *[st.integers(1, 5)] * 2)


@pytest.mark.slow
@given(steps=st.lists(STEP, max_size=25))
def test_any_history_keeps_the_log_whole_and_every_subject_in_sight(shop, tmp_path_factory, steps):
    with api.open(home=tmp_path_factory.mktemp("store")) as here:
        for verb, a, b in [*[("save", n, n) for n in range(4)], *steps]:
            try:
                if verb == "save":
                    save(here, f"word{a}x{b}")
                elif verb == "edit":
                    api.edit(here, a, content=f"changed{b}", scope=("project", "global")[b % 2])
                elif verb == "supersede":
                    api.relate(here, a, b, "supersedes")
                else:
                    getattr(api, verb)(here, a)
            except api.Invalid:
                continue
        db, shown = here.db, visible(here)
        assert db.column("SELECT id FROM versions EXCEPT SELECT version_id FROM changes") == []
        live = db.run("SELECT id, superseded_by FROM memories WHERE deleted_at IS NULL")
        assert all((hider or id) in shown for id, hider in live)
        assert set(db.column("SELECT memory_id FROM passages")) == {id for id, _ in live}


def test_text_never_lands_out_of_sight_or_beside_its_own_key(here):
    old = save(here, "Queue", topic_key="queue")
    api.delete(here, old)
    new = save(here, "Streams", topic_key="queue")
    assert [caveat.other_id for caveat in api.restore(here, old).caveats] == [new]
    api.relate(here, new, old, "supersedes")
    with pytest.raises(api.Invalid, match=f"Edit #{new}"):
        api.edit(here, old, content="Changed")


def test_mending_a_typo_does_not_reverse_a_correction(here):
    old, new = save(here, "Page size", "PAGE_SIZE is 20 itmes"), save(here, "Page size", "PAGE_SIZE is 50 items")
    api.edit(here, old, replace=("itmes", "items"))
    assert api.search(here, "page size").hits[0].memory.id == new
    api.edit(here, old, replace=("20", "70"))
    assert api.search(here, "page size").hits[0].memory.id == old


def test_siblings_are_no_pair_but_a_named_replacement_is(here):
    save(here, "Staging database", "The staging database runs on host db1 and is backed up nightly.")
    assert not api.save(
        here, "Production database", "The production database runs on host db1, backed up nightly."
    ).pairs
    old = save(here, "Use pnpm", "The repo uses pnpm workspaces.")
    assert [pair.to_id for pair in api.save(here, "Use bun, not pnpm", "We replaced pnpm with bun.").pairs] == [old]
