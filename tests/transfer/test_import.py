"""What holds for every import: rows are kept once, changes follow, erased text stays out, and projects join."""

import json
import os
import subprocess
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from import_samples import engram_export, load, memories, observation, reasons, sample, titled, write
from support import eventually, make_repo

import eunoe as api
from eunoe.store import changes
from eunoe.transfer.importers import file_reading, pipeline

TOKEN = "ghp_" + "a1B2" * 9


def test_importing_keeps_every_row_once(eunoe):
    rows = [{"id": 1, "title": "Same", "content": "Text", "topic_key": "k", "created_at": "2026-03-01 12:00"}] * 2
    rows += [{"content": "## Heading\nNo title here. " + "x " * 60_000}]
    assert eunoe.load(*rows)["added"] == 3
    assert (eunoe.load(*rows)["added"], eunoe.load({"id": 1, "title": "Another source"})["added"]) == (0, 1)
    first, untitled = eunoe.json("show", 1), eunoe.json("show", 3)
    assert (first["source_id"], first["created_at"], first["origin"]) == ("1", "2026-03-01T12:00:00Z", "import")
    assert (untitled["title"][:14], len(untitled["content"])) == ("No title here.", 120_025)
    assert eunoe.json("conflicts", "stats")["pending"] == 0


def test_a_type_is_read_however_it_is_spelled_or_else_reported(eunoe):
    done = eunoe.load(*({"title": "A", "type": type} for type in ("Bug fix.", "ｂｕｇ", "feature")))
    assert (done["unknown_types"], eunoe.json("stats")["by_type"]) == (["feature"], {"bugfix": 2, "discovery": 1})


@pytest.mark.parametrize(
    "line", ["{", "[1]", '{"id": 3}', '{"title": "A", "created_at": "01/02/2026"}', '{"title": "A", "body": "B"}']
)
def test_a_bad_row_is_named_and_nothing_is_imported(eunoe, tmp_path, line):
    (path := tmp_path / "rows.jsonl").write_text(f'{{"title": "Good", "content": "Text"}}\n\n{line}\n')
    assert "rows.jsonl, line 3" in eunoe.refused("import", path)
    assert eunoe.json("stats")["memories"] == 0


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# mine\r\n\r\n {"Title": "A ", "CONTENT": "B", "createdAt": "1 March 2026 12:00", "id": null}\r\n',
        '```json\n[\n // mine\n {"title": "A", "content": "B", "created_at": 1772366400}\n]\n```',
        '{\n "title": "A",\n "content": "B",\n "created-at": "2026-03-01T13:00+01:00"\n}',
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(here, tmp_path, text):
    load(here, write(tmp_path / "a", {"title": "A", "content": "B", "created_at": "2026-03-01T12:00:00Z"}))
    again = load(here, write(tmp_path / "b", text))
    assert (again.added, again.already_there) == (0, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title": "é"}'.encode("utf-16"), "not UTF-8"),
        (b'{\n "sessions": [],\n "observations": [\n{"title": "A"}\n,', "line 5"),
        (b"\n", "is empty"),
        (b'{"title": "A"}\n{"title": "B",}', "line 2: It is not JSON .expecting"),
        (b"[" * 100_000, "nested too deeply"),
        (b"SQLite format 3\0" + b"\1" * 5000, "Cannot read"),
        (b'{"eunoe_export": 2}', "newer Eunoe"),
        (b'{"eunoe_export": 1, "memories": [{"uid": "x"}]}', r"memories\[0\].uid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(here, tmp_path, content, cause):
    (path := tmp_path / "source").write_bytes(content)
    with pytest.raises(api.Invalid, match=cause):
        load(here, path)


def test_what_is_no_source_is_refused(eunoe, tmp_path):
    eunoe.save("A", "B")
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(file_reading.LARGEST_FILE + 1)
    (tmp_path / "empty").mkdir()
    for path, cause in {"huge.json": "the limit", "empty": "no Markdown", "missing": "There is no"}.items():
        assert cause in eunoe.refused("import", tmp_path / path)
    assert "the store itself" in eunoe.refused("import", eunoe.home / "eunoe.db")


def test_a_dry_run_counts_as_the_import_does_and_stores_nothing(here, tmp_path):
    folder, _ = sample("leteo", tmp_path)
    trial = load(here, folder, apply=False)
    assert (changes.latest(here.db), api.stats(here).sessions) == (0, 0)
    assert load(here, folder) == trial._replace(applied=True)


ROWS = st.lists(
    st.fixed_dictionaries(
        {"content": st.sampled_from(["Same", "Other"]) | st.text(min_size=1).filter(str.isalpha)},
        optional={
            "id": st.integers(0, 2),
            "title": st.text(),
            "created_at": st.dates().map(lambda d: f"2026{d:-%m}-01"),
        },
    ),
    min_size=1,
    max_size=8,
)


@pytest.mark.slow
@given(ROWS)
def test_importing_twice_adds_nothing_and_two_devices_agree(shop, tmp_path, rows):
    path, named = write(tmp_path / "rows.jsonl", "\n".join(map(json.dumps, rows))), []
    for _ in range(2):
        with api.open(home=tempfile.mkdtemp(dir=tmp_path), project="shop") as here:
            assert (load(here, path).added, load(here, path).added) == (len(rows), 0)
            named.append(here.db.run("SELECT m.uid, v.uid FROM memories m JOIN versions v ON v.memory_id = m.id"))
    assert named[0] == named[1]


@pytest.mark.parametrize("name", ["engram", "leteo", "claude-mem", "memento", "server-memory"])
def test_a_second_import_and_a_second_device_have_nothing_new(here, tmp_path, name):
    load(here, folder := sample(name, tmp_path / "one")[0])
    before = changes.latest(here.db), api.stats(here)
    again = load(here, folder)
    assert (again.added, again.updated, again.relations, again.sessions, again.prompts) == (0,) * 5
    assert (changes.latest(here.db), api.stats(here)) == before
    with api.open(home=tmp_path / "laptop") as laptop:
        load(laptop, sample(name, tmp_path / "two")[0])
        sql = "SELECT c.stream, c.kind, c.subject, v.uid FROM changes c LEFT JOIN versions v ON v.id = version_id"
        assert laptop.db.run(sql) == here.db.run(sql)


def test_saves_go_on_during_an_import_and_a_killed_one_is_finished_by_the_next(eunoe, tmp_path):
    eunoe.save("First", "Text")
    rows = ({"title": f"Row {n}", "content": f"Text of row {n}"} for n in range(8000))
    path = write(tmp_path / "rows.jsonl", "\n".join(map(json.dumps, rows)))
    with subprocess.Popen(["eunoe", "import", path], stdout=subprocess.DEVNULL) as running, api.open() as here:
        eventually(lambda: api.stats(here).memories > 1)
        api.save(here, "Meanwhile", "Saved between two batches.")
        running.kill()
    kept = eunoe.json("stats")["memories"] - 2
    assert 0 < kept < 8000
    assert (eunoe.json("import", path)["added"], eunoe.json("stats")["memories"]) == (8000 - kept, 8002)
    assert eunoe.json("search", "row 7999")["results"][0]["title"] == "Row 7999"


def test_progress_is_told_while_it_works(here, tmp_path):
    told = []
    path = write(tmp_path / "rows.jsonl", '{"title": "A"}\n' * 1000)
    pipeline.run_import(here, path, lambda *step: told.append(step))
    assert {("Reading", 500, 0), ("Checking", 500, 1000), ("Importing", 1000, 1000)} <= set(told)


def test_the_sources_later_changes_follow_unless_the_memory_was_changed_here_since(here, tmp_path):
    path, later = tmp_path / "export.json", "2026-03-05 10:00:00"
    load(here, first := engram_export(tmp_path / "first.json", *map(observation, range(1, 6))))
    api.edit(here, 2, content="Corrected here, and so the later one")
    api.delete(here, 5)
    edited = (observation(id, content="Revised there", updated_at=later) for id in (1, 2, 5))
    done = load(here, engram_export(path, *edited, observation(3, deleted_at=later), observation(4, pinned=True)))
    assert (done.added, done.updated, "older than" in reasons(done.left_out)) == (0, 3, True)
    api.restore(here, 3)
    api.pin(here, 4, False)
    assert load(here, path).updated == load(here, first).updated == 0
    assert [(each.content[:9], bool(each.deleted_at), each.pinned) for each in memories(here)] == [
        ("Revised t", False, False),
        ("Corrected", False, False),
        ("Text 3", False, False),
        ("Text 4", False, False),
        ("Text 5", True, False),
    ]
    assert [each.content for each in api.versions(here, 1)] == ["Revised there", "Text 1"]
    assert api.search(here, "revised").hits[0].memory.id == 1


def test_an_erased_memory_stays_out_however_the_source_changes(here, eunoe, tmp_path):
    said = [{"session_id": "s", "content": "Zanzibar is where the plans are kept", "created_at": "2026-03-01"}]
    secret = observation(1, content="Zanzibar is where the plans are kept")
    load(here, engram_export(path := tmp_path / "export.json", secret, prompts=said))
    load(here, note := write(tmp_path / "notes/a.md", "Zanzibar, in a note."))
    for id in (1, 2):
        api.erase(here, id)
    engram_export(path, secret | {"title": "Renamed", "updated_at": "2030-01-01"}, prompts=said)
    moved = write(tmp_path / "moved/a.md", note.read_text())
    write(note, "Zanzibar, in a note that has grown.")
    assert [load(here, each).erased_before for each in (path, note, moved)] == [1, 1, 1]
    here.db.truncate_wal()
    assert not eunoe.files_holding("Zanzibar")


def test_no_field_of_a_source_lets_a_secret_in(here, eunoe, tmp_path):
    text = f"use {TOKEN} now"
    everything = dict.fromkeys(("title", "content", "type", "scope", "topic_key", "project", "org"), text)
    verdict = {"source_id": TOKEN, "target_id": "obs-2", "relation": "related", "reason": text, "evidence": text}
    path = engram_export(
        tmp_path / "export.json",
        observation(1, sync_id=TOKEN, session_id=TOKEN, **everything),
        observation(2, updated_at=text),
        sessions=[{"id": TOKEN, "project": text, "directory": f"/{TOKEN}", "summary": text}],
        prompts=[{"session_id": TOKEN, "content": text}],
        relations=[verdict],
        observation_versions=[{"observation_sync_id": TOKEN, "title": text, "content": text}],
    )
    done = load(here, path)
    assert (done.added, done.relations, done.prompts, done.versions) == (2, 1, 1, 1)
    assert TOKEN not in str(done)
    assert not eunoe.files_holding(TOKEN[4:])


def test_a_pair_keeps_its_latest_verdict_and_no_circle_gets_in(here, tmp_path):
    def verdict(a, b, day, relation="supersedes"):
        return {"source_id": f"obs-{a}", "target_id": f"obs-{b}", "relation": relation, "updated_at": f"2026-03-0{day}"}

    verdicts = [verdict(1, 1, 1), verdict(2, 1, 1, "related"), verdict(3, 1, 2), verdict(1, 2, 3), verdict(2, 3, 3)]
    rows = *map(observation, (1, 2, 3, 4)), observation(5, superseded_by_sync_id="obs-4")
    done = load(here, path := engram_export(tmp_path / "a.json", *rows, relations=[*verdicts, verdict(9, 1, 1)]))
    assert [each.superseded_by for each in memories(here)] == [None, 1, 1, None, 4]
    assert all(word in reasons(done.left_out) for word in ("itself", "circle", "not in the source"))
    api.relate(here, 4, 5, "compatible")
    api.relate(here, 3, 4, "supersedes")
    done = load(here, engram_export(path, *rows, relations=[verdict(4, 1, 9)]))
    assert "circle" in reasons(done.left_out)
    assert [each.superseded_by for each in memories(here)] == [None, 1, 1, 1, None]


def test_projects_join_their_repositories(eunoe, tmp_path):
    one, two = (make_repo(tmp_path / client / "api") for client in "ab")
    renamed, cloned = make_repo(tmp_path / "payments"), make_repo(tmp_path / "x", "git@example.com:acme/web.git")
    places = [("api", one), ("API", two), ("billing", renamed), ("shop", "C:\\shop"), ("later", "."), ("site", "")]
    sessions = [{"id": n, "project": name, "directory": str(path)} for n, (name, path) in enumerate(places)]
    sessions[-1]["remote"] = "example.com/acme/web"
    rows = (observation(n, session_id=n, project=None) for n in range(len(places)))
    shown = eunoe("import", engram_export(tmp_path / "export.json", *rows, sessions=sessions))
    assert [line.split()[-1] for line in shown.split("\n") if "projects use" in line] == ["later", "site"]
    for n, folder in enumerate([one, two, renamed, eunoe.folder, make_repo(tmp_path / "later"), cloned]):
        assert [each["title"] for each in eunoe.at(folder).json("search", "text")["results"]] == [f"Title {n}"]


def test_a_name_does_not_join_a_repository_with_another_remote(eunoe, tmp_path):
    sessions = [{"id": "s", "project": "api", "remote": "example.com/client-a/api"}]
    eunoe("import", engram_export(tmp_path / "export.json", observation(1, project="api"), sessions=sessions))
    stranger = eunoe.at(make_repo(tmp_path / "api", "https://example.com/client-b/api"))
    stranger.save("Own", "Text")
    assert stranger.found("text") == [2]
    (elsewhere := tmp_path / "anywhere").mkdir()
    eunoe.at(elsewhere)("projects", "use", "api")
    assert eunoe.at(elsewhere).found("text") == [1]


def test_project_takes_one_project_and_refuses_to_mix_several(here, tmp_path):
    load(here, sample("memento", tmp_path)[0], into="Mine")
    load(here, engram_export(tmp_path / "one.json", observation(1, project="other")), into="mine")
    assert {each.project for each in memories(here)} == {"mine"}
    with pytest.raises(api.Invalid, match="billing-api, storefront"):
        load(here, sample("engram", tmp_path)[0], into="mine")


def test_prompts_keep_their_project_and_follow_the_setting(shop, tmp_path, monkeypatch):
    said = [{"session_id": "manual-save", "project": name, "content": f"About {name}"} for name in ("shop", "other")]
    path = engram_export(tmp_path / "a.json", sessions=[{"id": "manual-save", "project": "shop"}], prompts=said)
    with api.open() as here:
        load(here, path)
        sql = "SELECT name, text FROM prompts JOIN sessions s ON s.id = session_id JOIN projects p ON p.id = project_id"
        assert sorted(here.db.run(sql)) == [("other", "About other"), ("shop", "About shop")]
    monkeypatch.setenv("EUNOE_CAPTURE_PROMPTS", "off")
    with api.open(home=tmp_path / "other") as here:
        assert "capture_prompts" in reasons(load(here, path).left_out)
        assert (api.stats(here).prompts, here.db.value("SELECT max(request) FROM sessions")) == (0, None)


def test_an_edited_or_moved_note_is_known_again(here, tmp_path):
    load(here, (note := write(tmp_path / "notes/a.md", "First")).parent)
    os.utime(write(note, "Second"), (2e9, 2e9))
    assert load(here, note.parent).updated == 1
    assert load(here, note.parent.rename(tmp_path / "moved")).already_there == 1
    assert load(here, write(tmp_path / "other/notes/a.md", "Unrelated").parent).added == 1
    assert [[each.content for each in api.versions(here, id)] for id in (1, 2)] == [["Second", "First"], ["Unrelated"]]


def test_stored_text_cannot_move_the_cursor_in_a_report(eunoe, tmp_path):
    row = observation(1, type="\x1b[2Jodd", project="\x1b[2Jp", created_at="\x1b[2J") | {"\x1b[2Jkey": 1}
    assert "\x1b" not in eunoe("import", engram_export(tmp_path / "a.json", row))
    with api.open() as here:
        assert titled(here, "Title 1").project == "2jp"
