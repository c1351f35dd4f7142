"""A day that a person gives, or is shown, is the local one. Imported rows without a zone stay in UTC."""

import time
from datetime import datetime

import pytest
from transcripts import plain

from eunoe.system import clock, date_parsing

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs TZ")

BERLIN, SANTIAGO = "CET-1CEST,M3.5.0,M10.5.0/3", "CLT4CLST,M9.1.6/24,M4.1.6/24"
OFFSETS = {"UTC0": "+00:00", "LINT-14": "+14:00", "IST-5:30": "+05:30", "SST11": "-11:00", BERLIN: "+01:00"}


@pytest.fixture
def set_zone(monkeypatch):
    def change(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield change
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(params=OFFSETS)
def offset(request, set_zone):
    set_zone(request.param)
    return OFFSETS[request.param]


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def span(text):
    return date_parsing.parse_bound(text), date_parsing.parse_bound(text, end=True)


@pytest.mark.parametrize("hour", ["00:10", "23:50"])
def test_a_day_is_the_same_however_it_is_spelled(offset, hour, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: moment(f"2026-03-02T{hour}{offset}"))
    first, second, third = (moment(f"2026-03-0{day}T00:00{offset}") for day in (1, 2, 3))
    assert {span(each) for each in ("today", "2026-03-02", "2 March 2026", "2026/03/02")} == {(second, third)}
    assert span("yesterday") == span("2026-03-01") == (first, second)
    assert span("2026-03-02 00:00") == (second, second)


def test_a_named_zone_is_kept(offset):
    start = moment("2026-03-02T00:00Z")
    assert span("2026-03-02 UTC") == (start, start + clock.DAY)
    assert span("2026-03-02T00:00Z") == span(str(int(start))) == (start, start)
    assert (
        date_parsing.parse_bound("1970-01-01") < clock.DAY and date_parsing.parse_bound("9999-12-31", end=True) > start
    )


@pytest.mark.parametrize(
    ("zone", "start", "end"),
    [
        (BERLIN, "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00"),
        (BERLIN, "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00"),
        (SANTIAGO, "2026-09-06T01:00-03:00", "2026-09-07T00:00-03:00"),  # it has no midnight
    ],
)
def test_a_day_on_which_the_clocks_change_is_whole(set_zone, monkeypatch, zone, start, end):
    set_zone(zone)
    monkeypatch.setattr(clock, "now", lambda: moment(end) + clock.HOUR)
    assert span(start[:10]) == span("yesterday") == (moment(start), moment(end))


def test_commands_and_tools_find_and_show_the_local_day(offset, eunoe, tools, tmp_path):
    times = {"eve": "01T23:50", "dawn": "02T00:10", "dusk": "02T23:50", "morrow": "03T00:10"}
    at = {name: f"2026-03-{when}{offset}" for name, when in times.items()}
    eunoe.load(*({"title": f"Ferry at {name}", "content": name, "created_at": at[name]} for name in at))
    for name in at:
        eunoe("history", "import", plain(tmp_path / name, f"Ferry at {name}", session=name, created_at=at[name]))
    day, options = {"since": "2026-03-02", "until": "2026-03-02"}, ("--since", "2026-03-02", "--until", "2026-03-02")
    answers = [eunoe(*command, *options) for command in (["recent"], ["search", "ferry"], ["history", "list"])]
    answers += [tools(name, query="ferry", **day) for name in ("mem_search", "mem_history")]
    for answer in answers:
        assert [name for name in at if f"at {name}" in answer] == ["dawn", "dusk"]
    assert answers[-1].count("2026-03-02") == 2
    for memory in eunoe.json("recent", *options)["memories"]:
        assert "created 2026-03-02" in eunoe("show", memory["id"])


def test_imported_rows_without_a_zone_are_in_utc(offset, eunoe, tmp_path):
    eunoe.load({"title": "Ferry", "content": "It leaves at noon.", "created_at": "2026-03-02 12:00"})
    eunoe("history", "import", plain(tmp_path / "talk.jsonl", "Ferry", created_at="2026-03-02 12:00"))
    rows = eunoe.json("recent")["memories"] + eunoe.json("history", "search", "ferry")["results"]
    assert [each["created_at"] for each in rows] == ["2026-03-02T12:00:00Z"] * 2
