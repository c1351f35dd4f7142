"""What did not happen, could not be done or was left out is said, and never passes for success."""

import importlib
import json
import time

import pytest
from support import write

import eunoe as api
from eunoe.code import outline_parser
from eunoe.doctor import checks
from eunoe.doctor.findings import CheckContext
from eunoe.system import clock, date_parsing


def test_a_save_that_adds_nothing_says_so(tools, here):
    assert tools("mem_save", title="Retries", content="Three").startswith("Saved")
    assert not tools("mem_save", title="Retries", content="Three").startswith("Saved")
    assert "[REDACTED]" in tools("mem_save", title="Door", content="<private>4711</private>")
    assert api.stats(here).memories == 2


def test_a_parser_that_does_not_load_is_named_and_no_symbol_is_called_missing(tools, shop, monkeypatch):
    write(shop, {"net.py": "def charge():\n    return 3\n"})
    with monkeypatch.context() as broken:
        broken.delattr(importlib.import_module("tree_sitter_python"), "language")
        outline_parser._load.cache_clear()
        with pytest.raises(api.Unavailable, match=r"parser for python does not load.*eunoe update"):
            tools("get_symbol", name="charge")
    assert "def charge" in tools("get_symbol", name="charge")


def test_a_check_that_cannot_run_is_an_error_and_the_others_still_run(eunoe, here):
    def broken(_):
        raise KeyError

    first, second = checks.select("disk")[0]._replace(run=broken), *checks.select("settings")
    report = checks.run(CheckContext(str(eunoe.home), str(eunoe.folder), list), [first, second], lambda *_: None)
    assert (report.healthy, [each.severity for each in report.checks]) == (False, ["error", "ok"])


def test_a_doubt_about_a_memory_goes_wherever_the_memory_does(eunoe, tools, here):
    for value in (3, 5):
        api.save(here, "Retries", f"MAX_RETRIES is {value}")
    for shown in (
        *(eunoe(*command) for command in (("search", "retries"), ("show", 1), ("timeline", 1))),
        *(tools(name, id=1) for name in ("mem_get_observation", "mem_timeline")),
        tools("mem_search", query="retries"),
        tools("mem_context"),
    ):
        assert "outdated by #2" in shown


def test_a_list_that_is_cut_counts_the_rest(here):
    for n in range(5):
        api.pin(here, api.save(here, f"word{n}", f"text{n}").memory.id)
    assert [api.recent(here, 2, pinned=pinned).omitted for pinned in (False, True)] == [3, 3]


@pytest.mark.parametrize("since", ["3 March", "3 may", "12 dec", "5 ms", "2 decades", "last tuesday"])
def test_a_time_that_is_not_understood_is_not_taken_for_an_age(since):
    with pytest.raises(api.Invalid, match="Cannot read"):
        date_parsing.parse_bound(since)


@pytest.mark.parametrize(
    ("ages", "hours"),
    [
        ("120m, 120 mins, 120 minutes ago, 2h, 2 hrs, 2 Hours", 2),
        ("14d, 14 days, 2w, 2 wks, 2 weeks ago", 14 * 24),
        ("1mo, 1 mon, 1 month", 30 * 24),
        ("2y, 2 yrs, 2 years", 730 * 24),
    ],
)
def test_the_spellings_of_an_age_agree(ages, hours):
    assert {round((time.time() - date_parsing.parse_bound(age)) / clock.HOUR) for age in ages.split(",")} == {hours}


@pytest.mark.parametrize("page", ["ascii", "cp950"])
def test_any_text_crosses_a_console_with_an_old_code_page(eunoe, page):
    old, text = eunoe.at(PYTHONIOENCODING=page, PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", LC_ALL="C"), "Đà ★ Сервер ✓"
    old("save", "Where", "-", stdin=text)
    assert text in old("show", 1)
    assert "store" in old("doctor")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": f"Remember this: not {text}"}
    told = json.loads(old("hook", "claude-code", stdin=json.dumps(prompt, ensure_ascii=False)))
    assert f"not {text}" in told["hookSpecificOutput"]["additionalContext"]
