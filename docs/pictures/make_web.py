"""Make web.png from invented data. It needs `chromium` on PATH.

python docs/pictures/make_web.py
"""

import random
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import sync_playwright

import eunoe
from eunoe.hooks import dispatch
from eunoe.hosts.events import Event
from eunoe.memories import pairs
from eunoe.system import clock

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
sys.path.insert(0, str(BENCHMARKS))

from serving import serving  # noqa: E402
from stores import rows, throwaway  # noqa: E402

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def populate(here):
    """A month of work on a shop: the sample's memories, sessions that were told of them, and an edit to the code."""
    memories, draw, now = rows(BENCHMARKS / "sample" / "memories.jsonl"), random.Random(4), clock.now()
    memories = [each for each in memories[1:] if each["title"].isascii()] + memories[:1]
    money = Path(here.place.root, "billing", "money.py")
    money.parent.mkdir()
    money.write_text("def round_total(total):\n    return total.quantize(CENT, ROUND_HALF_EVEN)\n")
    workdays = [day for day in range(30) if day % 7 < 5]
    days = sorted(workdays + draw.choices(workdays, k=len(memories) - len(workdays)), reverse=True)
    for n, (memory, day) in enumerate(zip(memories, days, strict=True)):
        with patch.object(clock, "now", return_value=now - day * clock.DAY - (len(memories) - n) * 600):
            session = f"{draw.getrandbits(32):08x}", here.place.folder
            dispatch.handle(here.home, Event("start", "claude-code", *session, source="startup"))
            for earlier in draw.sample(memories[:n], min(n, draw.randrange(4))):
                dispatch.handle(
                    here.home, Event("prompt", "claude-code", *session, text=f"Check this: {earlier['title']}")
                )
            saved = eunoe.save(here, memory["title"], memory["content"], type=memory["type"])
            if memory["type"] in ("policy", "preference"):
                eunoe.pin(here, saved.memory.id)
    retries = [hit.memory.id for hit in eunoe.search(here, "MAX_RETRIES", 2).hits]
    with here.db.write():
        pairs.propose(here.db, max(retries), min(retries))
    money.write_text("def round_total(total):\n    return total.quantize(CENT, ROUND_HALF_UP)\n")
    eunoe.check(here)


def main():
    with throwaway(words_only=True) as here, sync_playwright() as playwright:
        populate(here)
        with serving(here.place.folder) as server:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = browser.new_page(viewport={"width": 1280, "height": 860})
            page.goto(server.url)
            page.fill("[name=token]", server.token)
            page.press("[name=token]", "Enter")
            page.wait_for_selector(".plot")
            page.screenshot(path=Path(__file__).with_name("web.png"))


if __name__ == "__main__":
    main()
