"""Fenced blocks are found where CommonMark finds them, and wherever people type them in a prompt."""

import random

import pytest
from markdown_it import MarkdownIt

from eunoe.text import fences, prompt_kinds, triggers

PARSER = MarkdownIt("commonmark")
MARKERS = ["```", "````", "`````", "~~~", "~~~~", "``", "~~"]
AFTER = ["", "", "", " ", "\t", "py", " py x", "`", " `a`", "~", " ```", "\xa0"]


def as_markdown_it_reads(text):
    return [(*token.map, len(token.content.splitlines())) for token in PARSER.parse(text) if token.type == "fence"]


def as_we_read(text):
    return [(start, stop, code_stop - start - 1) for start, code_stop, stop in fences.find(text.split("\n")[:-1])]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fences_outside_lists_are_those_of_markdown_it(ending):
    pick = random.Random(1).choice
    for _ in range(3000):
        lines = [
            pick(["", "", "", " ", "   ", "    ", "\t", "  \t"])
            + pick([pick(MARKERS) + pick(AFTER), pick(["", "text", "# Title", "a ```"])])
            for _ in range(pick(range(1, 12)))
        ]
        text = ending.join([*lines, ""])
        # With four columns or more, it is indented code, which we take for a fence as well.
        ours = [each for each in as_we_read(text) if not lines[each[0]].expandtabs(4).startswith("    ")]
        assert ours == as_markdown_it_reads(text), text


def test_fences_in_list_items_are_those_of_markdown_it():
    pick = random.Random(2).choice
    for _ in range(1000):
        lines = []
        for bullet in (pick(["- ", "1. ", "10. ", "- - ", "*   "]) for _ in range(3)):
            pad, marker = " " * len(bullet), pick(MARKERS[:5])
            opening = pick([[bullet + marker], [bullet + "Run:", pad + marker + "sh"]])
            code = [pad + pick(["x", "", "``", "- y", f"    {marker}", f"{marker}sh"]) for _ in range(pick([0, 1, 3]))]
            lines += [*opening, *code, pad + pick(["", " ", "   "]) + marker, ""]
        text = "\n".join([*lines, ""])
        assert as_we_read(text) == as_markdown_it_reads(text), text


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("a\n~~~\nb\n```\n~~~\nc", ["a", "c"]),
        ("a\n````\n```\nb\n```\n````\nc", ["a", "c"]),
        ("a\n```\nb", ["a"]),
        ("a\n    ```\n    b\nc", ["a", "c"]),
        ("1. a\n   ```\nb\n   ```\nc", ["1.", "a", "c"]),
        ("```a``` b", ["```a```", "b"]),
    ],
)
def test_blanking_leaves_the_prose_on_its_lines(text, prose):
    assert (fences.blank(text).split(), fences.blank(text).count("\n")) == (prose, text.count("\n"))


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        ("no fence", ["no fence"]),
        ("see ```a``` here", ["see ", " here"]),
        ("see: ```py\nx```\nthen", ["see: ", "\nthen"]),
        ("see\r\n~~~\r\nx\r\n~~~\r\nthen", ["see\r\n", "\r\nthen"]),
        ("see\n```\n```py\nx", ["see\n", ""]),
    ],
)
def test_a_typed_fence_may_start_and_end_in_a_line(prompt, parts):
    assert fences.typed_prose(prompt) == parts


def test_the_underlining_in_a_traceback_opens_no_fence():
    traceback = "    return cart[0]\n           ~~~~^^^\nIndexError"
    assert prompt_kinds.may_set_rule(f"{traceback}\nNever index a cart.")
    assert triggers.find_in_prompt(f"{traceback}\nWe decided to allow empty carts.").type == "decision"
    captured = triggers.find_in_prompt(f"Lesson learned: carts can be empty\n{traceback}\n\nNow fix the header.")
    assert captured.text.endswith("IndexError")
