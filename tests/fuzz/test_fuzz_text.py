"""Whatever text a reader is given, it answers or refuses, and what it promises holds."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsers import PARSERS

from eunoe.code import gitignore


@pytest.mark.parametrize("name", PARSERS)
@given(data=st.data())
def test_any_text_is_read_or_refused(name, data):
    pieces = st.sampled_from([*PARSERS[name].pieces, data.draw(st.text(max_size=3))])
    PARSERS[name]("".join(data.draw(st.lists(pieces, min_size=3, max_size=20))))


PARTS = st.lists(st.sampled_from(["**", "*", "a", "b", "*a*", "a*b*", "?", "[ab]"]), min_size=1, max_size=6)


@given(parts=PARTS, ending=st.sampled_from(["", "/"]))
def test_an_ignore_rule_that_never_retries_matches_what_it_would_with_retries(parts, ending):
    regex, _ = gitignore._translate("/".join(parts) + ending)
    quick, plain = re.compile(gitignore._without_retries(regex)), re.compile(regex)
    paths = (
        "/".join(names) + end for n in range(1, 6) for names in product(["a", "ab", "b"], repeat=n) for end in ("", "/")
    )
    assert [path for path in paths if bool(quick.fullmatch(path)) != bool(plain.fullmatch(path))] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("showing", "<\x1b/eunoe>"),
        ("file_front_matter", " ---\n"),
        ("ignore_rules", "[[:]"),
        ("note", "a: &a [&a b]"),
        ("note", 'a: "\\UFFFFFFFF"'),
        ("own_settings", "hints = 0x" + "f" * 9000),
    ],
    ids=lambda each: ascii(each[:20]),
)
def test_texts_that_fuzzing_seldom_makes(name, text):
    PARSERS[name](text)
