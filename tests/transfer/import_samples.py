"""Sources for the tests of import and export, and ways to look at what arrived."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import apsw

import eunoe
from eunoe.system.progress import no_progress
from eunoe.transfer.importers import pipeline

FIXTURES = Path(__file__).parents[1] / "fixtures/import"


def load(here, path, **options):
    return pipeline.run_import(here, path, no_progress, **options)


def sample(name, into):
    """Copy a sample, which a test may change, and return its folder and its expected results."""
    folder = shutil.copytree(FIXTURES / name, into / name)
    return folder, json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def alter(database, script):
    with closing(apsw.Connection(str(database))) as connection:
        connection.execute(script).fetchall()
    return database


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def memories(here):
    """Return all memories, deleted and superseded ones too."""
    return [eunoe.get(here, id) for id in here.db.column("SELECT id FROM memories ORDER BY id")]


def titled(here, title):
    (memory,) = (each for each in memories(here) if each.title == title)
    return memory


def reasons(remarks):
    return " ".join(remark.reason for remark in remarks)


def observation(id, **fields):
    stated = {"id": id, "sync_id": f"obs-{id}", "session_id": "s", "title": f"Title {id}", "content": f"Text {id}"}
    return stated | {"project": "shop", "created_at": "2026-03-01 10:00:00"} | fields


def engram_export(path, *observations, **lists):
    return write(path, {"version": "0.2.0", "exported_at": "2026-04-01", "observations": observations} | lists)
