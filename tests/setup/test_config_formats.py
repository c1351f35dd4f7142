"""Whatever the layout of a file, an entry goes in, is read back, and comes out leaving the same bytes."""

import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from eunoe.setup.formats import jsonc, markdown, toml, yaml_patches
from eunoe.setup.formats.lines import Malformed

ENTRY = {"command": 'C:\\Program Files\\é "x"\\eunoe.exe', "args": ["mcp"], "env": {"EUNOE_HOME": "/a # b: c"}}
ROW = {"id": "mcp-eunoe", "config": ENTRY}
NEWLINES = st.sampled_from(["\n", "\r\n"])
GAPS = st.lists(
    st.sampled_from([" ", "\t", "\n", "\n  ", ' // it\'s {"x", \n', "/* ], */", "/*\n//*/"]), max_size=3
).map("".join)
VALUES = st.recursive(
    st.sampled_from([1, None, True, "a//b", "/* é */", '\\"']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
    max_leaves=4,
)


@st.composite
def jsonc_files(draw):
    def spell(value):
        if not isinstance(value, list | dict):
            return draw(GAPS) + json.dumps(value) + draw(GAPS)
        is_list = isinstance(value, list)
        members = list(map(spell, value)) if is_list else [f"{spell(key)}:{spell(item)}" for key, item in value.items()]
        inside = ",".join(members) + (draw(st.sampled_from(["", ","])) if members else "") + draw(GAPS)
        return draw(GAPS) + ("[%s]" if is_list else "{%s}") % inside + draw(GAPS)

    tables = st.dictionaries(st.sampled_from("abc"), VALUES, max_size=2)
    value = draw(
        st.fixed_dictionaries({}, optional={"servers": tables, "allow": st.lists(VALUES, max_size=2), "x": VALUES})
    )
    return value, spell(value).replace("\n", draw(NEWLINES))


def read_jsonc(text):
    """A second reader that shares nothing with the first."""
    string = r'("(?:\\.|[^"\\])*")'
    bare = re.sub(rf"(?s){string}|//[^\n]*|/\*.*?\*/", lambda found: found[1] or " ", text)
    return json.loads(re.sub(rf"{string}|,(?=\s*[\]}}])", lambda found: found[1] or "", bare))


@given(jsonc_files())
def test_json(file):
    value, text = file
    document = jsonc.JsonDocument(text, found := {})
    document.set(("servers", "eunoe"), ENTRY)
    document.append(("allow",), "ours")
    expected = value | {
        "servers": value.get("servers", {}) | {"eunoe": ENTRY},
        "allow": [*value.get("allow", []), "ours"],
    }
    assert read_jsonc(document.text) == expected

    document = jsonc.JsonDocument(document.text, found)
    document.remove(("servers", "eunoe"))
    document.remove(("allow", len(value.get("allow", []))))
    assert (document.text, found) == (text, {})


@given(jsonc_files(), st.data())
def test_taking_out_any_json_member_keeps_the_others(file, data):
    value, text = file
    if value:
        key = data.draw(st.sampled_from(sorted(value)))
        document = jsonc.JsonDocument(text, {"/": ""})
        document.remove((key,))
        assert read_jsonc(document.text) == {name: item for name, item in value.items() if name != key}


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet", "/* a */\r\n"])
def test_json_files_without_a_value(text):
    document = jsonc.JsonDocument(text, {})
    document.set(("a", "b"), 1)
    assert read_jsonc(document.text) == {"a": {"b": 1}}
    document.remove(("a", "b"))
    assert document.text == text


def test_new_json_takes_the_layout_of_the_old():
    document = jsonc.JsonDocument('{\r\n\t"a": 1, // one\r\n}', {})
    document.set(("b",), {"c": 2})
    assert document.text == '{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": 2\r\n\t},\r\n}'


def files_of(*lines):
    chosen = st.lists(st.sampled_from(lines), unique=True).map("\n".join)
    return st.builds(
        lambda text, end, newline: (text + end).replace("\n", newline),
        chosen,
        st.sampled_from(["", "\n", "\n\n", "\n "]),
        NEWLINES,
    )


@given(files_of("", "# note", "a = nan  ", 's = """\n[mcp.eunoe]\n"""', "[mcp.docs]\nx = [\n[1]\n]", "[mcp]", "[[t]]"))
def test_toml(text):
    new = toml.put(text, "mcp", "eunoe", ENTRY)
    assert tomllib.loads(new)["mcp"]["eunoe"] == ENTRY
    changed = toml.put(new, "mcp", "eunoe", {"command": "other", "more": [1]})
    assert tomllib.loads(changed)["mcp"]["eunoe"] == {"command": "other", "more": [1]}
    assert toml.remove(new, "mcp", "eunoe") == toml.remove(changed, "mcp", "eunoe") == text


@pytest.mark.parametrize(
    "text", ['mcp = { docs = { command = "d" } } # inline\n', "mcp = {}\n", 'mcp.docs.command = "d"\n']
)
def test_toml_without_table_headers(text):
    new = toml.put(text, "mcp", "eunoe", ENTRY)
    assert tomllib.loads(new)["mcp"]["eunoe"] == ENTRY
    assert toml.remove(new, "mcp", "eunoe") == text


def test_what_the_host_added_after_our_table_stays():
    later = '\n[mcp.eunoe.tools.mem_save]\napproval = "ask"\n\n# trust\n[hooks.state]\nx = 1\n'
    text = toml.put("a = 1\n", "mcp", "eunoe", ENTRY) + later
    assert toml.remove(text, "mcp", "eunoe") == "a = 1\n\n# trust\n[hooks.state]\nx = 1\n"


@given(
    files_of("", "# note", "- id: a  # c", "- insert:\n  - id: b", "- {id: c}", "- text: |-\n    - id: mcp-eunoe")
    | st.sampled_from(["[]\n", "# c\n[ {id: a} ]", "---\n- id: a\n...\n", "---\n", "  - id: a\n", "[\n]\n"])
)
def test_yaml(text):
    new = yaml_patches.put(text, ROW)
    loaded, theirs = YAML(typ="safe").load(new), YAML(typ="safe").load(text) or []
    assert loaded in ([*theirs, {"insert": [ROW]}], [{"insert": [ROW]}, *theirs])
    assert yaml_patches.put(new, ROW) == new
    assert yaml_patches.remove(new, "mcp-eunoe") == text


def test_a_yaml_row_that_was_moved_in_among_others_leaves_them():
    text = "- insert:\n  - id: mcp-eunoe\n    config:\n      args:\n      - mcp\n  # docs\n  - id: docs\n"
    assert yaml_patches.remove(text, "mcp-eunoe") == "- insert:\n  # docs\n  - id: docs\n"


@given(st.text("a \n\r#é"))
def test_markdown(text):
    new = markdown.put(text, "One\nTwo")
    assert new.startswith(text)
    assert markdown.put(new, "One\nTwo") == new
    assert markdown.remove(new) == markdown.remove(markdown.put(new, "Three")) == text


def test_text_written_after_the_block_stays():
    assert markdown.remove(markdown.put("Above\n", "Ours") + "Below\n") == "Above\nBelow\n"


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (lambda: jsonc.JsonDocument('{\n  // c\n  "a": 1\n  "b": 2\n}', {}), 4),
        (lambda: jsonc.JsonDocument('{\n  "a": "C:\\Users"\n}', {}), 2),
        (lambda: jsonc.JsonDocument('{\n  "a": [1,\n\n', {}), 2),
        (lambda: jsonc.JsonDocument("{}\n{}", {}), 2),
        (lambda: jsonc.JsonDocument("\n[]", {}), 2),
        (lambda: jsonc.JsonDocument('{\n"a": []}', {}).set(("a", "b"), 1), 2),
        (lambda: toml.put("a = 1\nb = \n", "mcp", "eunoe", ENTRY), 2),
        (lambda: toml.put("a = 1\nmcp = 2\n", "mcp", "eunoe", ENTRY), 2),
        (lambda: yaml_patches.put("- a\n- b: c: d\n", ROW), 2),
        (lambda: yaml_patches.put("# c\na: b\n", ROW), 2),
        (lambda: markdown.put("Mine\n<!-- eunoe:start -->\nAlso mine\n", "Ours"), 2),
    ],
)
def test_the_line_of_a_fault_is_named(edit, line):
    with pytest.raises(Malformed) as caught:
        edit()
    assert caught.value.line == line
