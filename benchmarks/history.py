"""History: how well it finds, and what a large one costs.

    python benchmarks/history.py CONVERSATION...   recall at 10 of the turns that hold the answers
    python benchmarks/history.py --megabytes 1000  import generated transcripts, then search and follow them

A CONVERSATION is a folder with `turns.jsonl`, and `questions.jsonl` of {"query", "relevant": [ids of turns]}.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean, median

import stores

from eunoe.api import reindex
from eunoe.cli.common import output
from eunoe.history import bulk_import, live_import, search
from eunoe.hosts.events import Event
from eunoe.system import clock

SAMPLE = Path(__file__).parent / "sample"


def quality(folders, words_only):
    shares = []
    for folder in folders:
        with stores.throwaway(words_only=words_only) as here, output.progress() as progress:
            bulk_import.from_path(here, str(folder / "turns.jsonl"), progress)
            reindex.reindex(here, progress)
            for question in stores.rows(folder / "questions.jsonl"):
                found = {hit.turn.source_id for hit in search.search(here, question["query"]).hits}
                shares.append(mean(id in found for id in question["relevant"]))
    return {"questions": len(shares), "recall10": mean(shares)}


def records(folder):
    """Claude Code's, without end: a third are turns, and the rest tool output, which is most of the bytes."""
    pick = random.Random(1)
    lines = [memory["content"] for memory in stores.rows(SAMPLE / "memories.jsonl")]
    for n in range(sys.maxsize):
        is_turn = pick.random() < 1 / 3
        text = "\n".join(pick.choices(lines, k=pick.randint(1, 3 if is_turn else 60)))
        part = {"type": "text", "text": f"{text} {n}"} if is_turn else {"type": "tool_result", "content": text}
        about = {"sessionId": f"s{n // 500}", "uuid": str(n), "cwd": folder, "timestamp": clock.iso(1.7e9 + 60 * n)}
        yield json.dumps(about | {"type": pick.choice(["user", "assistant"]), "message": {"content": [part]}}) + "\n"


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def cost(megabytes):
    with stores.throwaway(words_only=True) as here:
        path, lines = Path(here.home).with_name("transcript.jsonl"), records(here.place.root)
        with path.open("w") as file:
            while file.tell() < megabytes * 1e6:
                file.writelines(next(lines) for _ in range(100))
        command = [sys.executable, "-m", "eunoe", "history", "import", path, "--json"]
        turns = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["turns"]
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        searches = [timed(search.search, here, each["query"]) for each in stores.rows(SAMPLE / "questions.jsonl")]
        follows = []
        for _ in range(20):
            with path.open("a") as file:
                file.writelines(next(lines) for _ in range(20))
            event = Event("turn_end", "claude-code", "s", here.place.root, transcript=str(path))
            follows.append(timed(live_import.read_new_turns, here, event))
        return {
            "turns": turns,
            "import_cpu_s": used.ru_utime + used.ru_stime,
            "import_peak_mb": used.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
            "history_mb": Path(here.home, "history.db").stat().st_size / 1e6,
            "search_ms": median(searches) * 1e3,
            "follow_ms": median(follows) * 1e3,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("conversations", nargs="*", type=Path)
    parser.add_argument("--words-only", action="store_true")
    parser.add_argument("--megabytes", type=int, default=100)
    given = parser.parse_args()
    figures = quality(given.conversations, given.words_only) if given.conversations else cost(given.megabytes)
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))
