"""The one diff reads as difflib's does, and its cost is bounded wherever it is shown."""

import difflib
import random

from eunoe.text import diff


def test_a_unified_diff_is_that_of_difflib():
    draw = random.Random(1)
    for _ in range(1000):
        old, context = [f"line {n}" for n in range(draw.randrange(20))], draw.randrange(4)
        new = [line + draw.choice(["", "", "", "", "!"]) for line in [*old, "more"] if draw.random() < 0.9]
        assert diff.unified(old, new, context) == list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]


def test_show_does_not_compare_long_versions_line_by_line(eunoe):
    old = [f"line {n}" for n in range(2000)]
    eunoe("save", "Long", "\n".join(old))
    eunoe("edit", "1", "--content", "\n".join(line if n % 2 else f"{line}!" for n, line in enumerate(old)))
    latest = eunoe("show", "1", "--versions").partition("Version 2")[2].partition("Version 1")[0]
    assert [line for line in latest.split("\n") if line.startswith("-")] == [f"-{line}" for line in old[:-1]]
