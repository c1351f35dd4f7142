"""The stores that `speed.py` times: a project with code, memories, history, memory files and a git remote.

A large one takes minutes to make, so each is kept, and every run gets a copy of it.
"""

import contextlib
import itertools
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import history
import numpy as np
import stores

import eunoe
from eunoe.anchors import pending
from eunoe.api import reindex
from eunoe.embeddings import catalog, worker_client
from eunoe.embeddings.encoder import Encoder
from eunoe.files import editing
from eunoe.history import bulk_import, storage
from eunoe.retrieval import vectors
from eunoe.system import clock, jobs
from eunoe.transfer.importers import pipeline

MEDIAN, SPREAD, LONGEST = 1500, 0.9, 40_000  # characters, log-normal: one in fifty is over 9 KB
REAL_VECTORS = 100  # in a larger store they are random, since embedding 100,000 memories takes hours
CITING = 20  # one memory in this many cites a function of the project
TURNS = 0.1  # of history, for each memory
FILES = 20

# What the rows ask for, so that each can be seen to have done its work.
CODE = "def charge(order, timeout=30):\n    return order\n"
ERROR = "ZanzibarGatewayError: settlement batch rejected by the acquirer"
PROBE = {
    "title": "The Zanzibar gateway is slow",
    "content": f"`charge()` in app.py waits 30 s because the Zanzibar gateway is slow. Else it fails with {ERROR}.",
}


class Shop(NamedTuple):
    root: Path
    size: int

    @property
    def folder(self):
        return self.root / "shop"

    @property
    def live(self):
        """The home and the remote. They hold each other's paths, so they are made and used in one place."""
        return self.root / "live"

    @property
    def kept(self):
        return self.root / "kept"


def memories(folder, count, functions):
    """Runs of lines from the folder's memories, dated over two years. The last is the probe."""
    rows, pick = stores.rows(folder / "memories.jsonl"), random.Random(1)
    lines = [line for row in rows for line in row["content"].split("\n") if line.strip()]
    for n in range(count - 1):
        like, text, length = pick.choice(rows), "", min(pick.lognormvariate(math.log(MEDIAN), SPREAD), LONGEST)
        if not n % CITING:
            text = "See `{1}()` in {0}.\n".format(*pick.choice(functions))
        while len(text) < length:
            at = pick.randrange(len(lines))
            text += "\n".join(lines[at : at + 5]) + "\n"
        title, at = f"{like['title'][:80]} {n}", clock.now() - 730 * clock.DAY * (1 - n / count)
        yield {"title": title, "content": text[: int(length)], "type": like.get("type"), "created_at": clock.iso(at)}
    yield PROBE


@contextlib.contextmanager
def opened(cache, folder, size, *, words_only):
    """The project and a fresh copy of its store, which is made if the cache lacks it."""
    shop = Shop(cache.resolve() / f"{folder.resolve().name}-{size}{'-words' * words_only}", size)
    home = str(shop.live / "home")
    os.environ |= {"EUNOE_HOME": home, "EUNOE_SEMANTIC_SEARCH": "off" if words_only else "on"}
    try:
        if not shop.kept.exists():
            _make(shop, folder, words_only)
        shutil.rmtree(shop.live, ignore_errors=True)
        shutil.copytree(shop.kept, shop.live)
        _bring_up_to_date(shop, words_only)
        jobs.BACKUP.schedule(home)  # or a backup would run beside the timing
        yield shop
    finally:
        worker_client.stop(home)
        shutil.rmtree(shop.live, ignore_errors=True)


def _bring_up_to_date(shop, words_only):
    with eunoe.open(shop.folder) as here, contextlib.closing(storage.connect(here.home)) as turns:
        if not (here.db.has_valid_schema() and turns.has_valid_schema()):
            sys.exit(f"The tables have changed since {shop.root} was made. Remove that folder.")
        if shop.size <= REAL_VECTORS or words_only:
            reindex.reindex(here, _quiet)
            worker_client.stop(here.home)
            return
        for db in (here.db, turns):  # random vectors suit one model as well as another
            db.run("UPDATE meta SET value = ? WHERE name = 'model'", worker_client.model_for(here.settings).fingerprint)


def _make(shop, folder, words_only):
    shutil.rmtree(shop.root, ignore_errors=True)
    functions = _make_code(shop.folder)
    shop.live.mkdir()
    with eunoe.open(shop.folder) as here:
        model = None if words_only else worker_client.model_for(here.settings)
    os.environ["EUNOE_SEMANTIC_SEARCH"] = "off"  # or a worker would start on the queue
    with eunoe.open(shop.folder) as here:
        with _step(shop, "memories"), _written(shop, map(json.dumps, memories(folder, shop.size, functions))) as path:
            pipeline.run_import(here, path, _quiet)
        with _step(shop, "anchors"):
            with here.db.write():  # the other memories are about another project's code, and searching takes long
                here.db.run("UPDATE memories SET anchored = 1 WHERE id % ? != 1 AND id < ?", CITING, shop.size)
            pending.anchor_all(here, _quiet)
        with _step(shop, "history and files"):
            _add_history(shop, here)
        if model and shop.size > REAL_VECTORS:
            with _step(shop, "vectors"), contextlib.closing(storage.connect(here.home)) as turns:
                encoder = Encoder(model, Path(catalog.folder(model.name)))
                _invent_vectors(here.db, encoder)
                _invent_vectors(turns, encoder)
    with _step(shop, "first sync"):
        subprocess.run(["git", "init", "-q", "--bare", shop.live / "remote.git"], check=True)
        for command in (("sync", "init", shop.live / "remote.git", "--manual", "--yes"), ("code", "index")):
            subprocess.run(
                [sys.executable, "-P", "-m", "eunoe", *command], cwd=shop.folder, check=True, capture_output=True
            )
    os.environ["EUNOE_SEMANTIC_SEARCH"] = "off" if words_only else "on"
    with _step(shop, "index"), eunoe.open(shop.folder) as here:
        reindex.reindex(here, _quiet)
        worker_client.stop(here.home)
    shop.live.rename(shop.kept)


def _make_code(folder):
    """Eunoe's own source, committed before the first memory. Returns its functions, each after its file."""
    shutil.copytree(Path(eunoe.__file__).parent, folder / "eunoe", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "app.py").write_text(CODE)
    then = clock.iso(clock.now() - 800 * clock.DAY)
    who = {"NAME": "Benchmark", "EMAIL": "benchmark@example.org", "DATE": then}
    env = os.environ | {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=folder, env=env, check=True)
    return [
        (path.relative_to(folder).as_posix(), name)
        for path in sorted(folder.rglob("*.py"))
        for name in re.findall(r"(?m)^def (\w+)", path.read_text(encoding="utf-8"))
    ]


def _add_history(shop, here):
    records = itertools.islice(history.records(here.place.root), int(3 * shop.size * TURNS))
    with _written(shop, map(str.strip, records)) as path:
        bulk_import.from_path(here, str(path), _quiet)
    texts = [row["content"] for row in stores.rows(stores.SAMPLE / "memories.jsonl")][:FILES]
    paths = ["system/team.md", *(f"notes/note-{n}.md" for n in range(1, FILES))]
    edits = [
        editing.FileEdit("create", path, text, "", None, text[:40], "") for path, text in zip(paths, texts, strict=True)
    ]
    editing.apply(here, edits, "To be timed")


def _invent_vectors(db, encoder):
    """The last passage keeps its place in the queue: it is the probe's."""
    vectors.switch_model(db, encoder.model.fingerprint)
    size, pick = len(encoder.query("size")), np.random.default_rng(1)
    ids = db.column("SELECT passage_id FROM unembedded ORDER BY 1")[:-1]
    with db.write():
        for start in range(0, len(ids), 5000):
            some = ids[start : start + 5000]
            vectors.store(db, dict(zip(some, pick.standard_normal((len(some), size), np.float32), strict=True)))


@contextlib.contextmanager
def _written(shop, lines):
    path = shop.root / "loading.jsonl"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    yield path
    path.unlink()


@contextlib.contextmanager
def _step(shop, name):
    start, used = time.monotonic(), sum(os.times()[:4])
    yield
    took = f"{time.monotonic() - start:.0f} s, {sum(os.times()[:4]) - used:.0f} s of CPU"
    print(f"Making the store of {shop.size:,}: {name}, {took}", file=sys.stderr, flush=True)


def _quiet(*_):
    pass
