"""Other tools' stores, in their present and older shapes."""

import gzip
import json
import subprocess
import sys
from collections import Counter

import pytest
from import_samples import alter, engram_export, load, memories, observation, reasons, sample, titled, write
from support import make_repo

import eunoe as api
from eunoe.system import clock


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["engram", "leteo"])
def test_engram_and_leteo_arrive_whole_and_untouched(here, tmp_path, name):
    folder, expected = sample(name, tmp_path)
    before = contents(folder)
    done, stats = load(here, folder), api.stats(here)
    assert contents(folder) == before
    live = [each for each in memories(here) if not each.deleted_at]
    for field in ("deleted", "sessions", "pinned"):
        assert getattr(stats, field) == expected[field]
    assert (done.format.lower(), stats.memories, done.added) == (name, expected["live"], expected["live"])
    assert stats.prompts == expected["prompts"] - expected.get("harness_notice_prompts", 0)
    assert {each.title for each in memories(here) if each.deleted_at} == set(expected["deleted_titles"])
    assert {each.title for each in live if each.superseded_by} == set(expected["superseded_titles"])
    assert sum(bool(each.topic_key) for each in live) == expected["live_with_topic_key"]
    assert {each.project for each in live} - {None} == expected["live_by_stored_project"].keys() - {"(null)"}
    assert here.db.run("SELECT count(*), sum(verdict = 'pending') FROM relations") == [
        (expected["relations"]["judged"], 0)
    ]
    assert len(api.versions(here, 1)) - 1 == expected["versions"]
    for title in expected.get("wal_only_titles", ()):
        assert api.search(here, title, only=api.Only(all_projects=True)).hits[0].memory.title == title


def test_versions_and_dates_carry_over(here, tmp_path):
    load(here, sample("engram", tmp_path)[0] / "engram.db")
    assert [(each.title, clock.iso(each.created_at)) for each in api.versions(here, 1)] == [
        ("Auth uses short-lived JWTs", "2026-09-04T07:10:10Z"),
        ("Auth uses JWTs", "2026-09-02T20:05:05Z"),
        ("Auth uses server sessions", "2026-09-01T16:01:01Z"),
    ]
    assert clock.iso(titled(here, "Queue jobs in PostgreSQL").review_at) == "2027-03-02T13:04:04Z"
    assert titled(here, "RTL layout for العربية").project == "storefront"  # its session's


def test_a_database_is_read_while_its_program_writes(here, tmp_path):
    folder, expected = sample("engram", tmp_path)
    add = "INSERT INTO observations (session_id, type, title, content) VALUES ('ses_7f3a91', 'bug', '{}', 'Text');"
    script = "import apsw, sys; c = apsw.Connection(sys.argv[1]); c.execute(sys.argv[2]).fetchall(); print(); input()"
    command = [sys.executable, "-uc", script, folder / "engram.db", add.format("Done") + "BEGIN;" + add.format("Open")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline()
        before = contents(folder)
        assert load(here, folder).added == expected["live"] + 1
        assert contents(folder) == before
        program.communicate(b"\n")


def test_the_first_engram_and_its_odd_rows_are_all_kept(here, tmp_path):
    database = alter(
        tmp_path / "old #1?.db",
        """CREATE TABLE sessions (id, project, directory, started_at, ended_at, summary, status);
           CREATE TABLE observations (id, session_id, type, title, content, tool_name, project, created_at, mood);
           CREATE TABLE diary (text); INSERT INTO diary VALUES ('x');
           INSERT INTO sessions VALUES ('s', 'Shop', '.', '2026-02-01 09:00:00', NULL, NULL, 'active');
           INSERT INTO observations VALUES
               (NULL, 's', 'bug', 'Same', 'Text', NULL, '', '2026-02-01T10:00:00Z', NULL),
               (NULL, 's', 'bug', 'Same', 'Text', NULL, '', '2026-02-01T10:00:00Z', NULL),
               ('x', 's', NULL, NULL, CAST(x'43757420c3' AS TEXT), NULL, x'53484f50', 'some day', 'calm'),
               (7, 'gone', 'manual', 'Long', printf('%.1200000c', '.'), NULL, 'shop', NULL, NULL),
               (7, 's', 'manual', 'Only a title', '', NULL, 'shop', NULL, NULL),
               (8, 's', 'manual', '', '', NULL, 'shop', NULL, NULL);""",
    )
    done = load(here, database)
    assert [(each.title, len(each.content), each.project) for each in memories(here)] == [
        ("Same", 4, "shop"),
        ("Same", 4, "shop"),
        ("Cut \ufffd", 5, "shop"),
        ("Long", 1_200_000, "shop"),
        ("Only a title", 12, "shop"),
    ]
    assert (done.unread, reasons(done.left_out)) == (["diary", "observations.mood"], "It holds no text.")
    assert done.adjusted[0].examples == ["observations, id x (some day)"]
    assert load(here, database).already_there == 5


def test_a_row_deleted_outright_since_the_last_import_is_deleted_here(here, tmp_path):
    load(here, database := sample("engram", tmp_path)[0] / "engram.db")
    alter(
        database,
        """INSERT INTO sync_delete_tombstones (entity, entity_key) SELECT 'observation', sync_id FROM observations
           WHERE id = 4; DELETE FROM observations WHERE id = 4""",
    )
    assert [load(here, database).updated for _ in range(2)] == [1, 0]
    assert titled(here, "Queue jobs in PostgreSQL").deleted_at
    assert not titled(here, "Queue jobs in Redis").superseded_by


@pytest.mark.parametrize(
    "version",
    [
        {"observation_id": 1, "version": 1, "title": None, "created_at": "2026-03-02"},
        {"observation_sync_id": "obs-1", "revision": 1, "replaced_at": "2026-03-02"},
        {"observation_sync_id": "obs-1", "revision_count": 1, "captured_at": "2026-03-02"},
    ],
)
def test_each_shape_of_earlier_versions_is_read(here, tmp_path, version):
    lists = {"observation_versions": [version | {"content": "Before"}], "sessions": None, "prompts": None}
    load(here, engram_export(tmp_path / "export.json", observation(1), **lists))
    assert [each.content for each in api.versions(here, 1)] == ["Text 1", "Before"]


def test_a_database_and_its_export_hold_the_same_memories(here, tmp_path):
    load(here, sample("engram", tmp_path)[0])
    known = titled(here, "Queue jobs in Redis")
    row = observation(3, sync_id=known.source_id, title=known.title, content=known.content)
    assert load(here, engram_export(tmp_path / "export.json", row)).already_there == 1


def test_a_repositorys_chunks_amend_each_other_and_join_it(here, tmp_path):
    def mutation(entity, op, key, **payload):
        return {"entity": entity, "op": op, "entity_key": key, "payload": json.dumps(payload)}

    verdict = {"source_id": "obs-1", "target_id": "obs-4", "relation": "supersedes", "judgment_status": "judged"}
    chunks = {
        "ff": {"sessions": [{"id": "s", "project": "shop"}], "observations": [observation(n) for n in (1, 2, 3, 4)]},
        "aa": {
            "observations": [observation(1, content="Revised")],
            "prompts": None,
            "mutations": [
                mutation("observation", "delete", "obs-2", deleted_at="2026-03-02"),
                mutation("observation", "delete", "obs-3", hard_delete=True),
                mutation("relation", "upsert", "rel-1", **verdict),
            ],
        },
    }
    folder = make_repo(tmp_path / "store") / ".engram"
    write(folder / "manifest.json", {"version": 1, "chunks": [{"id": id} for id in (*chunks, "lost", "cut")]})
    for id, chunk in chunks.items():
        write(path := folder / f"chunks/{id}.jsonl.gz", "").write_bytes(gzip.compress(json.dumps(chunk).encode()))
    (folder / "chunks/cut.jsonl.gz").write_bytes(path.read_bytes()[:30])
    done = load(here, folder.parent)
    assert [(each.content, bool(each.deleted_at), each.superseded_by, each.project) for each in memories(here)] == [
        ("Revised", False, None, "store"),
        ("Text 2", True, None, "store"),
        ("Text 4", False, 1, "store"),
    ]
    assert [each.examples for each in done.left_out] == [["lost.jsonl.gz"], ["cut.jsonl.gz"]]


def test_claude_mem_arrives_whole(here, eunoe, tmp_path):
    folder, expected = sample("claude-mem", tmp_path)
    load(here, folder)
    stats, observed = api.stats(here), [each for each in memories(here) if each.type != "session_summary"]
    assert (len(observed), stats.by_type["session_summary"]) == (expected["live"], expected["session_summaries"])
    assert (stats.sessions, stats.prompts) == (expected["sessions"], expected["prompts"])
    assert Counter(each.project for each in observed) == expected["live_by_effective_project"]
    assert titled(here, "Canarias usa IGIC en lugar de IVA.").content.endswith("Files read: README.md")
    assert "- Affected 14 orders" in titled(here, "Partial refunds rounded up").content
    assert not eunoe.files_holding(*expected["must_not_appear"])
    assert "Stock was fetched per product" in eunoe.at(make_repo(tmp_path / "storefront")).hook("SessionStart")


def test_an_early_claude_mem_is_read_by_its_old_names(here, tmp_path):
    database = alter(
        tmp_path / "claude-mem.db",
        """CREATE TABLE sdk_sessions (id, claude_session_id, sdk_session_id, project, user_prompt, started_at_epoch);
           CREATE TABLE observations (id, sdk_session_id, project, text, type, created_at_epoch);
           CREATE TABLE memories (id, session_id, text, project, created_at);
           INSERT INTO sdk_sessions VALUES (1, 'c1', 'k1', 'shop', 'Why is it slow?', 1772366400000);
           INSERT INTO observations VALUES (1, 'k1', 'shop/tree', 'An index was missing', 'bugfix', 1772366400000),
                                           (2, 'k2', 'observer-sessions', 'Watching', 'change', 1772366400000);
           INSERT INTO memories VALUES (1, 'old', 'From version 3', 'shop', '2026-03-01T12:00:00.000Z');""",
    )
    assert load(here, database).prompts == 1
    assert [(each.title, each.project, each.session, each.created_at) for each in memories(here)] == [
        ("An index was missing", "shop", "c1", 1772366400),
        ("From version 3", "shop", None, 1772366400),
    ]


def test_memento_is_the_union_of_its_two_files(here, tmp_path):
    folder, expected = sample("memento", tmp_path)
    assert load(here, folder / "global/memories.md").added == expected["markdown_entries"]
    assert load(here, folder).added == len(expected["graph_only"])
    assert load(here, folder / "graph/memory-graph.jsonl").already_there == expected["graph_entities"]
    found = {each.content: (each.type, each.scope, clock.iso(each.created_at)[:10]) for each in memories(here)}
    assert len(found) == expected["live"]
    assert found[expected["graph_only"][0]] == ("policy", "global", "2027-01-01")
    assert found[expected["multi_line"][0]][0] == "pattern"


def test_mementos_files_can_be_edited_by_hand_or_torn(here, tmp_path):
    text = "# Mine\n> What this is\n<!-- - no entry -->\n---\n## hard rules\n### Git\n* Sign commits\n- [x] Done\n"
    write(tmp_path / "m/global/memories.md", text.replace("\n", "\r\n"))
    write(tmp_path / "m/global/preferences.md", "- [2026-03-01] Short answers")
    entity = {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Likes tea"]}
    write(tmp_path / "m/graph/memory-graph.jsonl", json.dumps(entity) + '\n{"name": "to')
    done = load(here, tmp_path / "m")
    assert {each.content: each.type for each in memories(here)} == {
        "Sign commits": "policy",
        "[x] Done": "policy",
        "Short answers": "preference",
        "Likes tea": "discovery",
    }
    assert done.left_out[0].examples == ["memory-graph.jsonl, line 2"]


def test_the_memory_servers_graph_keeps_every_observation_and_relation(here, tmp_path):
    folder, expected = sample("server-memory", tmp_path)
    done = load(here, folder)
    lines = [line for each in memories(here) for line in each.content.split("\n")]
    assert (done.added, sum(line.startswith("- ") for line in lines)) == (expected["live"], expected["relations"])
    assert {"- billing-api depends on Payment gateway", "Holds a U+2028 line\u2028separator"} <= set(lines)
    assert expected["entities_without_observations"][0] in done.left_out[0].examples[0]
    assert api.search(here, "billing-api port").hits[0].memory.title == "billing-api (service): Listens on port 8443"
