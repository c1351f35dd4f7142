"""`eunoe serve` under load, and its pages on a large store. Search is by words only.

python benchmarks/serving.py clients [--clients 32] [--seconds 60]
python benchmarks/serving.py pages [--memories 100000 | --home A_COPY_OF_A_HOME --project NAME]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple
from urllib.parse import quote_plus, urlsplit

import psutil
from stores import load, short_memories, throwaway

import eunoe


class Server(NamedTuple):
    url: str
    token: str
    process: psutil.Process

    def connect(self):
        return closing(HTTPConnection(urlsplit(self.url).netloc, timeout=120))

    def ask(self, connection, path, body=None, **headers):
        headers["Authorization"] = f"Bearer {self.token}"
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read()

    def cpu(self):
        return sum(self.process.cpu_times()[:2])


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-P", "-m", "eunoe", "serve", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            started = json.loads(process.stdout.readline())
            server = Server(started["url"], Path(started["token_file"]).read_text(), psutil.Process(process.pid))
            with server.connect() as connection:
                server.ask(connection, "/health")
            yield server
        finally:
            process.terminate()


def clients(here, count, seconds):
    """The server is killed at the end, so only what was on disk when it answered is found."""
    saved, statuses, times, missed = {}, [], defaultdict(list), []

    def call(connection, tool, **arguments):
        start = time.monotonic()
        status, body = server.ask(connection, f"/tools/{tool}", arguments)
        times[tool].append(time.monotonic() - start)
        statuses.append(status)
        return json.loads(body).get("memories", [])

    def work(client):
        with server.connect() as connection:
            while time.monotonic() < deadline:
                word = f"part{client}x{len(statuses)}"
                content = f"Client {client} found that {word} needs a longer timeout."
                for memory in call(connection, "mem_save", title=f"Timeout of {word}", content=content):
                    saved[word] = memory["id"], content
                    if memory["id"] not in [each["id"] for each in call(connection, "mem_search", query=word)]:
                        missed.append(word)

    with serving(here.place.folder) as server, ThreadPoolExecutor(count) as pool:
        deadline, cpu = time.monotonic() + seconds, server.cpu()
        list(pool.map(work, range(count)))
        cpu = server.cpu() - cpu
        server.process.kill()
    lost = sum(eunoe.get(here, id).content != content for id, content in saved.values())
    print(f"{count} clients, {seconds} s: {len(saved):,} saves acknowledged, {eunoe.stats(here).memories:,} stored")
    print(f"lost {lost}, not found by the next search {len(missed)}, statuses {dict(Counter(statuses))}")
    for tool, each in times.items():
        print(f"{tool}: median {median(each):.2f} s, p99 {quantiles(each, n=100)[-1]:.2f} s, most {max(each):.2f} s")
    print(f"server CPU: {cpu:.1f} s, {cpu / len(statuses) * 1000:.1f} ms a call")
    return not lost and not missed and set(statuses) == {200}


def pages(here, *options):
    """The first opening, which is the slowest, and the median of five more."""
    memory, slowest = eunoe.recent(here, 1).memories[0], 0
    words = quote_plus(memory.content[:80])
    paths = f"""/ /?project=* /projects /memories /memories?project=* /memories?page=3000 /memories?type=decision
        /memories?shelf=pinned /memories?shelf=muted /memories?shelf=deleted /memories?q={words} /memories/{memory.id}
        /memories/{memory.id}/edit /new /conflicts /drifted /sessions /sessions/told?session=bench /history"""
    print(f"{eunoe.stats(here).memories:,} memories\n{'page':<40}   first  median  server CPU (ms)")
    with serving(here.place.folder, *options) as server, server.connect() as connection:
        server.ask(connection, "/tools/mem_session_start", {"id": "bench"})
        for _ in range(20):
            server.ask(connection, "/tools/mem_context", {"limit": 20}, **{"Eunoe-Session": "bench"})
        for path in paths.split():
            times, cpu = [], server.cpu()
            for _ in range(6):
                start = time.monotonic()
                assert server.ask(connection, path)[0] == 200, path
                times.append((time.monotonic() - start) * 1000)
            print(f"{path[:40]:<40}{times[0]:8.0f}{median(times[1:]):8.0f}{(server.cpu() - cpu) / 6 * 1000:8.0f}")
            slowest = max(slowest, *times)
    return slowest < 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["clients", "pages"])
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--home", help="A store to use, and to write to, in place of a new one.")
    parser.add_argument("--project")
    asked = parser.parse_args()
    with throwaway(words_only=True) as here:
        if asked.what == "clients":
            return clients(here, asked.clients, asked.seconds)
        if not asked.home:
            load(here, short_memories(asked.memories))
            return pages(here)
        os.environ["EUNOE_HOME"] = os.path.abspath(asked.home)
        with eunoe.open(here.place.folder, project=asked.project) as there:
            return pages(there, "--project", there.name)


if __name__ == "__main__":
    sys.exit(0 if main() else "That is short of the target.")
