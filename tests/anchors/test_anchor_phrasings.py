"""The many ways in which a memory says the same thing."""

import pytest
from support import write

from eunoe.anchors import change_summary, checker, manuals, mentions

YAML = "cache:\n  timeout: 30\ndb:\n  pool_size: 10\n  timeout: 30\n"
POM = "<artifactId>jackson-core</artifactId>\n<version>2.15.0</version>"
# A file, its text, the part that changes, what that becomes; and memories that all stand on that part.
CASES = [
    (
        ("net.py", "MAX_TRIES = 3\n", "3", "5"),
        ["Never remove MAX_TRIES", "Don't delete `MAX_TRIES`", "Instead of a literal, use MAX_TRIES"],
        ["Removed the sleep, MAX_TRIES handles it", "Calls are dropped after MAX_TRIES tries", "重试次数MAX_TRIES是3"],
        ["Changed MAX_TRIES to 3", "MAX_TRIES → 3", "Renamed TRIES -> MAX_TRIES", "Where:net.py:1"],
    ),
    (
        ("net.py", "TIMEOUT = 30000\n", "30000", "45"),
        [
            "TIMEOUT is 30 seconds",
            "net.py: TIMEOUT = 6 * 5000",
            "TIMEOUT (2 callers) in net.py",
            "In tests, set TIMEOUT=7",
        ],
    ),
    (("net.py", "USE_TLS = True\n", "True", "False"), ['USE_TLS is "on"', "When USE_TLS is false, it is fast"]),
    (("pay.py", "def charge(card): go(1)", "1", "2"), ["charge(card) retries", "The charge function in pay.py"]),
    (("b.tsx", "function Button() { go(1) }", "1", "2"), ["<Button> is shared", "Button in b.tsx is shared"]),
    (("s.go", "package s\nfunc (s *Server) Start() { on(1) }\n", "1", "2"), ["(*Server).Start blocks"]),
    (("Pay.java", "class Pay { static final long MAX_TRIES = 3L; }", "3", "4"), ["MAX_TRIES is 3"]),
    (
        ("a.sql", "CREATE TABLE items (unit_price int);", "unit_price", "cents"),
        ["items.unit_price", "`UNIT_PRICE INT` in a.sql"],
    ),
    (("a.yaml", YAML, "10\n  timeout: 30", "20\n  timeout: 5"), ["db.timeout is 30", "`db.pool_size` in a.yaml"]),
    (("a.toml", "[tool.ruff]\nline-length = 120", "120", "99"), ["line-length is 120", "`ruff.line-length` is 120"]),
    (("a.json", '{"strict": true}', "true", "false"), ['a.json has "strict": true']),
    (("package.json", '{"next": "14.2.1"}', "14", "15"), ["We are on Next.js 14", "`next` is pinned to 14.2.1"]),
    (("package.json", '{"db:seed": "x"}', "db:seed", "seed"), ["Run `pnpm db:seed`"]),
    (("pyproject.toml", 'requires-python = ">=3.11"', "11", "12"), ["We need Python 3.11"]),
    (("Dockerfile", "FROM python:3.11-slim", "11", "12"), ["The image is python:3.11-slim"]),
    (("Cargo.toml", 'tokio = { features = ["rt"], version = "1.35" }', "1.35", "2.0"), ["We use tokio\xa01.35"]),
    (("pom.xml", POM, "15", "17"), ["We use jackson-core 2.15"]),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0][0])
def test_however_it_is_worded_a_memory_is_fresh_until_its_code_changes(notes, shop, case):
    (name, source, old, new), *texts = case
    write(shop, {name: source})
    ids = {text: notes.save(text) for row in texts for text in row}
    assert [text for text, id in ids.items() if notes.state(id) != "fresh"] == []
    write(shop, {name: source.replace(old, new)})
    assert [text for text, id in ids.items() if notes.state(id) not in ("changed", "gone")] == []


@pytest.mark.parametrize(
    "text",
    [
        "Removed a_b, MAX_TRIES and c_d",
        "MAX_TRIES → RETRY_LIMIT",
        "Changed `MAX_TRIES` to `RETRY_LIMIT`",
        "We switched from MAX_TRIES",
        "We no longer use MAX_TRIES",
        "Ya no usamos MAX_TRIES",
    ],
)
def test_what_a_text_removes_is_known_as_that(text):
    assert [each.tense for each in mentions.find(text) if each.text == "MAX_TRIES"] == ["removed"]


def test_a_mere_word_is_no_quotation(notes, shop):
    write(shop, {"a.py": "send(JSON, retries)\n"})
    assert notes.cited("It is JSON, with retries in a.py") == {("path", "a.py")}


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["a", "a_b ", "a/", "`", '"a ', "\n", ".1", "1", "<!--", "{a,"])
def test_no_pattern_is_quadratic(unit):
    """One that were would not finish."""
    text = "x." + unit * (400_000 // len(unit))
    mentions.find(text)
    change_summary.distinctive_words(text)
    list(manuals._blocks(text))
    checker.Checker(None, text, [], checker.Origin(0, "", ""))._lost("", "")
