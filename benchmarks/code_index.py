"""The code index on a tree of your choice: its cost beside one ripgrep search, and how well it finds.

    python benchmarks/code_index.py TREE [--questions benchmarks/sample/django.txt]

A questions file has a line for each: the query, ` | `, and the files that answer it, with commas between.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

PROGRAM = shutil.which("eunoe", path=Path(sys.executable).parent)


def run(*command):
    """Its output, wall and processor seconds, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert not status, command
    return output, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss >> 10


def ndcg(found, wanted):
    gain = sum(1 / math.log2(n + 2) for n, path in enumerate(found) if path in wanted)
    return gain / sum(1 / math.log2(n + 2) for n in range(len(wanted)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree")
    parser.add_argument("--questions", type=Path, default=Path(__file__).parent / "sample" / "django.txt")
    arguments = parser.parse_args()
    questions = [line.split(" | ") for line in arguments.questions.read_text().splitlines()]

    def code(*given):
        return run(PROGRAM, "code", *given, "--repo", arguments.tree, "--json")

    with tempfile.TemporaryDirectory() as home:
        os.environ["EUNOE_HOME"] = home
        run("rg", "-c", "return", arguments.tree)  # fills the disk cache
        _, index_wall, index_cpu, index_peak = code("index")
        size = sum(path.stat().st_size for path in Path(home).glob("code/*"))
        pairs = [(run("rg", "-c", "return", arguments.tree), code("search", query)) for query, _ in questions]
        answers = [json.loads(search[0])["results"] for _, search in pairs]
        name, path = next((hit["symbol"], hit["path"]) for hits in answers for hit in hits if hit["symbol"])
        others = {"symbol": code("symbol", f"{path}:{name}"), "impact": code("impact", f"{path}:{name}")}
        others["architecture"] = code("architecture")
    wall, cpu = (median(grep[n] for grep, _ in pairs) for n in (1, 2))
    found = [[hit["path"] for hit in hits] for hits in answers]
    figures = {
        "ripgrep_ms": wall * 1000,
        "index_cpu_x": index_cpu / cpu,
        "index_s": index_wall,
        "index_mb": size / 1e6,
        "search_x": median(search[1] for _, search in pairs) / wall,
        **{f"{command}_x": result[1] / wall for command, result in others.items()},
        "peak_mb": max(index_peak, *(each[3] for each in [*others.values(), *(search for _, search in pairs)])),
        "ndcg": mean(ndcg(paths, wanted.split(",")) for paths, (_, wanted) in zip(found, questions, strict=True)),
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
