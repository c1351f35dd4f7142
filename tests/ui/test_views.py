"""What both screens are given."""

import time

from hypothesis import given
from hypothesis import strategies as st
from support import commit

import eunoe as api
from eunoe.api import edit_forms
from eunoe.memories.browse import Version
from eunoe.system import clock
from eunoe.ui import queries


def version(lines):
    return Version(1, "edited", "user", 0, "decision", "project", "Title", "\n".join(lines))


def signed(old, new, context=2):
    return [each.sign + each.text for each in queries.diff(version(old), version(new), context)]


@given(*[st.lists(st.sampled_from(["a", "b", "", "-- c", "@@ d", "+e"]), min_size=1, max_size=12)] * 2)
def test_a_diff_with_all_its_context_holds_both_versions(old, new):
    lines = signed(old, new, 99)[1:]
    for left_out, side in (("+", old), ("-", new)):
        assert [each[1:] for each in lines if each[0] != left_out] == (side if old != new else [])


def test_a_diff_leaves_out_what_is_far_from_a_change():
    assert signed("abcdefghijk", "abcXefghYjk", 1) == [" c", "-d", "+X", " e", "…", " h", "-i", "+Y", " j"]
    assert signed("a" * 50_000 + "b", "a" * 50_000 + "c", 1) == [" a", "-b", "+c"]
    assert len(signed("ab" * 20_000, "ba" * 20_000, 0)) == 80_000


def test_the_dashboard_counts_current_memories_by_local_day(eunoe, here):
    ages = [0, 0, 1, 29, 30]
    noon = time.mktime((*time.localtime()[:3], 12, 0, 0, 0, 0, -1))
    times = [min(noon - age * clock.DAY, clock.now() - 1) for age in ages]
    eunoe.load(*({"title": f"T{n}", "content": f"C{n}", "created_at": int(at)} for n, at in enumerate(times)))
    api.delete(here, 1)
    api.pin(here, 2)
    board = queries.dashboard(here)
    assert (board.memories, board.pinned, board.by_type) == (4, 1, {"discovery": 4})
    assert [day.saved for day in board.days] == [1, *[0] * 27, 1, 1]
    assert board.days[-1].date == time.strftime("%Y-%m-%d")


def test_shelves_are_paged_and_the_stamp_follows_every_change(here):
    stamps = {queries.change_marker(here)}
    steps = [(api.save, word, word) for word in ("one", "two", "three", "four")]
    for verb, *arguments in [*steps, (api.pin, 1), (api.mute, 2), (api.delete, 4), (api.delete, 3)]:
        verb(here, *arguments)
        stamps.add(queries.change_marker(here))
    assert len(stamps) == 9

    def ids(**options):
        page = queries.list_memories(here, **options)
        return [each.id for each in page.memories], page.omitted

    assert [ids(shelf=name)[0] for name in ("current", "pinned", "muted", "deleted")] == [[2, 1], [1], [2], [3, 4]]
    assert (ids(limit=1), ids(limit=1, offset=1), ids(offset=9)) == (([2], 1), ([1], 0), ([], 0))


def test_a_form_saves_unless_one_of_its_own_fields_was_given_another_text(here):
    seen = edit_forms.digests(edit_forms.form_fields(api.save(here, "Port", "It is 80.").memory))
    api.edit(here, 1, content="It is 443.", topic_key="net/port")
    for changes in ({"content": "It is 8080."}, {"title": "Ports", "topic_key": "port"}):
        assert edit_forms.submit(here, 1, changes, seen) == api.get(here, 1)
    assert len(api.versions(here, 1)) == 2
    saved = edit_forms.submit(here, 1, {"title": "Ports", "content": "It is 443."}, seen).memory
    assert (saved.title, saved.content, saved.topic_key) == ("Ports", "It is 443.", "net/port")


def test_a_form_is_anchored_to_the_working_tree_once_the_lock_is_let_go(shop, here, monkeypatch):
    commit(shop, {"limits.py": "RETRIES = 3\n"})
    seen, locked = edit_forms.digests(edit_forms.form_fields(api.save(here, "Retries", "A few.").memory)), []
    (shop / "limits.py").write_text("RETRIES = 5\n")
    real = open

    def watched(path, *more, **options):
        if str(path) == str(shop / "limits.py"):
            locked.append(here.db._connection.in_transaction)
        return real(path, *more, **options)

    monkeypatch.setattr("builtins.open", watched)
    assert edit_forms.submit(here, 1, {"content": "`RETRIES` in limits.py is 5."}, seen).memory.state == "fresh"
    assert set(locked) == {False}
