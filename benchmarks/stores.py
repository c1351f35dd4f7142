"""Throwaway stores for the benchmarks."""

import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import eunoe
from eunoe.api import reindex
from eunoe.cli.common import output
from eunoe.embeddings import worker_client
from eunoe.transfer.importers import pipeline

SAMPLE = Path(__file__).parent / "sample"


def rows(path):
    """A labelled store may lack any file but its memories."""
    if not path.exists() and path.name != "memories.jsonl":
        return []
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def short_memories(count):
    """A title and a line each, drawn from the sample."""
    lines, draw = [row["content"] for row in rows(SAMPLE / "memories.jsonl")], random.Random(1).choice
    return ({"title": f"{draw(lines)[:50]} {n}", "content": draw(lines)} for n in range(count))


@contextlib.contextmanager
def throwaway(*, words_only):
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "shop")
        os.environ |= {"EUNOE_HOME": str(home), "EUNOE_SEMANTIC_SEARCH": "off" if words_only else "on"}
        subprocess.run(["git", "init", "-q", folder], check=True)
        with eunoe.open(folder) as here:
            try:
                if not words_only:
                    worker_client.model_for(here.settings)
                yield here
            except eunoe.Unavailable as error:
                sys.exit(f"Cannot measure: {error}. --words-only needs no model.")
            finally:
                worker_client.stop(here.home)


def load(here, memories):
    """Import and embed. Topic keys are left out: they would give some answers away."""
    path = Path(here.home, "loading.jsonl")
    path.write_text("".join(json.dumps(memory | {"topic_key": None}) + "\n" for memory in memories), encoding="utf-8")
    with output.progress() as progress:
        if path.stat().st_size:
            pipeline.run_import(here, path, progress)
        reindex.reindex(here, progress)
