"""Agents, a person, `eunoe serve` and sync on one store, while processes are killed and the disk fills. Linux only.

    python benchmarks/soak.py [--seconds 600] [--sessions 20] [--pace 1] [--keep FOLDER]

It needs `eunoe model install`. The disk that fills is a small tmpfs in a mount namespace of the run's own, and only the
run's descendants are killed. It prints its counts, and exits 1 if a promise was broken.
"""

import argparse
import ctypes
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

import psutil

from eunoe.hooks import entry
from eunoe.retrieval import vectors
from eunoe.store.database import Database
from eunoe.system import disk, jobs

MB, DISK = 1 << 20, 192 << 20
LATEST = entry.DEADLINE + 0.5  # the deadline starts once the interpreter has
MARK = r"mark[0-9]{6}"  # one in each text that is written, by which it is found again
FULL, KILLED = r"(?i)disk is full|no space left", r"(?i)killed|signal 9"
BACKGROUND = ("worker", "sync", "backup")
VICTIMS = {"mcp": 4, "serve": 2, "git": 3} | dict(zip(BACKGROUND, (2, 3, 1), strict=True))  # with their odds
# What is watched in each home: its files, how they are measured, and the most that is allowed.
BOUNDS = {
    "write-ahead logs, bytes": (r".*-wal", sum, 24 * MB),
    "spooled events": (r"spool/.*", len, 200),
    "fault log, bytes": (r"faults\.log", sum, 250_000),
    "announcements, bytes": (r"announcements", sum, 101_000),
    "temporary files": (r".*(\.tmp|\.draft.*|/tmp_\w+|_crash_\d+|\.keep|git/.*\.lock)", len, 20),
    "backups": (r"backups/.*\.db", len, 12),
    "sync's copy of the remote, bytes": (r"sync/git/.*", sum, 16 * MB),
}
SAMPLE = [json.loads(row) for row in (Path(__file__).parent / "sample/memories.jsonl").read_text("utf-8").splitlines()]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"encoding": "utf-8"}


class Run:
    """What the actors share: the places, the clock, and the record of what each was told."""

    def __init__(self, folder, pace):
        self.folder, self.disk, self.shop, self.pace = folder, folder / "disk", folder / "shop", pace
        self.first, self.second = self.disk / "first", self.disk / "second"
        self.over, self.numbers = threading.Event(), iter(range(1_000_000))
        self.full_until = self.git_killed_at = 0.0
        self.counts, self.refusals, self.broken, self.peaks = Counter(), Counter(), Counter(), defaultdict(int)
        self.acknowledged, self.refused, self.being_erased, self.erased, self.hook_times = (
            set(),
            set(),
            set(),
            set(),
            [],
        )

    def rest(self, seconds):
        """For about that long. False once the run is over."""
        return not self.over.wait(random.uniform(0, 2 * seconds) / self.pace)

    def text(self):
        mark, memory = f"mark{next(self.numbers):06}", random.choice(SAMPLE)
        return mark, f"{memory['title']} {mark}", f"{memory['content'][:600]} Seen in cart.py as {mark}."

    def start(self, *arguments, home=None, **env):
        env |= {"EUNOE_HOME": str(home or self.first)} | ({"EUNOE_SEMANTIC_SEARCH": "off"} if home else {})
        command = [sys.executable, "-m", "eunoe", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.shop, env=os.environ | env, start_new_session=True, **PIPES)

    def finish(self, process, kind, stdin="", *, lives):
        """Its output and errors, or None if it was one of those that are killed within `lives` seconds."""
        is_victim = random.random() < (0.05 if kind == "hook" else 0.12) and lives and not self.over.is_set()
        try:
            return process.communicate(stdin, random.uniform(0.2, 1) * lives if is_victim else 120)
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            (self.counts if is_victim else self.broken)[f"killed: {kind}" if is_victim else f"a {kind} hung"] += 1
            return None

    def command(self, *arguments, home=None, mark=None, lives=0.5, **env):
        began, process = time.monotonic(), self.start(*arguments, "--json", home=home, **env)
        if said := self.finish(process, "command", lives=lives):
            self.record_outcome(f"eunoe {arguments[0]}", began, not process.returncode, said[1], mark)
        return json.loads(said[0]) if said and not process.returncode else None

    def record_outcome(self, who, began, worked, message, mark=None):
        """The only causes of a refusal here are the full disk and a git that was killed."""
        self.counts[who] += 1
        if mark and worked:
            self.acknowledged.add(mark)
        elif mark and "file" not in who:  # a file on disk counts, whatever became of its commit
            self.refused.add(mark)
        told = f"{who}: " + re.sub(r"\b[0-9a-f]*\d[0-9a-f]*\b", "N", message.replace(str(self.folder), "").strip())
        causes = [FULL] * (began < self.full_until) + [KILLED] * (began < self.git_killed_at)
        if "Traceback" in message or not (worked or any(re.search(cause, message) for cause in causes)):
            self.broken[f"no cause named by {told[-600:]}"] += 1
        elif not worked:
            self.refusals[told] += 1

    def hook(self, event, session, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.shop)} | fields
        began, process = time.monotonic(), self.start("hook", "claude-code")
        if not (said := self.finish(process, "hook", json.dumps(payload), lives=0.12)):
            return ""
        self.hook_times.append(took := time.monotonic() - began)
        if process.returncode or said[1] or took > LATEST:
            self.broken[f"{event} exited {process.returncode} after {took:.0f} s {said[1][-300:]}"] += 1
        notice = json.loads(said[0] or "{}").get("systemMessage", "")
        self.record_outcome("hook", began, "not remembering" not in notice, notice)
        return said[0]

    def use_tool(self, who, call):
        """`call` gives whether the tool worked, and what it said."""
        mark, title, content = self.text()
        note = {"path": f"notes/{mark}.md", "text": content, "description": "A note", "reason": "Worth keeping"}
        choices = [("mem_save", {"title": title, "content": content}), ("mem_search", {"query": title[:-11]})]
        tool, arguments = random.choices([*choices, ("mem_file", {"command": "create"} | note)], [10, 9, 1])[0]
        self.record_outcome(
            f"{who} {tool}", time.monotonic(), *call(tool, arguments), mark if tool != "mem_search" else None
        )

    def ended(self, server, who):
        with suppress(BrokenPipeError):
            server.stdin.close()
        server.stdin = None
        errors = server.communicate(timeout=60)[1]
        if "Traceback" in errors or server.returncode not in (0, -9, -15):
            self.broken[f"{who} exited {server.returncode}: {errors[-600:]}"] += 1


def agent(run):
    """One session after another. A session ends early when its MCP server is killed."""

    def request(method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=mcp.stdin, flush=True)
        if not (line := mcp.stdout.readline()):
            raise BrokenPipeError
        return json.loads(line)["result"]

    def call(tool, arguments):
        result = request("tools/call", name=tool, arguments=arguments)
        return not result.get("isError"), result["content"][0]["text"]

    while run.rest(8):
        session = f"session-{next(run.numbers)}"
        mcp = run.start("mcp", CLAUDE_CODE_SESSION_ID=session)
        run.hook("SessionStart", session, source="startup")
        with suppress(BrokenPipeError):
            client = {"name": "claude-code", "version": "1"}
            request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            while turn(run, session, call) and random.random() > 0.02:
                pass
        run.hook("SessionEnd", session)
        run.ended(mcp, "eunoe mcp")


def turn(run, session, call):
    mark, title, answer = run.text()
    prompt = f"remember this: {title}" if random.random() < 0.15 else f"What about this? {title[:-11]}"
    if "Eunoe has saved memory #" in run.hook("UserPromptSubmit", session, prompt=prompt):
        run.acknowledged.add(mark)
    for tool in random.choices(["Read", "Edit", "Bash"], k=3):
        run.rest(2)
        run.hook("PostToolUse", session, tool_name=tool, tool_input={"file_path": "cart.py", "command": "pytest"})
        if random.random() < 0.6:
            run.use_tool("mcp", call)
    with (transcript := run.folder / f"{session}.jsonl").open("a", encoding="utf-8") as file:
        for kind, text in (("user", prompt), ("assistant", answer[:200])):
            own = {"type": kind, "sessionId": session, "cwd": str(run.shop), "uuid": mark + kind}
            print(json.dumps(own | {"timestamp": time.strftime("%FT%T%z"), "message": {"content": text}}), file=file)
    run.hook("Stop", session, last_assistant_message=answer[:200], transcript_path=str(transcript))
    return run.rest(20)


def person(run, home):
    """At the first home's terminal, or less busily at the second's."""
    own = {}  # the marks in each memory saved here
    weights = {"save": 8, "edit": 4, "search": 5, "erase": 1, "file": 2, "backup": 1, "sync": 6 if home else 3}
    while run.rest(7 if home else 2.5):
        (mark, title, content), id = run.text(), random.choice([*own] or [None])
        match random.choices([*weights], [*weights.values()])[0]:
            case "edit" if id:
                own[id].append(mark)
                run.command("edit", id, "--replace", "Seen in", f"{mark}. Seen in", home=home, mark=mark)
            case "erase" if id:
                run.being_erased.update(marks := own.pop(id))
                if run.command("delete", id, "--hard", "--yes", home=home, lives=1):
                    run.erased.update(marks)
            case "search":
                run.command("search", title[:-11], home=home)
            case "file":  # both homes add to one file
                editor = f"sh -c 'echo {mark} | tee -a $0 > /dev/null'"
                run.command("files", "edit", "notes/both.md", home=home, mark=mark, EDITOR=editor, VISUAL=editor)
            case "backup" if random.random() < 0.5:
                with suppress(OSError):  # as if four hours had passed
                    os.utime((home or run.first) / jobs.BACKUP.due_file)
            case "backup" | "sync" as name:
                run.command(name, home=home, lives=1)
            case _:
                if saved := run.command("save", title, content, home=home, mark=mark):
                    own[saved["id"]] = [mark]


def http_client(run):
    def call(tool, arguments):
        with closing(HTTPConnection(urlsplit(started["url"]).netloc, timeout=120)) as connection:
            token = Path(started["token_file"]).read_text()
            connection.request("POST", f"/tools/{tool}", json.dumps(arguments), {"Authorization": f"Bearer {token}"})
            return (response := connection.getresponse()).status == 200, response.read().decode()

    while run.rest(1):
        began, server = time.monotonic(), run.start("serve", "--port", 0, "--json")
        if line := server.stdout.readline():
            started = json.loads(line)
            with suppress(OSError, HTTPException):
                while run.rest(1.5):
                    run.use_tool("http", call)
        elif server.wait() == 1:
            run.record_outcome("eunoe serve", began, False, server.communicate()[1])
            continue
        server.terminate()
        run.ended(server, "eunoe serve")


def descendants():
    """By kind. Those that detach themselves are among them, because this process adopts its orphans."""
    found = defaultdict(list)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            words = process.cmdline()  # a zombie has none
            if "eunoe.run_job" in words:
                found[words[words.index("eunoe.run_job") + 1]].append(process)
            elif words:
                found[next((word for word in words[:4] if word in ("mcp", "serve", "git")), "other")].append(process)
    return found


def killer(run):
    """Hooks and commands are killed in `Run.finish`. The short-lived are waited for, and struck at any stage."""
    while run.rest(4):
        kind, deadline = random.choices([*VICTIMS], [*VICTIMS.values()])[0], time.monotonic() + 4
        while not (found := descendants()[kind]) and time.monotonic() < deadline:
            time.sleep(0.1)
        for victim in random.sample(found, len(found[:1])):
            with suppress(psutil.NoSuchProcess):
                if kind == "sync":  # which sleeps for its first three seconds
                    time.sleep(random.uniform(0, 3))
                elif kind == "git":
                    run.git_killed_at = time.monotonic() + 0.1
                if victim.status() != psutil.STATUS_ZOMBIE:
                    victim.kill()
                    run.counts[f"killed: {kind}"] += 1


def filler(run, seconds):
    """Each time leaves another amount of room, so that writes fail at different points."""
    assert shutil.disk_usage(run.disk).total == DISK  # never a real disk
    period = min(seconds / 3, 75)
    while not run.over.wait(period * 0.8):
        run.full_until = float("inf")
        run.counts["disk filled"] += 1
        with (path := run.disk / "filler").open("wb") as file:
            until, room = time.monotonic() + period * 0.2, random.choice([0, 0, 16_000, 100_000, 400_000])
            while time.monotonic() < until:
                with suppress(OSError):
                    if (more := shutil.disk_usage(run.disk).free - room) > 0:
                        os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, more)
                time.sleep(0.5)
        path.unlink()
        run.full_until = time.monotonic()


def sizes(home):
    for path in (os.path.join(folder, name) for folder, _, names in os.walk(home) for name in names):
        with suppress(FileNotFoundError):
            yield path.removeprefix(f"{home}/"), os.path.getsize(path)


def watcher(run):
    while not run.over.wait(2):
        now = [(f"processes of {kind}", len(each), 6) for kind, each in descendants().items() if kind in BACKGROUND]
        for found in (dict(sizes(run.first)), dict(sizes(run.second))):
            for name, (pattern, measure, most) in BOUNDS.items():
                now.append((name, measure([found[path] for path in found if re.fullmatch(pattern, path)]), most))
        for name, amount, most in now:
            run.peaks[name] = max(run.peaks[name], amount)
            run.broken.update([f"{name} passed {most:,}"] * (amount > most))


def prepare(run):
    run.disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK}", "soak", run.disk], check=True)
    subprocess.run(["git", "init", "-q", "--bare", remote := run.folder / "remote.git"], check=True)
    subprocess.run(["git", "init", "-q", run.shop], check=True)
    subprocess.run(["git", "-C", run.shop, "remote", "add", "origin", "https://example.com/shop.git"], check=True)
    (run.shop / "cart.py").write_text("def total(items):\n    return sum(items)\n")
    for home in (None, run.second):
        run.command("save", "The cart", f"It is in cart.py, says {home or 'the first'}.", home=home, lives=0)
        run.command("sync", "init", remote, "--yes", home=home, lives=0)
    run.command("index", lives=0)
    if run.broken or not descendants()["worker"]:
        sys.exit(f"Cannot start: {[*run.broken] or 'no worker runs. Run `eunoe model install`.'}")


def examine(run):
    """After what would happen anyway: another session, and a cycle of sync in each home. Nothing is repaired."""
    for _ in range(10):
        run.hook("SessionStart", f"session-{next(run.numbers)}")
    for home in (None, run.second, None, run.second):
        run.command("sync", home=home)
    run.command("index")
    everywhere = []
    for home, option in ((run.first, None), (run.second, run.second)):
        report = json.loads(run.start("doctor", "--json", home=option).communicate()[0])
        for check in (check for check in report["checks"] if check["severity"] in ("warning", "error")):
            (run.broken if check["severity"] == "error" else run.refusals)[f"doctor: {check['detail']}"] += 1
        with closing(Database(str(home))) as db:
            texts = db.column("SELECT content FROM memories m JOIN versions v ON v.id = m.version_id")
            unembedded = [] if option else vectors.next_to_embed(db, 1000)
        texts += [path.read_text("utf-8") for path in home.glob("files/**/*.md")]
        everywhere.append(held := set(re.findall(MARK, " ".join(texts))))
        paths = (path for path in home.rglob("*") if path.is_file())
        traces = {mark for path in paths for mark in re.findall(MARK, path.read_text("latin-1"))}
        wrong = {
            "acknowledged but lost": run.acknowledged - run.being_erased - held,
            "not as in the other home": held ^ everywhere[0],
            "refused but stored": run.refused & held,
            "erased but in a file": run.erased & traces,
            "still spooled": [*home.glob("spool/*.json")],
            "still without a vector": unembedded,
        }
        run.broken.update({f"{what} in the {home.name}: {[*each][:5]}": len(each) for what, each in wrong.items()})
        run.counts[f"texts in the {home.name} home"] = len(held)
    run.command("worker", "stop")
    left = [process for each in descendants().values() for process in each]
    run.broken.update(f"left running: {process.cmdline()}" for process in psutil.wait_procs(left, 30)[1])


def report(run, seconds, cpu):
    run.counts.update({"acknowledged writes": len(run.acknowledged), "acknowledged erasures": len(run.erased)})
    tables = {"Counts": run.counts, "Peaks": run.peaks, "Refusals and warnings": run.refusals, "Broken": +run.broken}
    for heading, table in tables.items():
        print(heading, *[f"{n:>11,}  {what}" for what, n in sorted(table.items())] or ["       none"], sep="\n")
    times, slowest = quantiles(run.hook_times, n=100, method="inclusive"), max(run.hook_times)
    print(f"Hooks: median {times[49]:.3f} s, 99th percentile {times[98]:.3f} s, slowest {slowest:.3f} s")
    print(f"{cpu:.0f} s of CPU in {seconds:.0f} s")


def soak(run, arguments):
    prepare(run)
    actors = [(agent,)] * arguments.sessions + [(person, None), (person, run.second), (filler, arguments.seconds)]
    actors += [(http_client,), (killer,), (watcher,)]
    with ThreadPoolExecutor(len(actors)) as pool:
        started = [pool.submit(actor, run, *more) for actor, *more in actors]
        try:
            time.sleep(arguments.seconds)
        finally:
            run.over.set()
    run.broken.update(f"the soak itself: {each.exception()!r}" for each in started if each.exception())
    examine(run)
    if arguments.keep:
        shutil.copytree(run.folder, arguments.keep, ignore=shutil.ignore_patterns("*.sock"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--sessions", type=int, default=20)
    parser.add_argument("--pace", type=float, default=1, help="2 halves every pause")
    parser.add_argument("--keep", type=Path, help="a new folder for a copy of the homes and the remote")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        with tempfile.TemporaryDirectory() as folder:
            env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
            env |= {"HOME": folder, "TMPDIR": folder, "XDG_CACHE_HOME": os.path.dirname(disk.cache_folder())}
            again = ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv, "--inside", folder]
            sys.exit(subprocess.run(again, env=env).returncode)
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
    run, began = Run(arguments.inside, arguments.pace), time.monotonic()
    try:
        soak(run, arguments)
    finally:
        for process in (left := psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(left, 10)  # which also counts the orphans' CPU time
    report(run, time.monotonic() - began, sum(os.times()[:4]))
    sys.exit(bool(+run.broken))


if __name__ == "__main__":
    main()
