"""How soon each screen of `eunoe tui` is drawn, and how soon a typed letter is, in a large store.

    python benchmarks/screens.py [--memories 100000] [--store HOME]

The real program runs on a pseudo-terminal of 140x40 (so not on Windows). A time runs from the key, or from the start
of the process, until text that only the loaded screen has is written. Every screen is opened for the first time.
"""

import argparse
import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil
import stores

import eunoe
from eunoe.api import manage_projects
from eunoe.memories import pairs, project_list, sessions, shown
from eunoe.system import clock

ESCAPES = re.compile(r"\x1b\[[0-9;?<>=]*\$?[ ]?[a-zA-Z]")
LONG = (
    "## Part\n\nA paragraph with **bold** and `code`, of ordinary length.\n\n- one\n- two\n\n```python\nx = 1\n```\n\n"
)
TYPED = "why does the migration fail when the payment gateway times out"
KEY_GAP = 0.1  # seconds: 120 words a minute
WORD_GAP = 0.16  # long enough for a search to start, so that the next letters compete with it


class Terminal:
    def __init__(self, folder):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        env = os.environ | {"TERM": "xterm-256color", "EUNOE_INTERFACE": "en", "COLUMNS": "140", "LINES": "40"}
        command = [sys.executable, "-P", "-m", "eunoe", "tui"]
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, cwd=folder, env=env)
        os.close(slave)

    def press(self, keys, until):
        """Seconds on the clock and of CPU until that text is drawn."""
        started, used, written = time.monotonic(), self._cpu() if keys else 0, b""
        os.write(self.master, keys.encode())
        while until not in ESCAPES.sub("", written.decode(errors="replace")):
            if time.monotonic() - started > 30:
                raise SystemExit(
                    f"{until!r} was never drawn: {ESCAPES.sub('', written.decode(errors='replace'))[-3000:]}"
                )
            written += self._read(1)
        return time.monotonic() - started, self._cpu() - used

    def rest(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._read(left)

    def type(self, text, before=""):
        waits = []
        for at, letter in enumerate(text, 1):
            if letter == " ":
                os.write(self.master, b" ")
                self.rest(WORD_GAP)
            else:
                waits.append(self.press(letter, (before + text[:at])[-12:])[0])
                self.rest(KEY_GAP - waits[-1])
        return waits

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def _read(self, seconds):
        return os.read(self.master, 1 << 20) if select.select([self.master], [], [], seconds)[0] else b""

    def _cpu(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])


def populate(here):
    """A 200 KB memory with two versions, 1,000 waiting pairs, and the most injections that are kept."""
    stores.load(here, [{"title": "A very long one", "content": LONG * (200_000 // len(LONG)) + "The end."}])
    long = eunoe.recent(here, 1).memories[0].id
    eunoe.edit(here, long, replace=("The end.", "Its end."))
    seen = [shown.from_memory(each, with_text=True) for each in eunoe.recent(here, 5).memories]
    with here.db.write():
        for id in range(1, min(2000, long - 1), 2):
            pairs.propose(here.db, id + 1, id)
        for number in range(shown.MAX_INJECTIONS):
            session = sessions.start(here, f"session-{number // 100}").id
            shown.log_injection(here.db, session, "", clock.now() - number, ["hint"], "a prompt", 400, seen)


def measure(folder):
    steps = [
        ("Dashboard, from the start of the process", "", "A very long one"),
        ("Memories", "3", "1–50 of"),
        ("The next page", "\x1b[C", "51–100 of"),
        ("Timeline", "4", "1–50 of"),
        ("Around a memory", "t", "Saved around"),
        ("Conflicts", "5", "wait for a verdict"),
        ("Drifted", "6", "drifted"),
        ("Sessions", "7", "matched the prompt"),
        ("Set-up", "8", "Claude Code"),
        ("Settings", "9", "Size of the briefing"),
        ("Help", "?", "Go to a screen"),
        ("Dashboard again", "1", "A very long one"),
        ("A 200 KB memory", "\r", "• two"),
        ("Its versions, meanwhile", "\x1b[C", "+ Its end."),
        ("Its editor", "e", "Text, in Markdown"),
    ]
    with contextlib.closing(Terminal(folder)) as terminal:
        for name, keys, until in steps:
            wall, cpu = terminal.press(keys, until)
            print(f"{name:<38}{wall * 1000:6.0f} ms, CPU {cpu * 1000:4.0f} ms", flush=True)
            terminal.rest(0.5)
        terminal.press("\r", "")
        terminal.rest(0.3)
        report("A letter in that editor", terminal.type("a few more words for it"))
        terminal.press("\x1b", "Discard")
        terminal.press("y", "Version 2")
        wall, cpu = terminal.press("/", "Type to search")
        print(f"{'Search':<38}{wall * 1000:6.0f} ms, CPU {cpu * 1000:4.0f} ms")
        report("A letter in the search box", terminal.type(TYPED))


def report(name, waits):
    print(
        f"{name:<38}{statistics.median(waits) * 1000:6.0f} ms median, {max(waits) * 1000:.0f} ms worst of {len(waits)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="use a copy of the largest project of this home instead")
    arguments = parser.parse_args()
    with stores.throwaway(words_only=True) as here:
        if arguments.store:
            here.close()
            shutil.rmtree(here.home)
            shutil.copytree(arguments.store, here.home)
            here = eunoe.open(here.place.folder)
            manage_projects.assign_folder(
                here.db, here.place, max(project_list.summaries(here.db), key=lambda each: each.memories).name
            )
        else:
            stores.load(here, stores.short_memories(arguments.memories))
        with eunoe.open(here.place.folder) as again:
            populate(again)
            print(f"{eunoe.stats(again).memories:,} memories, load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        measure(here.place.folder)


if __name__ == "__main__":
    main()
