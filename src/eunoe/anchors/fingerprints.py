"""Tokenizing a definition for its fingerprint, ignoring layout, comments, annotations and quote style."""

import re

from tree_sitter import Node

_PUNCTUATION = {"(", ")", ",", ";", "\n", "line_continuation", "empty_statement"}
_TUPLES = {"tuple", "expression_list", "tuple_pattern", "pattern_list", "tuple_expression"}
_STRINGS = {"string", "concatenated_string", "string_literal", "interpreted_string_literal", "raw_string_literal"}
_NUMBERS = {"integer", "float", "number", "int_literal", "float_literal", "integer_literal", "number_literal"}
# Where types are optional. In the other languages they are part of what the code does.
_ANNOTATIONS = {
    "python": {"type", "type_parameter", "->"},
    "javascript": {"type_annotation", "type_parameters", "type_arguments", "type_predicate_annotation"},
}
_ANNOTATED = {"typed_parameter", "typed_default_parameter", "assignment"}
_TYPES = {"interface_declaration", "type_alias_declaration", "type_alias_statement"}
_ESCAPES = {"\n": "", "'": "'", '"': '"', "n": "\n", "t": "\t", "\\": "\\"}


def tokens(root: Node, family: str) -> list[tuple[str, int]]:
    """Return a syntax node's tokens with their rows. Added brackets show nesting, so that leaving an `if` counts."""
    dropped = _PUNCTUATION | (set() if root.type in _TYPES else _ANNOTATIONS.get(family, set()))
    found: list[tuple[str, int]] = []
    stack: list[Node | None] = [root]
    while stack:
        if (node := stack.pop()) is None:
            found.append((")", found[-1][1]))
            continue
        kind, row = node.type, node.start_point[0]
        if kind in _STRINGS:
            found.append((f'"{_string_value(node, family)}', row))
        elif not node.child_count:
            found.append((_leaf_text(node, kind), row))
        else:
            children = [child for child in node.children if child.type not in dropped and not _is_comment(child)]
            if family == "python":
                children = _without_python_extras(node, children)
            # A node around one child adds nothing: so `x => x` is `(x) => x`. But `(a,)` is not `a`.
            if len(children) != 1 or (kind in _TUPLES and b"," in (node.text or b"")):
                found.append(("(," if kind in _TUPLES else "(", row))
                stack.append(None)
            stack += reversed(children)
    return found


def _is_comment(node: Node) -> bool:
    kind = node.type
    if kind in ("jsx_text", "jsx_expression"):  # a formatter breaks text anywhere, and writes `{" "}` where it does
        return bool(re.fullmatch(rb"""\s*|\{(?:["'] ["']|\s*/\*.*\*/\s*)\}""", node.text or b"", re.DOTALL))
    return kind.endswith("comment")


def _without_python_extras(node: Node, children: list[Node]) -> list[Node]:
    if node.type in _ANNOTATED:
        return [child for child in children if child.type != ":"]
    if node.type == "block" and children and children[0].type == "expression_statement":
        return children[1:] if children[0].children[0].type in _STRINGS and children[0].child_count == 1 else children
    return children


def _leaf_text(node: Node, kind: str) -> str:
    text = (node.text or b"").decode(errors="replace")
    if kind in _NUMBERS:
        return re.sub(r"^\.", "0.", re.sub(r"(\.\d*?)0+$", r"\1", text.lower().replace("_", "")))
    return " ".join(text.split())


def _string_value(node: Node, family: str) -> str:
    """Return a string's value, however it is quoted, escaped or broken over lines."""
    if node.type == "concatenated_string":
        parts = [_string_value(child, family) for child in node.named_children if child.type in _STRINGS]
        return max((part[0] for part in parts), default=" ") + "".join(part[1:] for part in parts)
    text = (node.text or b"").decode(errors="replace")
    if not (found := re.fullmatch(r"""(?s)([A-Za-z]{0,2})("{3}|'{3}|["'`])(.*)\2""", text)):
        return f" {text}"
    prefix, body = found[1].lower(), found[3]
    if "r" not in prefix and found[2] != "`":
        body = re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), body)
    if "f" in prefix:  # the code inside may have changed its quotes or spaces too
        body = re.sub(r"\{[^{}]*\}", lambda inside: inside[0].replace("'", '"').replace(" ", ""), body)
    is_filled_in = ("f" in prefix and "{" in body) or (family == "shell" and "$" in body and found[2] == '"')
    return ("b" if "b" in prefix else "f" if is_filled_in else " ") + body
