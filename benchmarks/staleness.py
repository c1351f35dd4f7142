"""Statuses on real releases: a memory cites each function and constant of one, and the next is put in its place.

    python benchmarks/staleness.py [requests:2.27.1:2.28.0 ...] [--misses] [--cache DIR]

It downloads the releases with pip. `releases.py` says what really happened to each.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import releases
from stores import load, throwaway

import eunoe

PAIRS = """requests:2.27.1:2.28.0 httpx:0.27.2:0.28.1 flask:2.3.3:3.0.0 werkzeug:2.2.3:2.3.0 black:21.4b2:21.5b1
    click:8.1.7:8.2.0 rich:12.6.0:13.9.4 django:4.0.1:4.0.3 django:4.2:5.2 django:5.2:5.2.7"""
FIGURES = {
    "false_alarms": ("same", "same const", "format", "doc"),
    "annotations_flagged": ("types",),
    "missed": ("body", "deleted", "const", "moved and edited"),
    "moves_followed": ("moved",),
    "renames_followed": ("renamed", "reparented"),
}


def fetch(package, version, cache):
    if not (folder := cache / f"{package}-{version}").exists():
        command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target", cache / "got"]
        subprocess.run([*command, f"{package}=={version}"], check=True)
        for path in [*(cache / "got" / package).rglob("*.py")]:
            (copy := folder / path.relative_to(cache / "got")).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        shutil.rmtree(cache / "got")
    return folder


def statuses(package, old, new, cited):
    """For each cited thing, the memory's state and the status of the thing itself; and the seconds of
    loading, of a check, of a check after the swap and of one more."""
    with throwaway(words_only=True) as here:
        root, seconds = Path(here.place.root), []

        def check():
            start = time.perf_counter()
            with eunoe.open(root, home=here.home) as now:
                found = eunoe.check(now)
            seconds.append(round(time.perf_counter() - start, 1))
            return found

        shutil.copytree(old, root, dirs_exist_ok=True)
        for command in (["add", "."], ["-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm", "Old"]):
            subprocess.run(["git", *command], cwd=root, check=True)
        with eunoe.open(root, home=here.home) as now:
            texts = (f"See `{name}` in {file}." for file, name in cited)
            start = time.perf_counter()
            load(now, ({"id": str(n), "title": "Note", "content": text} for n, text in enumerate(texts)))
            seconds.append(round(time.perf_counter() - start, 1))
        check()
        shutil.rmtree(root / package)
        shutil.copytree(new, root, dirs_exist_ok=True)
        check()
        found = {cited[int(memory.source_id)]: (memory.state, anchors) for memory, anchors in check()}
    return found, seconds


def counts(fate, state, anchors):
    """Whether it counts towards its kind's figure."""
    is_flagged = state in ("changed", "gone")
    if fate.kind in FIGURES["missed"]:
        return not is_flagged
    if fate.to:
        return any((each.state, each.path) == ("moved", fate.to[0]) for each in anchors if each.kind == "symbol")
    return is_flagged


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="*", default=PAIRS.split())
    parser.add_argument("--misses", action="store_true", help="list each wrong status")
    parser.add_argument("--cache", type=Path, help="keep the releases here")
    arguments = parser.parse_args()
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for package, *versions in (pair.split(":") for pair in arguments.pairs):
            old, new = (fetch(package, version, arguments.cache or Path(scratch)) for version in versions)
            fates = releases.fates(old, new)
            found, seconds = statuses(package, old, new, list(fates))
            print(package, *versions, dict(Counter(fate.kind for fate in fates.values())), seconds, file=sys.stderr)
            for key, fate in fates.items():
                for figure in [figure for figure, kinds in FIGURES.items() if fate.kind in kinds]:
                    results[figure].append(counted := counts(fate, *found[key]))
                    if arguments.misses and counted != figure.endswith("followed"):
                        print(figure, fate, *key, [each.evidence for each in found[key][1]], file=sys.stderr)
    print(json.dumps({figure: f"{sum(each)} of {len(each)}" for figure, each in results.items()}, indent=2))


if __name__ == "__main__":
    main()
