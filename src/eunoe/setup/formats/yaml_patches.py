"""Editing a row in DeepSeek Harness's YAML list of patches, as text: it may hold tags that only the host can load."""

import json
import re
import textwrap
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from eunoe.setup.formats import lines


def get(text: str, row_id: str) -> Any:
    if not (found := _find(text, row_id)):
        return None
    row = found[-1]
    try:
        return YAML(typ="safe", pure=True).constructor.construct_document(row)
    except YAMLError:
        raise lines.Malformed(f"{row_id} should hold only plain values", row.start_mark.line + 1) from None


def put(text: str, row: dict[str, Any]) -> str:
    """Return the YAML list of patches with this row inserted, in place of any with the same id."""
    if get(text, row["id"]) == row:
        return text
    text = remove(text, row["id"])
    patches = _parse(text)
    if patches and patches.flow_style:
        at = text.index("[", patches.start_mark.index) + 1
        text = text[:at] + _flow({"insert": [row]}) + (", " if patches.value else "") + text[at:]
    else:
        fields = "\n      ".join(f"{key}: {_flow(value)}" for key, value in row.items())
        indent = " " * patches.start_mark.column if patches else ""
        block = textwrap.indent(f"- insert:\n    - {fields}", indent)
        end = re.search(r"(?m)^\.\.\.(?!\S)", text)  # nothing may follow the mark that ends a document
        at = end.start() if end else len(text)
        text = lines.append(text[:at], block) + text[at:]
    if get(text, row["id"]) != row:
        raise lines.Malformed("the list is written in a way that cannot be edited safely", 1)
    return text


def remove(text: str, row_id: str) -> str:
    while found := _find(text, row_id):
        patches, patch, rows, row = found
        parent, item = (patches, patch) if len(rows.value) == len(patch.value) == 1 else (rows, row)
        first, last = item.start_mark.index, _end(item)
        if parent.flow_style:
            text = text[:first] + re.sub(r"\A\s*, ?", "", text[last:])
        else:
            last += len(re.split(r"[\r\n]", text[last:], maxsplit=1)[0])
            text = lines.cut(text, lines.line_start(text, text.rindex("-", 0, first)), last)
    return text


def _flow(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON is YAML, and its quotes keep any path a string


def _find(text: str, row_id: str) -> tuple[SequenceNode, Node, SequenceNode, Node] | None:
    """Find the YAML row with this id. Returns the list of patches, its patch, that one's rows and the row; or None."""
    if patches := _parse(text):
        for patch in patches.value:
            if isinstance(rows := _field(patch, "insert"), SequenceNode):
                for row in rows.value:
                    if (name := _field(row, "id")) and name.value == row_id:
                        return patches, patch, rows, row
    return None


def _field(node: Node, name: str) -> Node | None:
    fields = node.value if isinstance(node, MappingNode) else []
    return next((value for key, value in fields if key.value == name), None)


def _end(node: Any) -> int:
    """Return where a YAML node's own text ends, before any comments that the parser counts as part of it."""
    if isinstance(node, ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _parse(text: str) -> SequenceNode | None:
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a character it forbids")
        line = mark.line + 1 if mark else lines.line_number(text, getattr(error, "position", 0))
        raise lines.Malformed(f"not valid YAML ({problem})", line) from None
    except (RecursionError, ValueError, OverflowError):
        raise lines.too_complex("YAML") from None
    if root is None or (isinstance(root, ScalarNode) and not root.value):
        return None
    if not isinstance(root, SequenceNode):
        raise lines.Malformed("the file should hold a YAML list", root.start_mark.line + 1)
    return root
