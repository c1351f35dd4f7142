"""Finding, reading and changing memories in the terminal UI."""

import threading

from support import commit, make_repo
from tui_driver import async_test, tui

import eunoe as api
from eunoe.api import search
from eunoe.embeddings import worker_client
from eunoe.memories import sessions


def test_the_command_refuses_json_and_a_missing_terminal(eunoe):
    assert "needs a terminal" in eunoe.refused("tui")
    assert '"code": "invalid"' in eunoe.refused("tui", "--json")


@async_test
async def test_an_empty_store_says_how_to_start_and_every_screen_opens(here):
    async with tui() as user:
        await user.sees("no memories here yet", "Connect your coding agent")
        empty = ["Type to search", "no such memories", "no such memories", "Nothing to settle", "No memory had drifted"]
        for key, text in enumerate([*empty, "No agent has worked", "Claude Code", "Size of the briefing"], 2):
            await user.press(str(key), *["escape"] * (key == 2))
            await user.sees(text)
        await user.press("?")
        await user.sees("Go to a screen")
        await user.press("1", "e", "d", "enter", "n")
        await user.type("Tabs")
        await user.press("enter", "x", "ctrl+s")
        await user.sees("#1 Tabs", "By type")
    assert (api.get(here, 1).title, api.get(here, 1).content, api.get(here, 1).origin) == ("Tabs", "x", "user")


@async_test
async def test_keys_pin_mute_delete_and_restore(here):
    api.save(here, "Invoices round half-even", "The tax office says so.")
    api.save(here, "Deploys are on Tuesdays", "Never on a Friday.")
    async with tui("3", "down", "p", "m") as user:
        await user.sees("pinned", "not hinted", "Unpin", "Hint this again")
        assert [(each.pinned, each.muted) for each in (api.get(here, 1), api.get(here, 2))] == [(1, 1), (0, 0)]
        await user.press("p", "m", "d")
        await user.misses("Invoices")
        await user.press("u", "up", "d", "s", "end", "enter")
        await user.sees("Deleted · 1–1 of 1")
        await user.press("u")
        await user.sees("no such memories")
        await user.press("s", "home", "enter", "down", "up")
        await user.sees("1–2 of 2")
        assert user.app.focused is user.app.screen.rows
    assert not any(each.pinned or each.muted or each.deleted_at for each in (api.get(here, 1), api.get(here, 2)))


@async_test
async def test_memories_are_paged_and_narrowed_by_type_and_session(eunoe, here):
    eunoe.load(*({"title": f"Note {n}", "content": f"Text {n}", "created_at": 1.7e9 + n} for n in range(1, 52)))
    sessions.start(here, "morning")
    api.save(here, "Use uv", "It is quicker.", type="decision")
    async with tui("3") as user:
        await user.sees("1–50 of 52")
        await user.press("right", "right")
        await user.sees("51–52 of 52", "#2 Note 2")
        await user.press("f", "down", "enter")
        await user.sees("decision · 1–1 of 1", "Use uv")
        await user.press("4", "i", "down", "enter")
        await user.sees("the session morning · 1–1 of 1")
        await user.press("4", "down", "down", "t")
        await user.sees("Saved around #50", "◆ #50 Note 50", "● #49")


@async_test
async def test_another_projects_memory_can_be_found_and_changed(here, tmp_path):
    with api.open(make_repo(tmp_path / "blog")) as blog:
        api.save(blog, "Posts are in Markdown", "No HTML.")
    async with tui("o", "down", "enter") as user:
        await user.sees("All projects", "Posts are in Markdown", "blog")
        await user.press("p", "e", "s", "ctrl+s")
    assert (api.get(here, 1).pinned, api.get(here, 1).title[-3:], api.get(here, 1).project) == (True, "wns", "blog")


@async_test
async def test_search_drops_a_late_answer_and_enter_opens_the_best_for_all_that_was_typed(here, monkeypatch):
    api.save(here, "Invoices round half-even", "The tax office says so.")
    api.save(here, "Deploys are on Tuesdays", "Never on a Friday.")
    asked, release, real = [], threading.Event(), search.search

    def held(here, query, *more, **options):
        asked.append(query)
        release.wait(30)
        return real(here, query, *more, **options)

    monkeypatch.setattr(search, "search", held)
    async with tui("/") as user:
        await user.type("invoices")
        await user.until(lambda: "invoices" in asked)
        await user.pilot.press("ctrl+u")
        await user.type("deploys 9")
        await user.sees("deploys 9")
        await user.pilot.press("enter")
        release.set()
        await user.sees("Versions 1", "Never on a Friday.")
        await user.press("escape")
        assert "Invoices" not in user.screen
        await user.press("ctrl+u")
        await user.type("#1")
        await user.sees("#1 Invoices")


@async_test
async def test_the_best_result_is_shown_beside_the_list_once_typing_rests(here):
    api.save(here, "Deploys are on Tuesdays", "Never on a Friday.")
    async with tui("/", size=(120, 24)) as user:
        await user.type("deploys")
        await user.sees("1 result", "#1 · discovery")
        await user.press("ctrl+u")
        await user.misses("#1 · discovery")


@async_test
async def test_what_is_typed_ahead_of_a_screen_is_text_and_not_commands(here):
    api.save(here, "Deploys are on Tuesdays", "Never on a Friday.")
    async with tui() as user:
        await user.type("/deploy q")
        await user.sees("deploy q", "1 result")
        await user.press("escape")
        await user.type("edq")
        await user.sees("Tuesdaysdq")
    assert not api.get(here, 1).deleted_at


@async_test
async def test_search_answers_by_words_while_the_worker_starts_and_then_by_meaning(meaning, monkeypatch):
    meaning.load({"title": "Invoices round half-even", "content": "The tax office says so."})
    worker_client.stop(str(meaning.home))
    start = worker_client._start
    monkeypatch.setattr(worker_client, "_start", lambda home: None)
    async with tui("/") as user:
        await user.type("invoices")
        await user.sees("#1 Invoices", "by words")
        assert "meaning" not in user.screen
        monkeypatch.setattr(worker_client, "_start", start)
        await user.sees("by words and meaning")


@async_test
async def test_an_open_memory_has_its_diffs_relations_and_anchors_and_can_go_back_a_version(shop, here):
    commit(shop, {"money.py": "def round_total(x):\n    return x\n"})
    api.save(here, "Totals", "Rounded by the line.")
    api.save(here, "Rounding", "# Rule\n`round_total()` in money.py rounds **up**.")
    api.edit(here, 2, replace=("**up**", "**down**"))
    api.relate(here, 2, 1, "supersedes")
    async with tui("enter") as user:
        await user.sees("round_total() in money.py rounds down.")
        await user.press("left")
        await user.sees("code unchanged · round_total", "money.py:1")
        await user.press("left")
        await user.sees("replaces · #1 Totals")
        await user.press("enter")
        await user.sees("replaced by: #2 Rounding")
        await user.press("escape", "left")
        await user.sees(
            "- `round_total()` in money.py rounds **up**.", "+ `round_total()` in money.py rounds **down**."
        )
        await user.press("down", "r", "ctrl+s")
        await user.sees("Versions 3")
        assert api.get(here, 2).content.endswith("**up**.")
        api.erase(here, 2)
        await user.app.follow_store()
        await user.sees("#2 has been erased.")
        assert "round_total" not in user.screen


@async_test
async def test_an_edit_never_overwrites_a_change_made_meanwhile_unasked(here):
    api.save(here, "Port", "It is 80.")
    async with tui("e", "s") as user:
        api.edit(here, 1, content="It is 443.")
        await user.press("ctrl+s")
        assert api.get(here, 1)[2:4] == ("Ports", "It is 443.")  # different fields, so both stand
        await user.sees("Ports")
        await user.press("e", "enter", "x")
        api.edit(here, 1, content="It is 8443.")
        await user.press("ctrl+s")
        await user.sees("was changed as below", "+ It is 8443.")
        await user.press("n")
        await user.sees("xIt is 443.")
        assert api.get(here, 1).content == "It is 8443."
        await user.press("ctrl+s", "y")
    assert api.get(here, 1).content == "xIt is 443."


@async_test
async def test_what_was_typed_survives_a_refusal_escape_and_quitting(here):
    async with tui("n", "3", "q", "ctrl+s") as user:
        assert "content is empty" in user.errors.pop()
        await user.press("escape", "n", "ctrl+q", "n", "tab", "3", "enter", "home", "enter", "shift+tab", "enter", "x")
        await user.press("ctrl+s", "n", "y", "escape", "y")
        await user.sees("Latest")
    assert [(each.title, each.type) for each in api.recent(here).memories] == [("3q", "decision")]


@async_test
async def test_a_busy_store_and_a_fault_are_reported_and_the_screen_goes_on(eunoe, here, monkeypatch):
    api.save(here, "Port", "It is 80.")
    monkeypatch.setattr("eunoe.ui.tui.db_threads._BUSY_TIMEOUT", 0.05)
    async with tui() as user:
        with eunoe.locked():
            await user.press("p")
        await user.sees("Another process is writing")
        monkeypatch.setattr("eunoe.ui.queries.list_pairs", lambda *_: {}["[/oops]"])
        await user.press("5", "a")
        await user.sees("[/oops]")
        assert len(user.errors) == 2
        user.errors.clear()
        await user.press("1", "p")
    assert api.get(here, 1).pinned


@async_test
async def test_what_another_process_saves_appears_and_the_cursor_keeps_its_memory(here):
    api.save(here, "Port", "It is 80.")
    async with tui() as user:
        api.save(here, "Deploys are on Tuesdays", "Never on a Friday.")
        await user.sees("Tuesdays")
        await user.press("p")
    assert (api.get(here, 1).pinned, api.get(here, 2).pinned) == (True, False)


@async_test
async def test_quitting_from_a_dialog_over_the_editor_asks_too(here):
    async with tui("n", "x", "tab", "enter", "ctrl+q") as user:
        await user.sees("Discard what you have typed?")


@async_test
async def test_what_is_typed_while_a_save_waits_for_the_store_stays_in_the_editor(eunoe, here):
    api.save(here, "Port", "It is 80.")
    async with tui("e", "s") as user:
        with eunoe.locked():
            await user.pilot.press("ctrl+s", "x")
        await user.sees("#1 is saved", "Portsx")
        await user.press("ctrl+s")
    assert [each.title for each in api.versions(here, 1)] == ["Portsx", "Ports", "Port"]


@async_test
async def test_a_teammate_is_named_and_an_erased_memory_leaves_its_timeline(eunoe, here):
    api.save(here, "Port", "It is 80.")
    eunoe.sql("UPDATE versions SET origin = 'teammate', author = '[b]Ada'")
    async with tui() as user:
        await user.sees("teammate [b]Ada")
        await user.press("t")
        await user.sees("◆ #1 Port")
        api.erase(here, 1)
        await user.app.follow_store()
        await user.sees("#1 has been erased.")
        assert "Port" not in user.screen


@async_test
async def test_a_store_that_is_damaged_under_the_screen_is_reported_and_costs_no_edit(eunoe):
    eunoe.load({"title": "Port", "content": "It is 80."})
    async with tui("e", "s") as user:
        for path in eunoe.home.glob("eunoe.db*"):
            path.unlink()
        (eunoe.home / "eunoe.db").write_bytes(b"x" * 8192)
        await user.press("ctrl+s")
        await user.sees("Ports", "eunoe doctor")
        await user.press("escape", "y", "p", "enter", "right", "6", "y", "7", "s", "9", "enter", "5", "a", "o")
        assert all("eunoe doctor" in each for each in user.errors)
        user.errors.clear()
