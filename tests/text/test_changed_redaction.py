"""Text that was stored when redaction had other rules is still known again, and can still be edited."""

import json
from contextlib import contextmanager

import pytest
from support import write

import eunoe as api
from eunoe.history import bulk_import
from eunoe.system.progress import no_progress
from eunoe.text import intake
from eunoe.transfer.importers import pipeline

MISSED = "Run it with DB_PASSWORD=mySuperSecretPassword on staging."
DAMAGED = "Set existingSecret: postgres-creds-v2 in the chart."


@pytest.fixture
def earlier_rules(monkeypatch):
    """As in 0.1.0, which kept the one and damaged the other."""

    @contextmanager
    def apply():
        with monkeypatch.context() as patch:
            patch.setattr(intake, "redact", lambda text: text.replace("postgres-creds-v2", "[REDACTED]"))
            yield

    return apply


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def test_importing_again_adds_nothing_and_undoes_no_edit_or_erasure(eunoe, here, tmp_path, earlier_rules):
    rows = [{"title": "Env", "content": MISSED}, {"title": "Helm", "content": DAMAGED}]
    rows += [{"content": MISSED}, {"content": DAMAGED}, {"id": "e", "title": "Zanzibar", "content": MISSED + " Now."}]
    write(tmp_path, {"rows.jsonl": lines(*rows)})
    with earlier_rules():
        pipeline.run_import(here, tmp_path / "rows.jsonl", no_progress)
    api.edit(here, 2, content="The chart has no secret now.")
    api.erase(here, 5)
    done = eunoe.json("import", tmp_path / "rows.jsonl")
    assert (done["erased_before"], eunoe.json("stats")["memories"]) == (1, 4)
    assert eunoe.json("show", 2)["content"] == "The chart has no secret now."


def test_so_it_is_with_a_knowledge_graph(eunoe, here, tmp_path, earlier_rules):
    write(tmp_path, {"g.jsonl": lines({"type": "entity", "name": "db", "entityType": "x", "observations": [MISSED]})})
    with earlier_rules():
        pipeline.run_import(here, tmp_path / "g.jsonl", no_progress)
    eunoe("import", tmp_path / "g.jsonl")
    assert eunoe.json("stats")["memories"] == 1


def test_a_turn_that_is_read_again_loses_its_secret_and_gains_no_twin(eunoe, here, tmp_path, earlier_rules):
    turn = {"id": "1", "session": "a", "speaker": "user", "text": MISSED, "created_at": "2026-01-01"}
    write(tmp_path, {"turns.jsonl": lines(turn)})
    with earlier_rules():
        bulk_import.from_path(here, str(tmp_path / "turns.jsonl"), no_progress)
    write(tmp_path, {"copy.jsonl": lines(turn)})
    eunoe("history", "import", tmp_path / "copy.jsonl")
    (found,) = eunoe.json("history", "search", "staging")["results"]
    assert "DB_PASSWORD=[REDACTED]" in found["snippet"]


def test_an_edit_takes_the_secret_out_and_says_so(eunoe, here, earlier_rules):
    with earlier_rules():
        id = api.save(here, "Env", MISSED).memory.id
    assert "[REDACTED]" in eunoe("edit", id, "--replace", "staging", "production")
    assert eunoe.json("show", id)["content"] == "Run it with DB_PASSWORD=[REDACTED] on production."
