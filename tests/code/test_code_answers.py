"""Search, symbols, impact and the map."""

import json
import re

import pytest
from support import write

from eunoe.errors import Invalid

SHOP = {
    "pyproject.toml": '[project.scripts]\nshop = "shop.cli:main"\n',
    "shop/__init__.py": "from .prices import total\n",
    "shop/prices.py": (
        'VAT_RATE = 0.2\n\n\ndef total(items):\n    """Sum the prices and add tax."""\n'
        "    return sum(items) * (1 + VAT_RATE)\n"
    ),
    "shop/cart.py": (
        "from shop import total as sum_up\n\n\nclass Cart:\n    def check_out(self):\n        return self.due()\n\n"
        '    def due(self):\n        if not self.items:\n            raise ValueError("the cart is not open")\n'
        "        return sum_up(self.items)\n"
    ),
    "shop/web/views.py": "from ..cart import Cart\n\n\ndef pay(cart: Cart):\n    return cart.check_out()\n",
    "shop/report.py": "import json\n\n\ndef total(rows):\n    return 0\n\n\ndef show(x):\n    return total(x.due())\n",
    "shop/json.py": "from shop import prices\n\n\ndef dump():\n    return prices.total([])\n",
    "tests/test_pay.py": "from shop.web.views import pay\n\n\ndef test_pay_adds_tax_to_the_total():\n    pay(None)\n",
    "docs/prices.md": "# Prices\n\nThe total has tax.\n",
}


@pytest.fixture
def code(eunoe, shop):
    write(shop, SHOP)
    return lambda *arguments: eunoe.json("code", *arguments)


def links(answer, part="dependents"):
    return {each["path"]: (each["depth"], each["sureness"]) for each in answer[part]}


@pytest.mark.parametrize(
    ("query", "path", "symbol"),
    [
        ("where is tax added to the total", "shop/prices.py", "total"),
        ("checkOut", "shop/cart.py", "Cart.check_out"),
        ("Cart.due()", "shop/cart.py", "Cart.due"),
        ("the cart is not open", "shop/cart.py", "Cart.due"),
        ("test that tax is added", "tests/test_pay.py", "test_pay_adds_tax_to_the_total"),
    ],
)
def test_search_leads_with_the_definition_that_answers(code, query, path, symbol):
    first = code("search", query)["results"][0]
    assert (first["path"], first["symbol"]) == (path, symbol)
    assert first["snippet"].split("\n") == SHOP[path].split("\n")[first["start_line"] - 1 : first["end_line"]]


@pytest.mark.parametrize("query", ["don't", "C++", "--no-verify", "a:b", '"open', "NOT", "x' OR 1", "é\u0301"])
def test_a_query_is_plain_text(code, query):
    assert isinstance(code("search", query)["results"], list)


def test_search_can_be_narrowed_and_continued(code):
    everything = [hit["path"] for hit in code("search", "total")["results"]]
    first = code("search", "total", "--limit", 2)
    rest = code("search", "total", "--offset", first["next_offset"])
    assert [hit["path"] for hit in first["results"] + rest["results"]] == everything
    assert first["more"] == len(rest["results"])
    for path in ("docs", "docs/", "*.md", r".\docs\prices.md", "**/*.md"):
        assert [hit["path"] for hit in code("search", "total", "--path", path)["results"]] == ["docs/prices.md"]
    assert code("search", "total zeppelin")["unknown"] == ["zeppelin"]


def test_an_older_version_of_a_package_comes_second(eunoe, shop):
    write(shop, {"v1/cart.py": "class Cart: pass  # cart", "v2/cart.py": "class Cart: pass"})
    assert eunoe.json("code", "search", "Cart")["results"][0]["path"] == "v2/cart.py"
    assert eunoe.json("code", "search", "v1 Cart")["results"][0]["path"] == "v1/cart.py"


@pytest.mark.parametrize(
    "name", ["Cart.due", "due", "Cart::due()", "shop.cart.Cart.due", "cart.py:due", "shop/cart.py:10"]
)
def test_a_definition_is_found_however_it_is_named(code, name):
    (found,) = code("symbol", name)["results"]
    assert (found["name"], found["start_line"], found["end_line"]) == ("Cart.due", 8, 11)


def test_what_is_not_there_says_what_is(eunoe, code):
    assert "Cart.due (shop/cart.py)" in eunoe.refused("code", "symbol", "Basket.due")
    assert "Search for it" in eunoe.refused("code", "symbol", "zeppelin")


def test_impact_follows_aliases_and_re_exports_and_not_namesakes(code):
    answer = code("impact", "prices.total", "--depth", 5)
    assert links(answer) == {
        "shop/__init__.py": (1, "sure"),
        "shop/cart.py": (1, "sure"),
        "shop/json.py": (1, "sure"),
        "shop/web/views.py": (3, "likely"),
    }
    assert links(answer, "tests") == {"tests/test_pay.py": (4, "likely")}
    assert links(code("impact", "Cart.due", "--depth", 1)) == {
        "shop/cart.py": (1, "sure"),
        "shop/report.py": (1, "guess"),
    }
    assert links(code("impact", "VAT_RATE", "--depth", 1)) == {"shop/prices.py": (1, "sure")}


def test_impact_of_a_file_is_its_importers(code):
    answer = code("impact", "cart.py")
    assert (links(answer), links(answer, "tests")) == (
        {"shop/web/views.py": (1, "sure")},
        {"tests/test_pay.py": (2, "sure")},
    )
    assert links(code("impact", "shop/json.py")) == {}  # `import json` is the standard library's


# The first file defines `total`, and the last calls it.
PAIRS = [
    {"src/lib/prices.ts": "export function total() {}", "src/a.tsx": "import {total} from '@/lib/prices';\ntotal()"},
    {"prices/index.js": "exports.total = 1;\nfunction total() {}", "a.js": "const p = require('./prices');\np.total()"},
    {
        "packages/p/src/prices.ts": "export const total = () => 1",
        "packages/p/src/index.ts": "export * from './prices.js'",
        "packages/p/package.json": '{"name": "@shop/p"}',
        "web/a.ts": "import {total as t} from '@shop/p';\nt()",
    },
    {
        "prices/p.go": "package prices\nfunc Total() {}",
        "go.mod": "module example.com/shop\n",
        "a.go": 'package main\nimport "example.com/shop/prices"\nfunc main() { prices.Total() }',
    },
    {"p.go": "package shop\nfunc total() {}", "a.go": "package shop\nfunc a() { total() }"},
    {
        "src/prices.rs": "pub fn total() {}",
        "src/lib.rs": "mod prices;",
        "src/a.rs": "fn a() { crate::prices::total() }",
    },
    {
        "src/shop/p/Prices.java": "class Prices { static void total() {} }",
        "src/shop/A.java": "import shop.p.Prices;\nclass A { void a() { Prices.total(); } }",
    },
    {"shop/p/Sums.kt": "fun total() {}", "shop/A.kt": "import shop.p.total\nfun a() { total() }"},
    {
        "prices.c": "int total() { return 1; }",
        "prices.h": "int total();",
        "a.c": '#include "prices.h"\nint a() { total(); }',
    },
    {"P/Prices.cs": "class Prices { void Total() {} }", "A.cs": "class A { void B() { Prices.Total(); } }"},
    {"lib/prices.rb": "def total\nend", "lib/a.rb": "require_relative 'prices'\ntotal(1)"},
    {
        "src/P/Prices.php": "<?php class Prices { static function total() {} }",
        "src/A.php": "<?php use App\\P\\Prices;\nPrices::total();",
    },
    {"Sources/Shop/P/Prices.swift": "func total() {}", "Sources/Shop/A.swift": "func a() { total() }"},
    {"lib/prices.sh": "total() { :; }", "a.sh": '. "$(dirname "$0")/lib/prices.sh"\ntotal'},
]


@pytest.mark.parametrize("files", PAIRS, ids=lambda files: next(iter(files)))
def test_impact_in_every_language(shop, tools, files):
    write(shop, {name: f"{text}\n" for name, text in files.items()})
    defining, *_, calling = files
    for target in ("total", defining):
        assert re.search(rf"(?m)^- {re.escape(calling)}.*\[(sure|likely)", tools("impact", target=target))


def test_the_map_names_folders_entry_points_and_what_is_used_most(code, tools):
    found = code("architecture")
    assert found["entry_points"] == ["shop = shop.cli:main (pyproject.toml)"]
    assert {each["path"]: each["imports"] for each in found["folders"]}["shop/web/"] == {"shop/": 1}
    assert (found["most_used"][0]["name"], found["most_used"][0]["path"]) == ("total", "shop/prices.py")
    assert len(tools("architecture", budget=500).encode()) <= 500


def test_every_reply_is_bounded_and_says_how_to_go_on(eunoe, shop, tools):
    wide = "    walrus = '" + '海象"' * 300 + "'\n"
    write(
        shop,
        {f"{'d' * 150}/m{n}.py": f"from big import huge\ndef walrus():\n    huge()\n{wide * 20}" for n in range(45)},
    )
    write(shop, {"big.py": "def huge():\n" + "".join(f"    line_{n} = {n}\n" for n in range(5000))})
    for tool, command, argument, more in (
        ("search_code", "search", {"query": "walrus", "limit": 20}, "offset"),
        ("get_symbol", "symbol", {"name": "walrus"}, "25 more"),
        ("get_symbol", "symbol", {"name": "huge"}, "start_line"),
        ("impact", "impact", {"target": "huge"}, "offset"),
    ):
        reply = tools(tool, **argument, stats=True)
        data = eunoe("code", command, next(iter(argument.values())), "--json")
        assert max(len(reply.encode()), len(data.encode())) < 24_000
        assert max(len(each) for each in json.loads(data).values() if isinstance(each, list)) <= 20
        assert more in reply
        assert "The whole files:" in reply
    with pytest.raises(Invalid, match="limit"):
        tools("search_code", query="walrus", limit=21)

    lines, start = [], 1
    while start:
        (part,) = eunoe.json("code", "symbol", "huge", "--start-line", start)["results"]
        lines, start = lines + part["source"].split("\n"), part["next_line"]
    assert lines == (shop / "big.py").read_text().splitlines()


def test_a_long_class_or_file_gives_its_outline(shop, tools):
    write(shop, {"a.py": "class Big:\n" + "".join(f"    def m{n}(self):\n        return 'body'\n" for n in range(100))})
    for name in ("Big", "a.py"):
        reply = tools("get_symbol", name=name)
        assert "200     def m99(self):" in reply
        assert "body" not in reply


def test_setup_adds_the_code_tools_and_takes_them_away(eunoe, user_home):
    for option, wanted in (("--code", True), ("--yes", True), ("--no-code", False)):
        eunoe("setup", "claude-code", option)
        assert ("core,code" in (user_home / ".claude.json").read_text()) == wanted


@pytest.mark.parametrize(
    "files",
    [
        {"b.py": "from a import total\ndef f(total):\n    return total + 1"},
        {"b.py": "from a import total\ndef f():\n    total = 1\n    return total"},
        {"b.py": "from a import total\ndef f():\n    return 1  # the total"},
        {"b.py": 'from a import total\ndef f():\n    """Says\n    the total.\n    """'},
        {"b.py": "from a import total\ndef f():\n    g(total=1)"},
        {"b.py": "import a\ndef f():\n    self.a.total()"},
        {
            "a.js": "function total() {}\nexport default function b() {}",
            "b.js": "import total from './a'\nfunction f() { total() }",
        },
        {"a.c": "static int total() {}", "b.c": '#include "a.h"\nint f() { total(); }', "a.h": ""},
    ],
)
def test_a_namesake_or_a_mention_is_no_link(eunoe, shop, files):
    write(shop, {"a.py": "def total(): pass\n"} if "b.py" in files else {})
    write(shop, {name: f"{text}\n" for name, text in files.items()})
    found = eunoe.json("code", "impact", "total")["dependents"]
    assert [each for each in found if each["symbols"] and each["sureness"] != "guess"] == []


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.js": "function total() {}\nexport default memo(total)",
            "b.js": "import sum from './a'\nfunction f() { sum() }",
        },
        {"a.js": "function total() {}\nmodule.exports=total", "b.js": "const s = require('./a')\nfunction f() { s() }"},
        {"a.js": "exports.total = () => 1", "b.js": "const {total: s} = require('./a')\nfunction f() { s() }"},
        {"a.py": "def total(): pass", "run": "#!/usr/bin/env python\nfrom a import total\ndef f(): x.total(total())"},
        {"a.py": "total = 1", "b.py": 'from a import total\ndef f(): return f"# {total}"'},
        {"a.sh": "total() { :; }", "b.sh": "\\. ./a.sh\nf() { total; }"},
    ],
)
def test_a_use_is_sure_under_whatever_name(eunoe, shop, files):
    write(shop, {name: f"{text}\n" for name, text in files.items()})
    found = {each["path"]: each for each in eunoe.json("code", "impact", "total")["dependents"]}[list(files)[-1]]
    assert (found["sureness"], found["symbols"][0][:2]) == ("sure", "f:")


def test_an_import_that_may_be_a_librarys_is_not_sure(eunoe, shop):
    write(shop, {"lib/shop/set.rb": "", "a.rb": "require 'set'\n", "src/win/time.h": "", "a.c": "#include <time.h>\n"})
    for target, importer in (("set.rb", "a.rb"), ("time.h", "a.c")):
        assert links(eunoe.json("code", "impact", target)) == {importer: (1, "likely")}


def test_a_class_reached_without_an_import_has_dependents(eunoe, shop):
    write(shop, {"Core/Log.cs": "class Log {}", "A.cs": "class A { Log a; }", "B.cs": "class B { int Log = 1; }"})
    assert links(eunoe.json("code", "impact", "Core/Log.cs")) == {"A.cs": (1, "likely")}


def test_a_long_chain_of_re_exports_is_no_trouble(eunoe, shop):
    write(shop, {f"m{n}.py": f"from m{n + 1} import f\n" for n in range(600)} | {"m600.py": "def f(): pass\n"})
    assert eunoe.json("code", "impact", "f")["dependents"]


def test_long_names_and_paths_do_not_burst_a_reply(shop, tools):
    write(shop, {"a.py": f"class {'B' * 30_000}:\n    def walrus(): pass\n", f"{'d' * 200}/" * 3 + "b.py": "x = 1"})
    for reply in (tools("search_code", query="walrus"), tools("impact", target="walrus")):
        assert len(reply) < 2000
        assert "a.py" in reply
        assert "too long a path" in reply


def test_a_long_line_is_shown_where_it_matches(eunoe, shop):
    write(shop, {"a.md": "word " * 300 + "walrus" + " word" * 300})
    assert "walrus" in eunoe.json("code", "search", "walrus")["results"][0]["snippet"]


def test_files_with_unusual_names_can_be_named(eunoe, shop):
    write(shop, {"Makefile": "all:\n", "app/[id]/page.tsx": "function Page() {}\n"})
    assert eunoe.json("code", "symbol", "Makefile")["results"][0]["source"] == "all:"
    assert eunoe.json("code", "search", "Page", "--path", "app/[id]/*.tsx")["results"]
