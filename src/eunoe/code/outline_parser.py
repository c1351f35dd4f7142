"""Parsing source text into its outline, with tree-sitter and the queries in `queries/`.

A query marks a definition with its kind (`@function`, `@class`, `@type`, `@constant`, `@variable`, `@prototype`), and
its `@name`, `@owner` and `@value`. A `@scope` adds methods to a type, and a `@namespace` only lends its name. An import
has a `@module`, and may have `@imported` and `@alias`. `@use` is a name that is called, or named as a type.
"""

import importlib
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from eunoe.code import grammar_workarounds
from eunoe.code.languages import Language
from eunoe.code.outline import Import, Outline, Symbol
from eunoe.errors import Unavailable
from eunoe.system import disk

Captures = dict[str, list[Node]]

_KINDS = ("function", "class", "variable", "type", "constant", "prototype", "scope", "namespace")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "lambda", "func_literal")
_BODIES = (*_FUNCTIONS, "lambda_literal", "anonymous_initializer")
_NO_OWNERS = ("prototype", "this", "module", "exports")
_PREAMBLE = (b"#", b"//", b"/*", b"*", b"@", b"[")  # how the comments and attributes above a definition start
_DIRECTIVES = (b"#!", b"#include", b"#define", b"#if", b"#else", b"#endif", b"#pragma", b"#undef")
_TEST_MACRO = r"(?:[A-Z]+_)*TEST(?:_[A-Z]+)*"  # in `TEST_F(CartTest, Adds) {`, the name is the last argument
_MAX_DEPTH = 200  # levels of syntax. Queries slow down with depth, and nothing below this is written by hand
# Only generated tables come near these, and their trees would not fit in memory. The rest is searched as text.
_MAX_TOKENS, _MAX_DEFINITIONS, _MAX_STATEMENTS = 300_000, 25_000, 2000
_MAX_NAME = 200


class DefinitionNode(NamedTuple):
    """A symbol, with its nodes in the syntax tree."""

    symbol: Symbol
    node: Node
    name: Node
    value: Node | None


class Parsed(NamedTuple):
    """A file's syntax tree, with what the queries found in it."""

    root: Node
    definitions: list[DefinitionNode]
    outline: Outline


def parse(source: bytes, language: Language) -> Parsed:
    """Parse a file and extract its outline, recovering what it can from one with syntax errors."""
    parser, query = _load(language)
    lines = source.split(b"\n")
    cut = None
    if len(source) > _MAX_TOKENS:
        source = grammar_workarounds.blank_number_tables(source)
        cut = next(islice(re.finditer(rb"\w+|\S", source), _MAX_TOKENS, None), None)
    source = grammar_workarounds.blank_unparsable(source[: cut.start()] if cut else source, language.name)
    whole = _run_query(parser.parse(source).root_node, query, lines)
    if cut or not whole.root.has_error:
        return whole._replace(outline=whole.outline._replace(has_errors=True)) if cut else whole
    root, others = whole.root, []
    if (one_sided := grammar_workarounds.keep_first_branches(source, language.name)) != source:
        whole, others = _run_query(parser.parse(one_sided).root_node, query, lines), [whole]
    # One error can swallow the rest of a file, so the statements in a damaged stretch are also parsed one by one.
    alone = (
        _run_query(tree_sitter.Parser(parser.language, included_ranges=[span]).parse(source).root_node, query, lines)
        for span in islice(_statements(root, source), _MAX_STATEMENTS)
    )
    definitions, (_, imports, uses, _) = whole.definitions, whole.outline
    known = {each.name.start_byte for each in definitions}
    for part in chain(others, alone):
        definitions += [each for each in part.definitions if each.name.start_byte not in known]
        known.update(each.name.start_byte for each in part.definitions)
        imports += part.outline.imports
        for name, at in part.outline.uses.items():
            uses.setdefault(name, []).extend(at)
    definitions.sort(key=lambda each: (each.node.start_byte, -each.node.end_byte))
    symbols, uses = [each.symbol for each in definitions], {name: sorted(set(at)) for name, at in uses.items()}
    return Parsed(root, definitions, Outline(symbols, list(dict.fromkeys(imports)), uses, whole.root.has_error))


def _run_query(root: Node, query: tree_sitter.Query, lines: list[bytes]) -> Parsed:
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    uses: dict[str, list[int]] = {}
    imports: list[Import] = []
    defining, wrappers = [], {}
    for _, captures in cursor.matches(root):
        if used := captures.get("use"):
            node = used[0]
            uses.setdefault(_text(node).strip("`"), []).append(node.start_point[0] + 1)
        elif "module" in captures:
            imports += _imports(captures)
        elif "wrapper" in captures:
            wrappers[captures["wrapper"][0].end_point[0]] = captures["wrapper"][0]
        else:
            defining.append(captures)
    definitions = list(_definitions(defining[:_MAX_DEFINITIONS], wrappers, lines))
    symbols = [each.symbol for each in definitions]
    return Parsed(root, definitions, Outline(symbols, _deduplicate(imports), uses, len(defining) > _MAX_DEFINITIONS))


def _statements(root: Node, source: bytes) -> Iterator[tree_sitter.Range]:
    """Yield the range of each top-level statement in the parts that did not parse, going by unindented lines."""
    for node in [root] if root.is_error else [child for child in root.children if child.has_error]:
        starts = [at.end() for at in re.compile(rb"\n(?=[A-Za-z])").finditer(source, node.start_byte, node.end_byte)]
        row = node.start_point[0] + source.count(b"\n", node.start_byte, starts[0]) if starts else 0
        for start, end in pairwise([*starts, node.end_byte]):
            rows = source.count(b"\n", start, end)
            yield tree_sitter.Range((row, 0), (row + rows, end - source.rfind(b"\n", 0, end) - 1), start, end)
            row += rows


@cache
def _load(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    package, function = language.grammar.split(".")
    paths = [os.path.join(os.path.dirname(__file__), "queries", f"{name}.scm") for name in language.queries]
    try:
        grammar = tree_sitter.Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)())
        return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, "".join(map(disk.read, paths)))
    except (ImportError, AttributeError, ValueError) as error:
        raise Unavailable(f"The parser for {language.name} does not load ({error}). Run `eunoe update`.") from error


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _definitions(matches: list[Captures], wrappers: dict[int, Node], lines: list[bytes]) -> Iterator[DefinitionNode]:
    found = [(captures[kind][0], kind, captures) for captures in matches for kind in _KINDS if kind in captures]
    found.sort(key=lambda each: (each[0].start_byte, -each[0].end_byte))
    around: list[tuple[int, str, str]] = []  # of each enclosing definition: where it ends, its full name, its kind
    last, floor = None, 0
    for node, kind, captures in found:
        while around and around[-1][0] < node.end_byte + (1 if around[-1][2] in ("variable", "constant") else 0):
            around.pop()
        _, owner, within = around[-1] if around else (0, "", "")
        value = captures["value"][0] if "value" in captures else None
        if value and value.type in _FUNCTIONS:
            kind = "function"
        if within in ("function", "method") and kind in ("variable", "constant", "prototype"):
            continue
        if value and node.type == "variable_declarator" and _is_import(value):
            continue
        name_node = captures["name"][0] if "name" in captures else _declarator_name(captures["declarator"][0])
        *outer, name = _parts(_text(name_node))
        if (node, name) == last or not name or (kind == "variable" and _is_local(node, owner)):
            continue
        last = node, name
        if "owner" in captures:
            outer = [part for part in _parts(_text(captures["owner"][0])) if part not in _NO_OWNERS]
        owner = ".".join(filter(None, [owner, *outer]))[-_MAX_NAME:]
        if kind == "function" and (outer or within in ("class", "type", "scope")):
            kind = "method"
        elif kind == "variable" and name.isupper() and len(name) > 1:
            kind = "constant"
        is_inner = bool(outer) or within not in ("", "namespace")
        end = node.end_point[0] + (1 if node.end_point[1] else 0)
        if (wrapper := wrappers.get(end - 1)) and node in wrapper.children:
            node = wrapper
        symbol = Symbol(name, owner, kind, _first_line(node, lines, floor), name_node.start_point[0] + 1, end, is_inner)
        floor = symbol.line
        if node.type != "type_definition":  # the struct inside a typedef is no member of it
            around.append((node.end_byte, symbol.full_name, kind))
        if kind not in ("scope", "namespace"):
            yield DefinitionNode(symbol, node, name_node, value)


def _is_import(value: Node) -> bool:
    """Return whether an assigned value is a call of JavaScript's `require`, and so an import and no definition."""
    called = value.child_by_field_name("function")
    return bool(called and called.type == "identifier" and called.text == b"require")


def _is_local(node: Node, owner: str) -> bool:
    """Return whether a node is inside an anonymous function, such as a test's callback."""
    above = node.parent if node.start_point[1] else None
    while above and above.type not in _BODIES and not (owner and "class" in above.type):
        above = above.parent
    return bool(above and above.type in _BODIES)


def _declarator_name(node: Node) -> Node:
    while node.type.endswith("declarator") and node.named_child_count:
        first, last = node.named_children[0], node.named_children[-1]
        if last.type == "parameter_list" and last.named_children and re.fullmatch(_TEST_MACRO, _text(first)):
            return last.named_children[-1]
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _parts(name: str) -> list[str]:
    """Split `*Cart[T]`, `shop::Cart<T>::add` or `Cart.prototype` into plain names."""
    if (name := name[:_MAX_NAME]).isidentifier() or not re.search(r"\w", name):  # Ruby's `[]=` and `<=>`
        return [name]
    plain = name if "operator" in name else re.sub(r"(?s)<.*>|\[.*\]|^r#", "", name)
    return [part.strip("*& \"'`:") for part in re.split(r"::|(?<=\w)\.", plain)]


def _first_line(node: Node, lines: list[bytes], floor: int) -> int:
    """Return a definition's first line, counting the comments above it, but not line `floor` or any before it."""
    row = node.start_point[0]
    while row > floor and lines[row - 1].lstrip().startswith(_PREAMBLE) and not lines[row - 1].startswith(_DIRECTIVES):
        row -= 1
    return row + 1


def _imports(captures: Captures) -> list[Import]:
    node = captures["module"][0]
    module, line = _text(node), node.start_point[0] + 1
    name, alias = (_text(captures[key][0]) if key in captures else "" for key in ("imported", "alias"))
    if node.type.startswith(("use_", "scoped_use")):
        return [Import(path, "", alias, line) for path, alias in _use_paths(node, "")]
    if quoted := re.findall(r"""["']([^"'\n]*)["']""", module):  # the last string of `__DIR__ . '/cart.php'`
        module = quoted[-1]
    if "_is" in captures and _text(captures["_is"][0]) == "require_relative":
        module = f"./{module}"
    return [Import(module[:300], name, alias, line)]


def _use_paths(node: Node, prefix: str) -> Iterator[tuple[str, str]]:
    """Yield each path of a Rust `use` tree, with its alias."""
    path, listed, alias = map(node.child_by_field_name, ("path", "list", "alias"))
    if node.type == "use_list" and prefix.count("::") < 20:
        for child in node.named_children:
            yield from () if child.is_extra else _use_paths(child, prefix)
    elif listed:
        yield from _use_paths(listed, f"{prefix}{_text(path)}::" if path else prefix)
    else:
        yield (prefix + _text(path if alias and path else node)).removesuffix("::self"), _text(alias) if alias else ""


def _deduplicate(imports: list[Import]) -> list[Import]:
    """Drop repeated imports, and a bare module where the same statement also gave names from it."""
    named = {(each.module, each.line) for each in imports if each.name or each.alias}
    return [each for each in dict.fromkeys(imports) if each.name or each.alias or (each.module, each.line) not in named]
