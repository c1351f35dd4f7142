"""Front matter as people and YAML writers spell it, and changes that keep the other bytes."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from eunoe.files import document, front_matter, line_edits

CLEAN = "---\ndescription: How we release\nlimit: 2000\nread_only: true\n---\nOn Tuesdays.\n"
PHRASES = st.lists(st.text("ab é密:#'\"\\-[{|>&%😀1", min_size=1, max_size=12), min_size=1, max_size=20).map(" ".join)


@pytest.mark.parametrize(
    "raw",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        f"\n\n{CLEAN}".replace("---\n", "---  \n").encode(),
        CLEAN.replace("description", "Description ").replace("read_only: true", "Read-Only: Yes # mine").encode(),
        CLEAN.replace("How we release", ">-\n  How we\n\n  release").replace("2000", "2,000").encode(),
        CLEAN.replace("How we release", "'How we\n  release' # why").replace("2000", '"2000"').encode(),
        CLEAN.replace("limit", "# a note\n\nmeta:\n  description: other\n  read_only: false\nlimit").encode(),
        CLEAN.replace("\nd", "\n  d").replace("\nl", "\n  l").replace("\nr", "\n  r").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(raw):
    found = document.parse("a.md", raw)
    assert (*found.front[1:], found.body, found.stored) == ("How we release", 2000, True, (), "On Tuesdays.\n", raw)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\nread_only: ture\n---\n", "true or false"),
        ("---\nread_only: true\nread_only: false\n---\n", "twice"),
        ("---\nread_only: true\nThe body.\n", "no closing"),
    ],
)
def test_a_file_that_may_be_meant_as_read_only_is(text, problem):
    assert (front_matter.parse(text).read_only, problem in front_matter.parse(text).problems[0]) == (True, True)


@given(PHRASES, st.sampled_from([None, '"', "'", ">", "|"]))
def test_what_a_yaml_library_writes_is_read(description, style):
    yaml, written = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.default_style = False, style
    yaml.dump({"description": description, "tags": ["description: no"]}, written)
    assert front_matter.parse(f"---\n{written.getvalue()}---\n").description == " ".join(description.split())


@given(PHRASES | st.sampled_from(["true", "null", "12", "2026-01-01"]))
def test_a_description_is_written_as_yaml_and_other_keys_stay(description):
    description = " ".join(description.split())
    text = front_matter.with_description(
        front_matter.parse("---\n# mine\ndescription: |\n  old\n  text\nowner: ada\n---\n"), description
    )
    assert YAML(typ="safe").load(text.removesuffix("---\n")) == {"description": description, "owner": "ada"}
    assert (front_matter.parse(text).description, "# mine" in text) == (description, True)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["\n", "\r\n"])), max_size=8), st.data())
def test_an_insertion_keeps_each_other_line_end_and_can_be_undone(rows, data):
    before = document.parse("a.md", "".join(map("".join, rows)).encode())
    shown, at = line_edits.split(before.text), data.draw(st.integers(0, len(rows)))
    text = "".join([*shown[:at], "new\n", *shown[at:]])
    assert line_edits.apply_text(before, text).replace(b"new\r\n", b"").replace(b"new\n", b"") == before.raw
    assert (
        line_edits.revert_change(f"top\n{before.text}", f"top\n{text}", f"top\n{text}later\n")
        == f"top\n{before.text}later\n"
    )
