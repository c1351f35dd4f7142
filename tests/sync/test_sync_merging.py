import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_remotes import in_home
from hypothesis import given
from hypothesis import strategies as st
from support import git, make_repo
from sync_simulation import simulate

import eunoe as api
from eunoe.api import manage_projects
from eunoe.api.backup import create, recovery
from eunoe.memories import pairs, project_list, projects, read, verdicts
from eunoe.memories.verdicts import Grounds
from eunoe.store import changes
from eunoe.sync.engine import channel
from eunoe.sync.engine.channel import Own
from eunoe.sync.protocol import file_merge, records
from eunoe.sync.protocol.transport import Envelope
from eunoe.system.progress import no_progress
from eunoe.transfer.importers import pipeline


def texts(here):
    return sorted(each.content for each in memories(here) if not each.deleted_at)


def memories(here):
    return read.get_many(here.db, here.db.column("SELECT id FROM memories"))


@pytest.fixture
def pair(device, relay, sync):
    """Two devices that have one memory, #1."""
    a, b = device("a"), device("b")
    api.save(a, "Port", "The port is 80.")
    sync(relay, a, b, a)
    return a, b


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "seed"), [*(("memory", seed) for seed in range(10)), ("team", 0), ("team", 1), ("git", 0)]
)
def test_devices_converge_and_lose_no_save(tmp_path, monkeypatch, kind, seed):
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    assert simulate(kind, seed, tmp_path)["sync"]


def test_two_offline_edits_both_survive_and_are_put_to_every_agent(pair, device, relay, sync):
    a, b = pair
    api.edit(a, 1, content="Use 8080.")
    api.edit(b, 1, content="Use 443 with TLS.")
    assert sync(relay, a, b).conflicts == [2]
    api.edit(b, 1, content="Use 443, always.")
    sync(relay, b, a, c := device("c"))
    for here in (a, b, c):
        assert texts(here) == ["Use 443, always.", "Use 8080."]
        assert len(pairs.recent(here)) == 1
    api.relate(a, 1, 2, "supersedes")
    sync(relay, a, b)
    assert (pairs.recent(b), api.get(b, 2).superseded_by) == ([], 1)


@pytest.mark.parametrize(("text", "key"), [("Use 443.", "port"), ("Use 8080.", None)])
def test_one_topic_key_or_text_begun_on_two_devices_is_a_pair(pair, relay, sync, text, key):
    a, b = pair
    api.save(a, "Gate", "Use 8080.", topic_key=key)
    api.save(b, "Gate", text, topic_key=key)
    sync(relay, a, b, a)
    assert all(pairs.id_between(here.db, 2, 3) for here in pair)


def test_the_rule_and_the_records_need_no_store():
    imports = "from eunoe.sync.protocol import erased_words, file_merge, merge_rule, owners, transport, validation"
    script = f"import sys; {imports}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"apsw", "eunoe.store"} & set(loaded)


def test_a_move_and_an_edit_both_hold(pair, relay, sync):
    a, b = pair
    api.edit(b, 1, content="Use 8080.")
    api.edit(a, 1, scope="personal")
    sync(relay, a, b, a)
    assert {(each.content, each.scope) for here in pair for each in memories(here)} == {("Use 8080.", "personal")}


def test_a_deletion_beats_an_edit_whose_text_a_restore_brings_back(pair, relay, sync):
    a, b = pair
    api.delete(a, 1)
    api.edit(b, 1, content="Use 8080.")
    sync(relay, a, b, a)
    assert texts(a) == texts(b) == []
    api.restore(a, 1)
    sync(relay, a, b)
    assert texts(a) == texts(b) == ["Use 8080."]


def test_erasing_the_copy_of_an_edit_erases_it_from_the_other_memory_too(pair, relay, sync):
    a, b = pair
    api.edit(a, 1, content="The quokka has the key.")
    create.back_up(a)
    api.edit(b, 1, content="Use 443.")
    sync(relay, a, b)
    api.erase(b, 2)
    sync(relay, b, a)
    assert texts(a) == texts(b) == ["Use 443."]
    assert b"quokka" not in relay.everything() + in_home(Path(a.home)) + in_home(Path(b.home))


def test_an_erasure_takes_a_copy_that_was_made_meanwhile(pair, relay, sync):
    a, b = pair
    api.edit(a, 1, content="The quokka has the key.")
    api.edit(b, 1, content="Use 443.")
    sync(relay, a, b)
    api.erase(a, 1)
    sync(relay, a, b)
    assert memories(a) == memories(b) == []
    assert b"quokka" not in relay.everything()


def test_grounds_that_quote_an_erased_memory_go_from_a_device_that_never_had_it(pair, relay, sync):
    a, b = pair
    api.relate(a, 1, api.save(a, "Other", "Unlike it.").memory.id, "related", Grounds("The quokka has the only key."))
    sync(relay, a, b)
    api.erase(a, api.save(a, "Key", "The quokka has the only key.").memory.id)
    sync(relay, a, b)
    assert b"quokka" not in relay.everything()
    assert [each.reason for each in pairs.for_memory(b, 1)] == ["[erased]"]


def test_what_was_received_can_be_exported_and_survives_a_repair(device, relay, sync, machine, tmp_path):
    a, b = device("a"), device("b")
    for here in (a, b):
        api.save(here, f"Of {here.home[-1]}", here.home[-1])
    sync(relay, a, b, a)
    api.edit(b, 2, content="Edited.")
    api.edit(a, 1, type="config")
    sync(relay, a, b)
    machine("b")("export", tmp_path / "all.json", "--all-projects")
    pipeline.run_import(c := device("c"), tmp_path / "all.json", no_progress)
    recovery.rebuild(b.home, no_progress)
    sync(relay, b := device("b"), c, a, b)
    for here in (a, b, c):
        assert sorted((each.content, each.type) for each in memories(here)) == [
            ("Edited.", "config"),
            ("b", "discovery"),
        ]


def test_verdicts_of_three_devices_close_no_circle(device, relay, sync):
    devices = [device(name) for name in "abc"]
    for n in range(3):
        api.save(devices[0], f"Rule {n}", f"word{n}")
    sync(relay, *devices)
    for n, here in enumerate(devices):
        api.relate(here, n + 1, (n + 1) % 3 + 1, "supersedes")
    sync(relay, *devices * 2)
    (shown,) = {tuple(each.id for each in memories(here) if not each.superseded_by) for here in devices}
    assert shown


def test_a_bad_record_is_set_aside_and_a_newer_one_waits(pair, relay, sync, monkeypatch):
    a, b = pair
    good = next(json.loads(each.line) for each in relay.envelopes if b"port" in each.line)
    other = good | {"memory": "1" * 32, "uid": "2" * 32}
    bad = [{"scope": "hunter2"}, {"at": -1}, {"title": " "}, {"kind": "hunter2"}, {"uid": good["uid"]}]
    junk = [b"\xff{", b"[" * 100_000, b"null", *(json.dumps(other | each).encode() for each in bad)]
    relay.envelopes += [Envelope(line, "own") for line in [*junk, json.dumps(other | {"format": 2}).encode()]]
    api.save(a, "Later", "It still arrives.")
    done = sync(relay, a, b)
    assert (done.set_aside, done.too_new, len(texts(b))) == (len(junk), 1, 2)
    assert b"hunter2" not in in_home(Path(b.home))
    monkeypatch.setattr(records, "FORMAT", 2)
    assert (sync(relay, b).too_new, len(texts(b))) == (0, 3)


def test_what_arrives_is_redacted(pair, relay, sync):
    key = "ghp_" + "aB3dE6gH9j" * 3 + "kL2mN4"
    good = next(json.loads(each.line) for each in relay.envelopes if b"port" in each.line)
    fields = dict.fromkeys(("title", "content", "branch", "author", "source_id"), f"see {key}")
    relay.envelopes.append(Envelope(json.dumps(good | {"memory": "1" * 32, "uid": "2" * 32} | fields).encode(), "own"))
    assert sync(relay, pair[1]).received == 1
    assert key.encode() not in in_home(Path(pair[1].home))


def test_one_import_on_two_devices_adds_nothing(device, relay, sync, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text("".join(f'{{"title": "T{n}", "content": "c{n}"}}\n' for n in range(9)))
    a, b = device("a"), device("b")
    for here in (a, b):
        pipeline.run_import(here, path, no_progress)
    sync(relay, a, b, a)
    facts = [[(each.uid, each.project, each.updated_at, each.caveats) for each in memories(here)] for here in (a, b)]
    assert facts[0] == facts[1]
    assert a.db.value("SELECT count(*) FROM versions") == b.db.value("SELECT count(*) FROM versions") == 9


def test_clones_are_one_project_and_namesakes_are_two(device, relay, sync, tmp_path):
    ours = make_repo(tmp_path / "one" / "api", "git@example.com:acme/api.git")
    clone = make_repo(tmp_path / "two" / "backend", "https://example.com/acme/api")
    namesake = make_repo(tmp_path / "two" / "api", "git@example.com:other/api.git")
    a, other, b = device("a", ours), device("b", namesake), device("b", clone)
    for here, text in ((a, "From a"), (other, "Of the namesake"), (b, "From b")):
        api.save(here, text, text)
    sync(relay, a, b, a)
    for here in (a, b):
        assert sorted(each.content for each in api.recent(here).memories) == ["From a", "From b"]
        assert len(project_list.summaries(here.db)) == 2
    assert str(tmp_path).encode() not in relay.everything()
    git(ours, "remote", "set-url", "origin", "git@example.com:acme/renamed.git")
    api.save(device("a", ours), "Renamed", "Renamed")
    sync(relay, a, b)
    assert projects.remotes(b.db, b.project.id) == ["example.com/acme/renamed"]


def test_a_merge_of_projects_carries_what_was_saved_meanwhile(pair, relay, sync):
    a, b = pair
    manage_projects.merge(a, ["shop"], "emporium", apply=True)
    api.save(b, "Meanwhile", "Saved offline.")
    sync(relay, a, b, a)
    assert [each.project for here in pair for each in memories(here)] == ["emporium"] * 4


def test_nothing_of_a_project_that_is_left_out_leaves(pair, relay, sync):
    a, b = pair
    a.project_name = "quokka"
    note, wish = (
        api.save(a, f"Quokka {type}", f"quokka {type}", type=type).memory for type in ("config", "preference")
    )
    api.relate(a, note.id, api.save(a, "All", "Global", scope="global").memory.id, "related", Grounds("quokka"))
    api.pin(a, wish.id)
    moved = api.save(a, "Was", "quokka first").memory.id
    api.edit(a, moved, content="Harmless now.")
    api.edit(a, moved, project="shop")
    a.project_name = "shop"
    api.edit(a, 1, content="quokka, too")
    api.edit(a, 1, project="quokka")
    sync(relay, a, audience=Own((channel.left_out_entry(a.db, projects.require(a.db, "quokka")),)))
    sync(relay, b)
    assert b"quokka" not in relay.everything().lower()
    assert texts(b) == ["Global", "Harmless now."]
    sync(relay, a, b)
    assert texts(a) == texts(b)


def test_a_restored_or_copied_home_is_a_new_device_and_catches_up(pair, device, relay, sync, tmp_path):
    a, _ = pair
    backup, first = create.back_up(a), changes.device_id(a.db)
    shutil.copytree(a.home, tmp_path / "copy")
    api.save(a, "Later", "After the backup.")
    sync(relay, a)
    recovery.restore(a.home, backup.path, no_progress)
    sync(relay, restored := device("a"), copy := device("copy"))
    assert texts(restored) == texts(copy) == ["After the backup.", "The port is 80."]
    assert len({first, changes.device_id(restored.db), changes.device_id(copy.db)}) == 3


def test_a_cycle_with_nothing_to_do_reads_no_memory(pair, relay, sync):
    a, steps = pair[0], []

    def work():
        sync(relay, a, a)
        ticks = []
        a.db._connection.set_progress_handler(lambda: bool(ticks.append(1)), 1)
        sync(relay, a)
        a.db._connection.set_progress_handler(None)
        steps.append(len(ticks))

    work()
    for n in range(30):
        api.pin(a, api.save(a, f"More {n}", f"word{n}").memory.id)
    work()
    assert steps[0] == steps[1]


LINES = st.lists(st.sampled_from("abcdefg"), unique=True)


@given(base=LINES, ours=LINES, theirs=LINES)
def test_merged_lines_keep_whatever_either_side_added(base, ours, theirs):
    old, a, b = ("".join(f"{line}\n" for line in each) for each in (base, ours, theirs))
    merged = set(file_merge.merge(old, a, b).split())
    assert {*ours, *theirs} - set(base) <= merged <= {*ours, *theirs}
    assert file_merge.merge(old, a, old) == file_merge.merge(old, old, a) == file_merge.merge(old, a, a) == a


@pytest.mark.parametrize("verdict", ["supersedes", "not_conflict"])
def test_a_verdict_that_is_taken_back_is_open_again_everywhere(pair, device, relay, sync, verdict):
    a, b = pair
    api.relate(a, api.save(a, "Socket", "Use a socket.").memory.id, 1, verdict)
    sync(relay, a, b)
    with a.db.write():
        verdicts.record(a.db, 2, 1, pairs.PENDING, reason=None, judged_by=None)
        verdicts.update_superseded(a.db, 2, 1)
    sync(relay, a, b, c := device("c"))
    assert [len(pairs.recent(here)) for here in (a, b, c)] == [1, 1, 1]
