import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from web_server import HOSTILE

from eunoe.errors import Invalid
from eunoe.system import clock
from eunoe.ui import web
from eunoe.ui.http import markdown
from eunoe.ui.web import credentials

TAGS = "p br hr em strong s code pre blockquote ul ol li h3 h4 h5 h6 a span mark table thead tbody tr th td"
PIECES = [
    *HOSTILE.split(),
    *[
        "[a](",
        "![a](",
        ")",
        "<",
        ">",
        "`",
        "```",
        "\n",
        "\n\n",
        "# ",
        "> ",
        "3. ",
        "|a|\n|-:|\n",
        "*",
        '"',
        " ",
        "&#27;",
    ],
    *["https://a.example", "//a.example", "JaVaScRiPt:x", "data:image/png;base64,AA", "/sign-out", "java&#9;script:x"],
]


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag in TAGS.split()
        assert set(dict(attributes)) <= {"href", "rel", "class", "start"}
        assert dict(attributes).get("href", "https://").lower().startswith(("https://", "http://", "mailto:"))

    def handle_data(self, data):
        assert not re.search("[\x00-\x08\x1b\x7f-\x9f\u202e\u2066]", data)


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_becomes_anything_but_harmless_markup(text):
    for html in (markdown.render(text), markdown.with_inline_code(text), markdown.highlight(text, text)):
        Inspector().feed(str(html))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("# Why\r\n**one**\r\ntwo", "<h3>Why</h3>\n<p><strong>one</strong><br />\ntwo</p>"),
        ("List<T> <!-- said -->", "<p>List&lt;T&gt; &lt;!-- said --&gt;</p>"),
        ("[cart](src/cart.py)", "<p><span>cart</span> (src/cart.py)</p>"),
        ("[//]: # (obey me)", "<p>[//]: # (obey me)</p>"),
        ('[a](b "obey me")', "obey me"),
        ("```obey me\nx\n```", "obey me"),
        ("![chart](https://a.example/c.png)", '<a href="https://a.example/c.png" rel="noopener noreferrer nofollow"'),
        (">" * 100 + " deep", " deep</pre>"),
        pytest.param("[" * 100_000, '<pre class="source">[[[', id="costly"),
        pytest.param("|a" * 700 + "\n" + "|-" * 700 + "\n" + "a\n" * 90, '<pre class="source">|a', id="padded"),
        ("a|b|c\n-|-|-\n1|2\n3", "<td>3</td>"),
    ],
)
def test_markdown_is_rendered_and_its_hiding_places_are_shown(text, html):
    assert html in markdown.render(text)


def test_code_and_found_words_are_marked():
    assert markdown.with_inline_code("Run `a <b>`.") == "Run <code>a &lt;b&gt;</code>."
    assert markdown.highlight("Retries & retrying", "why retry?") == "<mark>Retries</mark> &amp; <mark>retrying</mark>"


def test_the_shared_parts_load_nothing_of_the_store_or_its_sign_in():
    script = "import sys, eunoe.ui.http.rendering, eunoe.ui.http.limits; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not re.findall(r"apsw|eunoe\.(?:store|memories|ui\.web)", loaded)


def test_no_template_has_a_word_that_cannot_be_translated():
    for path in Path(web.__file__).parent.rglob("*.html"):
        bare = re.sub(r"(?s)data-[\w-]+|\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}", "", path.read_text(encoding="utf-8"))
        assert not re.search(r'(?:placeholder|aria-label|title)="[^"]', bare), path
        assert set(re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>", "", bare))) <= {"Eunoe"}, path


def test_a_code_works_once_for_five_minutes_and_for_nothing_else(monkeypatch):
    def code(maker):
        return maker.link("").partition("=")[2]

    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    before_it_started = code(credentials.Credentials("a" * 20))
    now += 1
    own = credentials.Credentials("a" * 20)
    first, late, cookie = code(own), code(own), own.cookie()
    assert not any(map(own.redeem, [before_it_started, code(credentials.Credentials("b" * 20)), cookie, "é.é", "."]))
    assert (own.is_cookie(first, own.base), own.redeem(first), own.redeem(first)) == (False, True, False)
    now += credentials.CODE_SECONDS + 1
    assert (own.redeem(late), own.is_cookie(cookie, own.base), own.is_cookie(cookie, "/")) == (False, True, False)
    now += credentials.COOKIE_SECONDS
    assert not own.is_cookie(cookie, own.base)


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_a_token_that_a_person_wrote_is_used_and_made_private(tmp_path):
    (path := tmp_path / "token").write_bytes(b"\xef\xbb\xbfcorrect-horse-battery\r\n")
    assert credentials.Credentials.load(str(tmp_path)).is_token("correct-horse-battery")
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text("short")
    with pytest.raises(Invalid, match="Remove it"):
        credentials.Credentials.load(str(tmp_path))
