"""What happened to each function and constant between two releases, by Python's own parser. It shares no code with
Eunoe, so that it can judge it."""

import ast
import copy
from collections import defaultdict
from typing import NamedTuple

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


class Forms(NamedTuple):
    """A function, with less and less of what does not change its behaviour."""

    same: str
    format: str
    doc: str
    types: str
    nameless: str
    size: int


class Fate(NamedTuple):
    kind: str
    to: tuple[str, str] | None = None  # the file and the name that it went to


def read(folder):
    """Functions and constants, each by file and qualified name."""
    functions, constants = defaultdict(list), defaultdict(list)
    for path in sorted(folder.rglob("*.py")):
        text, file = path.read_text(encoding="utf-8"), path.relative_to(folder).as_posix()
        lines = text.split("\n")
        for name, node in _definitions(ast.parse(text), ""):
            if isinstance(node, FUNCTIONS):
                first = min(each.lineno for each in [node, *node.decorator_list])
                functions[file, name].append(_forms(node, "\n".join(lines[first - 1 : node.end_lineno])))
            else:
                constants[file, name].append(ast.dump(node))
    joined = {key: Forms(*map(_join, zip(*forms, strict=True))) for key, forms in functions.items()}
    return joined, dict(constants)


def fates(old, new):
    (before, old_constants), (after, new_constants) = read(old), read(new)
    left, arrived = ({key: a[key] for key in a.keys() - b.keys()} for a, b in ((before, after), (after, before)))
    found = {
        key: Fate(next((Forms._fields[n] for n in range(4) if forms[n] == after[key][n]), "body"))
        for key, forms in before.items()
        if key in after
    }
    found |= {key: _whereabouts(key, left, arrived) for key in left}
    kept = old_constants.keys() & new_constants.keys()
    return found | {key: Fate("const" if old_constants[key] != new_constants[key] else "same const") for key in kept}


def _whereabouts(key, left, arrived):
    forms, own = left[key], key[1].rpartition(".")[2]
    named = [other for other in arrived if other[1] == key[1]]
    if len(named) == 1 and sum(other[1] == key[1] for other in left) == 1:
        return Fate("moved" if arrived[named[0]].types == forms.types else "moved and edited", named[0])
    twins = [other for other in arrived if arrived[other].nameless == forms.nameless]
    if len(twins) == 1 and forms.size >= 20 and sum(other.nameless == forms.nameless for other in left.values()) == 1:
        return Fate("reparented" if twins[0][1].rpartition(".")[2] == own else "renamed", twins[0])
    return Fate("unclear" if twins or any(other[1].rpartition(".")[2] == own for other in arrived) else "deleted")


def _definitions(node, prefix):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield prefix + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from _definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.Assign | ast.AnnAssign) and child.value:
            for target in child.targets if isinstance(child, ast.Assign) else [child.target]:
                if isinstance(target, ast.Name) and target.id.isupper():
                    yield prefix + target.id, child.value
        elif isinstance(child, ast.stmt | ast.ExceptHandler):
            yield from _definitions(child, prefix)


def _forms(function, source):
    dumps, function = [ast.dump(function)], copy.deepcopy(function)
    for node in ast.walk(function):
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    dumps.append(ast.dump(function))
    dumps.append(ast.dump(function := _Untyped().visit(function)))
    function.name = ""
    return source, *dumps, ast.dump(function), sum(1 for _ in ast.walk(function))


def _join(values):
    return sum(values) if isinstance(values[0], int) else "\n".join(values)


class _Untyped(ast.NodeTransformer):
    def generic_visit(self, node):
        if isinstance(node, ast.AnnAssign):
            return node.value and ast.Assign([node.target], self.visit(node.value))
        for field in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, field, None)
        return super().generic_visit(node)
