"""Erasing: how often it takes unrelated text for a quotation, how many quotations it knows, and how long it takes.

    python benchmarks/erasure.py STORE STORE... [--memories N]

Each STORE is a folder with `memories.jsonl` and `prompts.jsonl`, from a project that has nothing to do with the others.
With --memories, it also times `eunoe delete --hard` among that many memories, prompts and turns made from those.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

from stores import load, rows, throwaway

from eunoe.memories import sessions
from eunoe.store import phrase_digests
from eunoe.text import distinctive

SENTENCE = 6  # words, with a full stop


def texts(store):
    memories = [f"{row['title']}\n{row['content']}" for row in rows(store / "memories.jsonl")]
    return memories + [row["text"] for row in rows(store / "prompts.jsonl")]


def judge(store, others):
    """By the form of a passage alone. An erasure also has the evidence of the store, which spares more."""
    memories, every, owners, known, sentences = rows(store / "memories.jsonl"), phrase_digests.Phrases(), {}, 0, 0
    for n, memory in enumerate(memories):
        own = phrase_digests.Phrases()
        for passage in distinctive.identifying_passages(memory["title"], memory["content"]):
            own.add(words := phrase_digests.words(passage))
            owners.setdefault(every.add(words), set()).add(n)
        for sentence in distinctive.sentences(memory["content"]):
            if len(sentence.split()) >= SENTENCE and sentence.endswith("."):
                sentences += 1
                known += any(own.find(phrase_digests.words(sentence)))
    found = (each for other in others for text in texts(other) for each in every.find(phrase_digests.words(text)))
    mistaken = {n for each in found for n in owners[each.key]}
    print(f"{store.name}: {len(mistaken)} of {len(memories)} memories would take text of another project;", end=" ")
    print(f"{known / sentences:.1%} of {sentences:,} sentences are known when quoted alone")


def seconds(*command, folder=None):
    start = time.monotonic()
    subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def measure(stores, count):
    pool = [text for store in stores for text in texts(store)]
    drawn = [f"{text}\nNumber {n}." for n, text in zip(range(count), itertools.cycle(pool))]
    with throwaway(words_only=True) as here:
        load(here, ({"title": f"Note {n}", "content": text} for n, text in enumerate(drawn)))
        sessions.start(here, "talk")
        with here.db.write():
            for text in drawn:
                sessions.add_prompt(here.db, "talk", text[:500], time.time(), is_request=False)
        turns = Path(here.home, "turns.jsonl")
        turns.write_text("".join(json.dumps({"text": text[-500:]}) + "\n" for text in drawn), encoding="utf-8")
        folder, secret = here.place.folder, "The Zanzibar acquisition closes quietly in March."
        seconds("eunoe", "history", "import", turns, folder=folder)
        seconds("eunoe", "save", "Plan", secret, folder=folder)
        bare = min(seconds(sys.executable, "-c", "") for _ in range(9))
        for command in (["delete", count + 1, "--hard", "--yes"], ["forget", "quokka42", "--hard", "--yes"]):
            took = seconds("eunoe", *command, folder=folder)
            print(f"{count:,} of each: eunoe {command[0]} --hard takes {took / bare:,.0f} bare starts ({took:.1f} s)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, nargs="+")
    parser.add_argument("--memories", type=int, action="append", default=[])
    given = parser.parse_args()
    for each in given.stores:
        judge(each, [other for other in given.stores if other != each])
    for size in given.memories:
        measure(given.stores, size)
