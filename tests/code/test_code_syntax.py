"""What is read from each language, and from files as people really save them."""

from pathlib import Path

import pytest
from code_queries import ask
from support import write

from eunoe.code import languages, outline_parser, search, status, symbol_lookup

SAMPLES = Path(__file__).parent / "samples"

# Definitions, imported modules, and some of the names used.
EXPECTED = {
    "cart.py": (
        "constant MAX_ITEMS, type Money, class Cart, variable Cart.limit, method Cart.add, function checkout",
        "os.path .prices shop.stock",
        "Base register put total Item",
    ),
    "cart.js": (
        "constant MAX_ITEMS, class Cart, variable Cart.limit, method Cart.add, method Cart.clear, method res.send, "
        "function checkout, variable routes, function routes.list, function routes.show",
        "./prices.js ./stock ../post",
        "Base put total Receipt Cart",
    ),
    "cart.ts": (
        "constant MAX_ITEMS, type Money, type Priced, method Priced.price, type Size, constant Size.Small, "
        "class Cart, variable Cart.limit, method Cart.add, function Till.checkout",
        "@/prices ./stock",
        "Base logged Item total",
    ),
    "cart.tsx": ("type Props, function Cart, function Cart.add", "./receipt", "Receipt total"),
    "cart.go": (
        "constant MaxItems, constant Small, variable registry, type Cart, type Priced, method Priced.Price, "
        "method Cart.Add, function Checkout",
        "fmt example.com/shop/prices",
        "Item Total",
    ),
    "cart.rs": (
        "constant MAX_ITEMS, type Cart, type Priced, method Priced.price, method Cart.add, function checkout",
        "crate::prices crate::prices::tax crate::prices::rates::* std::fmt stock",
        "Item push total is_paid",
    ),
    "Cart.java": (
        "class Cart, constant Cart.MAX_ITEMS, type Cart.Size, constant Cart.Size.SMALL, type Cart.Priced, "
        "method Cart.Priced.price, method Cart.Cart, method Cart.add",
        "shop.prices.Tax shop.stock",
        "Base Prices total Tax",
    ),
    "cart.c": (
        "constant MAX_ITEMS, function TWICE, type Cart, type cart, type size, constant size.SMALL, "
        "variable greeting, prototype checkout, function add",
        "<stdio.h> prices.h",
        "Item total",
    ),
    "cart.cpp": (
        "constant shop.MAX_ITEMS, type shop.Money, class shop.Cart, prototype shop.Cart.first, "
        "method shop.Cart.size, method shop.Cart.add",
        "shop/prices.hpp",
        "Base count total",
    ),
    "Cart.cs": (
        "type IPriced, method IPriced.Price, class Cart, variable Cart.MaxItems, variable Cart.Count, "
        "type Cart.Size, constant Cart.Size.Small, method Cart.Add",
        "Shop.Prices",
        "Base Item Total Receipt",
    ),
    "cart.rb": (
        "type Shop, class Shop.Cart, constant Shop.Cart.MAX_ITEMS, method Shop.Cart.add, method Shop.Cart.empty?",
        "json ./prices",
        "Base Prices total save",
    ),
    "Cart.php": (
        "constant CURRENCY, type Priced, method Priced.price, class Cart, constant Cart.MAX_ITEMS, "
        "variable Cart.limit, method Cart.add, function checkout",
        r"Shop\Prices\Tax Shop\Stock /helpers.php",
        "Base Item put total",
    ),
    "Cart.kt": (
        "constant MAX_ITEMS, type Money, class Cart, variable Cart.limit, method Cart.add, class Till, "
        "method Till.checkout",
        "shop.prices.Tax shop.stock",
        "Base Item total",
    ),
    "Cart.swift": (
        "variable maxItems, type Money, type Priced, method Priced.price, class Size, constant Size.small, "
        "class Cart, variable Cart.limit, method Cart.init, method Cart.add",
        "Prices",
        "Base Item total checkout",
    ),
    "cart.sh": ("constant MAX_ITEMS, function add", ")/prices.sh lib/stock.sh", "total"),
}


def outline(home, folder, name):
    def read(index):
        file = index.files[name]
        return index.symbols(file), index.imports(file), index.uses(file), index.lines(file)

    return ask(home, folder, read)


def test_every_language_has_a_sample():
    assert {languages.detect(name) for name in EXPECTED} == set(languages.LANGUAGES)


@pytest.mark.parametrize("name", EXPECTED)
def test_definitions_imports_and_calls_are_found_however_the_file_was_saved(eunoe, shop, name):
    text = (SAMPLES / f"{name}.txt").read_text()
    write(shop, {name: text, f"dos/{name}": "\ufeff" + text.replace("\n", "\r\n"), f"loud/{name.upper()}": text})
    found = defined, imported, used, _ = outline(eunoe.home, shop, name)
    definitions, modules, names = EXPECTED[name]
    assert ", ".join(f"{each.kind} {each.full_name}" for each in defined) == definitions
    assert list(dict.fromkeys(each.module for each in imported)) == modules.split()
    assert set(names.split()) <= set(used)
    assert outline(eunoe.home, shop, f"dos/{name}") == found == outline(eunoe.home, shop, f"loud/{name.upper()}")


def test_a_definition_comes_with_its_comments_and_decorators(eunoe, shop):
    write(shop, {"cart.py": (SAMPLES / "cart.py.txt").read_text()})
    assert eunoe.json("code", "symbol", "Cart")["results"][0]["source"].startswith("# Holds what a customer")
    assert eunoe.json("code", "symbol", "Cart.add")["results"][0]["source"].startswith("    @cached(\n")


def test_a_file_with_syntax_errors_yields_what_parses(eunoe, shop):
    write(shop, {"a.py": "def before():\n    return 1\n\nx = = 3\n\ndef after():\n    return 2\n"})
    assert [each.name for each in outline(eunoe.home, shop, "a.py")[0] if each.kind == "function"] == [
        "before",
        "after",
    ]
    assert ask(eunoe.home, shop, status.summarise).with_syntax_errors.examples == ["a.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def broken(:\n    x = [1,\n\ndef after():\n    return 2\n\nLAST = 1\n"),
        ("a.ts", "export const f: { <A>(a: `A\n\nexport function after() {}\n\nexport const LAST = 1\n"),
        ("a.go", "package a\n\nfunc broken() {\n\tif x {\n\nfunc after() {}\n\nconst LAST = 1\n"),
    ],
)
def test_an_unfinished_edit_does_not_hide_the_rest_of_its_file(eunoe, shop, name, text):
    write(shop, {name: text})
    lines = {each.name: each.line for each in outline(eunoe.home, shop, name)[0]}
    assert (lines["after"], lines["LAST"]) == (text.count("\n") - 2 - (name == "a.py"), text.count("\n"))


def test_a_script_is_known_by_its_first_line(eunoe, shop):
    write(shop, {"bin/deploy": "#!/usr/bin/env python3\ndef roll_back():\n    pass\n"})
    assert ask(eunoe.home, shop, lambda index: symbol_lookup.read(index, "roll_back")).results[0].path == "bin/deploy"


def test_other_text_is_searchable(eunoe, shop):
    files = {
        "schema.sql": "CREATE TABLE invoice_lines (id int);",
        "notes.md": "# 连接池\n\n数据库连接池的大小",
        "latin.ini": "[caf\xe9]\nespresso = 2".encode("latin-1"),
    }
    write(shop, files | {"empty.py": ""})
    for query, name in zip(("invoiceLines", "连接池", "espresso", "empty"), [*files, "empty.py"], strict=True):
        assert ask(eunoe.home, shop, lambda index, query=query: search.search(index, query)).results[0].path == name


def test_deep_nesting_is_no_trouble(eunoe, shop):
    write(shop, {"deep.js": f"const a = {'f([' * 20_000}{'])' * 20_000};\n" + "\n" * 500 + "function shallow() {}\n"})
    assert eunoe.json("code", "symbol", "shallow")["results"][0]["start_line"] == 502


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.h", "class SHOP_EXPORT Cart : Base {\n void add() LOCKS_HELD(m) {}\n};", "class Cart, method Cart.add"),
        ("a.h", "#pragma once\nSHOP_API money total(int);", "prototype total"),
        ("a.h", "struct a {\n  SHOP_FIELDS\n};\nstruct b {\n  int n;\n  SHOP_FIELDS\n};", "type a, type b"),
        ("a.c", "int f() {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\nint g() {}", "function f, function g"),
        ("a.cc", "TEST_F(CartTest, Adds) {}", "function Adds"),
        (
            "a.kt",
            "class Cart\ninternal constructor(\n val n: Int,\n) : Base {\n fun `a b`() {}\n}",
            "class Cart, method Cart.a b",
        ),
        (
            "a.swift",
            "class A {\n deinit {}\n subscript(n: Int) -> Int { n }\n}",
            "class A, method A.deinit, method A.subscript",
        ),
        (
            "a.rb",
            "class A\n attr_reader :b, :c\n alias d b\n def []=(k, v) end\nend",
            "class A, method A.b, method A.c, method A.d, method A.[]=",
        ),
        ("a.rs", "enum Size { Small }\nfn r#async() {}", "type Size, constant Size.Small, function async"),
        ("a.js", "exports.a = make();\nmodule.exports.b = () => 1;\nexports.c = c;", "variable a, function b"),
    ],
)
def test_the_idioms_of_real_code_are_read(eunoe, shop, name, text, expected):
    write(shop, {name: f"{text}\n"})
    assert ", ".join(f"{each.kind} {each.full_name}" for each in outline(eunoe.home, shop, name)[0]) == expected


def test_a_definition_is_no_comment_on_the_next(eunoe, shop):
    write(shop, {"A.cs": "class A {\n[X] int a = 1;\n[X] int b = 1;\n}\n"})
    assert [each.start for each in outline(eunoe.home, shop, "A.cs")[0]] == [1, 2, 3]


def test_a_huge_table_is_not_parsed_whole(eunoe, shop, monkeypatch):
    monkeypatch.setattr(outline_parser, "_MAX_TOKENS", 100)
    numbers, names = (f"int table[] = {{{cell * 1000}}};\nint after() {{}}\n" for cell in ("0x1,\n", "walrus,\n"))
    write(shop, {"numbers.c": numbers, "names.c": names})
    assert [(each.name, each.end) for each in outline(eunoe.home, shop, "numbers.c")[0]] == [
        ("table", 1001),
        ("after", 1002),
    ]
    assert ask(eunoe.home, shop, status.summarise).with_syntax_errors.examples == ["names.c"]
