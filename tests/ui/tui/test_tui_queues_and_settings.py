"""The queues, what agents were told, set-up and settings."""

import time

import pytest
from support import commit, eventually, make_repo, write
from tui_driver import async_test, tui

import eunoe as api
from eunoe import settings
from eunoe.errors import Unavailable
from eunoe.memories import pairs


def make_pairs(here, count):
    for n in range(count):
        older, newer = (api.save(here, word, word).memory.id for word in (f"old{n}", f"new{n}"))
        with here.db.write():
            pairs.propose(here.db, newer, older)


@async_test
async def test_each_key_settles_one_pair_and_a_verdict_can_be_changed(here):
    make_pairs(here, 7)
    async with tui("5") as user:
        await user.sees("7 pairs wait", "new6", "old6")
        await user.press(*"abhsrxc")
        await user.sees("Nothing to settle")
        ruled = [(each.verdict, each.from_title) for each in pairs.recent(here, None)]
        assert ruled[:2] == [("supersedes", "new6"), ("supersedes", "old5")]
        assert [each[0] for each in ruled[2:]] == ["compatible", "scoped", "related", "not_conflict", "conflicts_with"]
        await user.press("v", "down", "enter", "h")
        await user.sees("replaces · 1 pair")
    assert api.get(here, 13).superseded_by is None


@async_test
async def test_a_key_that_repeats_does_not_rule_on_a_pair_that_was_never_shown(eunoe, here):
    make_pairs(here, 3)
    async with tui("5") as user:
        with eunoe.locked():
            await user.type("abb")
        await user.sees("2 pairs wait")
    assert [each.from_title for each in pairs.recent(here, "supersedes")] == ["new2"]


@async_test
async def test_drift_is_found_unasked_and_settled_with_a_key(shop, here):
    commit(shop, {"limits.py": "RETRIES = 3\n", "old.py": "def legacy_sum():\n    return 1\n"})
    api.save(here, "Sums", "`legacy_sum()` in old.py adds up.")
    api.save(here, "Retries", "`RETRIES` in limits.py is 3.")
    write(shop, {"limits.py": "RETRIES = 5\n", "old.py": None})
    async with tui("6") as user:
        await user.sees("2 memories have drifted", "was 3, is now 5")
        await user.press("y")
        await user.sees("1 memory has drifted")
        await user.press("d")
        await user.sees("Every memory agrees")
    assert api.get(here, 2).reviewed_at and api.get(here, 1).deleted_at


@pytest.mark.parametrize("key", ["1", "q"])
@async_test
async def test_leaving_the_drifted_screen_stops_its_check(here, monkeypatch, key):
    events = []

    def long_check(here, progress):
        events.append("started")
        try:
            for done in range(6000):
                progress("Checking", done, 6000)
                time.sleep(0.01)
        except Unavailable:
            events.append("stopped")

    monkeypatch.setattr("eunoe.api.check.check", long_check)
    api.save(here, "Retries", "There are three.")
    async with tui() as user:
        await user.type("6")
        await user.until(lambda: events == ["started"])
        await user.type(key)
    eventually(lambda: events == ["started", "stopped"])


@async_test
async def test_a_hint_is_listed_under_its_session_and_can_be_stopped_there(eunoe, here):
    api.save(here, "Checkout hung on the payment gateway", "charge() had no timeout, so the gateway held every worker.")
    prompt = "why does checkout hang on the payment gateway?"
    assert "#1" in eunoe.hook("UserPromptSubmit", "first", prompt=prompt)
    eunoe.hook("SessionStart", "second")
    async with tui("7") as user:
        await user.sees("briefing at the start", "claude-code", "told 1 time")
        await user.press("down")
        await user.sees("matched the prompt", " B")
        await user.press("m")
        assert not api.get(here, 1).muted
        await user.press("enter", "m")
        await user.sees("#1 not hinted")
    assert "#1" not in eunoe.hook("UserPromptSubmit", "third", prompt=prompt)


@async_test
async def test_a_host_is_connected_and_disconnected_only_after_a_yes(here, user_home):
    write(user_home, {".claude.json": (theirs := '{"theme": "dark"}\n'), ".claude/x": ""})
    config = user_home / ".claude.json"
    async with tui("8", "enter") as user:
        await user.sees("Connect Claude Code?", "Change ~/.claude.json")
        await user.press("enter", "n")
        assert config.read_text() == theirs
        await user.press("enter", "y")
        await user.sees("● Claude Code")
        assert "eunoe" in config.read_text()
        await user.press("d", "y")
        await user.sees("○ Claude Code")
    assert config.read_text() == theirs


async def go_to(user, name):
    user.app.screen.query_one("Rows").highlighted = settings.Settings._fields.index(name)
    await user.press("enter")


@async_test
async def test_settings_are_changed_checked_and_say_what_overrides_them(here, monkeypatch):
    monkeypatch.setenv("EUNOE_REMINDERS", "off")
    async with tui("9") as user:
        assert user.app.screen.query_one("Rows").option_count == len(settings.Settings._fields)
        await go_to(user, "hints")
        await go_to(user, "briefing")
        await user.press("up", "enter")
        await go_to(user, "reminder_minutes")
        await user.press("x", "enter")
        await user.sees("must be a whole number")
        await user.press("backspace", "7", "enter")
        chosen = settings.load(here.home)
        assert (chosen.hints, chosen.briefing, chosen.reminder_minutes) == (False, "slim", 7)
        await user.press("r", "up")
        await user.sees("EUNOE_REMINDERS is set")
    assert not settings.is_set(here.home, "reminder_minutes")


@async_test
async def test_a_change_of_language_takes_effect_at_once(here):
    async with tui("9") as user:
        await go_to(user, "interface")
        await user.press(*["down"] * 5, "enter")
        await user.sees("Zeitleiste", "Beenden", "Sprache der Oberfläche", "Deutsch")
    async with tui() as user:
        await user.sees("Hier gibt es noch keine Erinnerungen.")


@async_test
async def test_another_project_is_checked_against_its_own_folder(here, tmp_path):
    commit(depot := make_repo(tmp_path / "depot"), {"limits.py": "RETRIES = 3\n"})
    with api.open(depot) as there, api.open(project="faraway") as faraway:
        api.save(there, "Retries", "`RETRIES` in limits.py is 3.")
        api.save(faraway, "Tern", "See tern.py")
    write(depot, {"limits.py": "RETRIES = 5\n"})
    async with tui("6", project="depot") as user:
        await user.sees("1 memory has drifted", "was 3, is now 5")
        user.app.project = "faraway"
        await user.press("6", "c")
        await user.sees("cannot be checked")


@pytest.mark.parametrize("size", [(20, 6), (140, 40)])
@async_test
async def test_tabs_can_be_clicked_and_any_size_can_be_drawn(here, size):
    make_pairs(here, 1)
    async with tui(size=size) as user:
        await user.press("5", "3", "enter", "e", "escape", "9")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("3 Memories  4 Timeline")
        await user.pilot.click(offset=(user.screen.index("Memories"), 0))
        await user.sees("1–2 of 2")
