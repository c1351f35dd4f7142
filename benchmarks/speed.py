"""Times through each interface, as multiples of a bare interpreter start in the same run.

    python benchmarks/speed.py benchmarks/sample [--memories 10000] [--lines 1] [--words-only]

The store is made of lines drawn from the folder's memories, and asked the folder's questions.
"""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from stores import load, rows, throwaway

from eunoe.models import client

PROGRAM = shutil.which("eunoe", path=Path(sys.executable).parent)


def memories(folder, count, lines_each):
    lines = sorted(
        {line for row in rows(folder / "memories.jsonl") for line in row["content"].split("\n") if len(line) > 50}
    )
    draw = random.Random(1).choices
    for n in range(count):
        title, *body = (line[:130] for line in draw(lines, k=1 + lines_each))
        yield {"title": f"{title[:50]} {n}", "content": "\n".join(body)}


def measure(here, queries, timed):
    def run(*command, stdin=""):
        return subprocess.run(
            command, input=stdin.encode(), cwd=here.place.folder, capture_output=True, check=True
        ).stdout

    def hook(event, session, **fields):
        return run(
            PROGRAM,
            "hook",
            "claude-code",
            stdin=json.dumps({"hook_event_name": event, "session_id": session, **fields}),
        )

    def request(method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}),
            file=server.stdin,
            flush=True,
        )
        answer = json.loads(server.stdout.readline())
        assert not answer["result"].get("isError"), answer

    ids, pipes = itertools.count(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([PROGRAM, "mcp"], cwd=here.place.folder, **pipes) as server:
        request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={},
            clientInfo={"name": "benchmark", "version": "1"},
        )
        for n, query in enumerate(queries):
            timed("bare", run, sys.executable, "-c", "pass")
            assert timed("start_hook", hook, "SessionStart", f"s{n}", source="startup")
            timed("prompt_hook", hook, "UserPromptSubmit", f"p{n}", prompt=query)
            timed("edit_hook", hook, "PostToolUse", f"p{n}", tool_name="Edit", tool_input={"file_path": "app.py"})
            timed("cli_search", run, PROGRAM, "search", query, "--json")
            timed("mcp_search", request, "tools/call", name="mem_search", arguments={"query": query})
        for n, query in enumerate(queries):
            timed("cli_save", run, PROGRAM, "save", f"Asked {n}", query)
            timed(
                "mcp_save", request, "tools/call", name="mem_save", arguments={"title": f"Again {n}", "content": query}
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--lines", type=int, default=1, help="in each memory; real ones have about 25")
    parser.add_argument("--words-only", action="store_true")
    arguments = parser.parse_args()
    times = defaultdict(list)

    def timed(name, action, /, *positional, **named):
        start = time.perf_counter()
        result = action(*positional, **named)
        times[name].append(time.perf_counter() - start)
        return result

    with throwaway(words_only=arguments.words_only) as here:
        timed("load", load, here, memories(arguments.folder, arguments.memories, arguments.lines))
        measure(here, [row["query"] for row in rows(arguments.folder / "questions.jsonl")][:60], timed)
        worker = client.status(here.home) or {}
    bare = median(times.pop("bare"))
    figures = {"bare_ms": bare * 1000, "load_s": times.pop("load")[0], "worker_mb": worker.get("peak_megabytes") or 0}
    figures |= {f"{name}_x": median(values) / bare for name, values in times.items()}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
