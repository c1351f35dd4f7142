"""The assistant's own delay before it calls the model, and what it holds while idle.

    python benchmarks/assistant.py benchmarks/sample [--memories 10000] [--turns 200] [--words-only]

The real process runs between the tests' stand-ins for Telegram and for Anthropic. The delay is from the moment that
Telegram's stand-in answers a poll to the moment that the whole request has reached the model's.
"""

import argparse
import itertools
import os
import random
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import psutil
from stores import load, rows, throwaway

from eunoe.assistant import memory
from eunoe.history import recording
from eunoe.hosts.said import ROLES, Said

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path += [str(TESTS / "helpers"), str(TESTS / "assistant")]

from fake_services import BotApi, Model, Process, variables  # noqa: E402

MESSAGES, IDLE_SECONDS = 30, 10


class TimedBot(BotApi):
    def _poll(self, fields):
        if updates := super()._poll(fields):
            self.handed_at = time.monotonic()
        return updates


def memories(folder, count, lines_each):
    """Made of lines that are drawn from the folder's memories."""
    written = {line for row in rows(folder / "memories.jsonl") for line in row["content"].split("\n")}
    lines, draw = sorted(line[:130] for line in written if len(line) > 50), random.Random(1).choices
    for n in range(count):
        title, *body = draw(lines, k=1 + lines_each)
        yield {"title": f"{title[:50]} {n}", "content": "\n".join(body)}


def converse(bot, model, process, questions):
    delays, processor = [], []

    def answer():
        delays.append(1000 * (time.monotonic() - bot.handed_at))
        processor.append(1000 * (sum(process.cpu_times()[:2]) - before))
        return "That is what I remember. " * 8

    for question in itertools.islice(itertools.cycle(questions), MESSAGES):
        before = sum(process.cpu_times()[:2])
        model.will(answer)
        bot.ask(question)
        time.sleep(1)  # as a person would, and as Telegram asks
    recalled = sum("may bear on" in each.text for each in model.requests_by())
    print(f"{MESSAGES} messages, {recalled} with recall; the first took {delays[0]:.0f} ms")
    print(f"delay: median {median(delays):.0f} ms, 90th percentile {quantiles(delays, n=10)[-1]:.0f} ms")
    print(f"processor time in it: median {median(processor):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=200, help="that the conversation has had before")
    parser.add_argument("--words-only", action="store_true")
    given = parser.parse_args()
    with throwaway(words_only=given.words_only) as here, TimedBot() as bot, Model() as model:
        load(here, memories(given.folder, given.memories, 1))
        with memory.open_workspace(here.home) as its:
            texts = (each["content"] for each in memories(given.folder, given.turns, 2))
            recording.add(its, (Said(memory.SESSION, ROLES[n % 2], text) for n, text in enumerate(texts)))
        os.environ |= variables(bot, model) | {"EUNOE_SEMANTIC_SEARCH": os.environ["EUNOE_SEMANTIC_SEARCH"]}
        with Process() as running:
            process = psutil.Process(running.pid)
            print(
                f"started: {process.memory_info().rss / 1e6:.0f} MB, {sum(process.cpu_times()[:2]):.1f} s of processor"
            )
            time.sleep(2)
            converse(bot, model, process, [row["query"] for row in rows(given.folder / "questions.jsonl")])
            process.cpu_percent()
            time.sleep(IDLE_SECONDS)
            print(f"idle: {process.memory_info().rss / 1e6:.0f} MB, {process.cpu_percent():.1f}% of a core")


if __name__ == "__main__":
    main()
