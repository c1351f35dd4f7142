"""Make tui.png from invented memories. Needs `rsvg-convert` and the font DejaVu Sans Mono.

python docs/pictures/make_tui.py
"""

import asyncio
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import eunoe
from eunoe.system import clock
from eunoe.transfer.importers import pipeline
from eunoe.ui.tui.app import EunoeApp

FOLDER = Path(__file__).resolve().parent
SAMPLE = FOLDER.parents[1] / "benchmarks" / "sample" / "memories.jsonl"
MONEY = "def round_total(total):\n    return total.quantize(CENT, ROUND_HALF_EVEN)\n"
MORE = """

## Why
- Half-up adds a cent too many over a year of invoices.
- Rounding **each line** made the sum differ from the total.

```python
total = round_total(sum(amounts))
```"""


def populate(here):
    memories = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    dated = [
        each | {"created_at": clock.iso(clock.now() - (n + 1) * 17 * clock.HOUR)} for n, each in enumerate(memories)
    ]
    path = Path(here.home, "sample.jsonl")
    path.write_text("\n".join(map(json.dumps, dated)), encoding="utf-8")
    pipeline.run_import(here, path, lambda *_: None)
    first = eunoe.recent(here, 1).memories[0]
    eunoe.edit(here, first.id, content=first.content + MORE)
    eunoe.pin(here, first.id)


async def photograph(here):
    app = EunoeApp(here.home, here.place.folder)
    async with app.run_test(size=(122, 20)) as pilot:
        await pilot.press("3")
        await pilot.pause(2)
        return app.export_screenshot(title="eunoe tui")


def pinned_to_cells(svg):
    """Rich stretches each run of text to its cells, which rsvg does not, so the font is made as wide as a cell."""
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL).replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code", "DejaVu Sans Mono").replace("font-size: 20px", "font-size: 20.264px")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"EUNOE_INTERFACE": "en", "EUNOE_SEMANTIC_SEARCH": "off"}
        subprocess.run(["git", "init", "-q", "-b", "main", shop := Path(scratch, "shop")], check=True)
        (shop / "billing").mkdir()
        (shop / "billing" / "money.py").write_text(MONEY)
        with eunoe.open(shop, home=Path(scratch, "home")) as here:
            populate(here)
            svg = pinned_to_cells(asyncio.run(photograph(here)))
    subprocess.run(["rsvg-convert", "--width", "900", "--output", FOLDER / "tui.png"], input=svg.encode(), check=True)


if __name__ == "__main__":
    main()
