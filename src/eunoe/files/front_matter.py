"""Front matter: the three keys that Eunoe reads, among any others.

Hooks cannot afford a YAML library. This reads what YAML would of those keys, and also what people type that YAML
refuses, such as a colon inside a description.
"""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from eunoe import settings

_KEYS = {"description": "description", "limit": "limit", "readonly": "read_only"}


class FrontMatter(NamedTuple):
    """A file's parsed front matter, with what is wrong with it."""

    text: str = ""  # as written, with its fences
    description: str = ""
    limit: int | None = None  # characters of the body
    read_only: bool = False  # also when it cannot be told
    problems: tuple[str, ...] = ()


class _Field(NamedTuple):
    name: str
    start: int
    stop: int  # the lines that it has
    value: str


def parse(text: str) -> FrontMatter:
    """Parse the front matter at the start of a text that has Unix line ends."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return FrontMatter()
    last = next((n for n in range(first + 1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    if last is None:
        return FrontMatter(read_only=True, problems=("its front matter has no closing --- line",))
    values, problems = dict[str, str](), []
    for field in _known_fields(lines[:last]):
        if field.name in values:
            problems.append(f"{field.name} is given twice")
        if field.name != "read_only" or settings.parse_bool(values.get(field.name) or False) is False:
            values[field.name] = field.value
    if (read_only := settings.parse_bool(values.get("read_only") or False)) is None:
        problems.append("read_only must be true or false")
    limit = re.fullmatch(r"\d{1,3}(?:[,_ ]\d{3}){1,2}|\d{1,9}", values.get("limit", ""))
    if values.get("limit") and not limit:
        problems.append("limit must be a whole number of characters")
    written = "\n".join([*lines[: last + 1], ""])[: len(text)]
    description = " ".join(values.get("description", "").split())
    characters = int(re.sub(r"\D", "", limit[0])) if limit else None
    return FrontMatter(written, description, characters, read_only is not False, tuple(problems))


def with_description(front: FrontMatter, description: str) -> str:
    """Return the front matter's text with this description, and every other line as it was."""
    lines = (front.text or "---\n---\n").split("\n")
    is_plain = re.fullmatch(r"[^\W\d_][\w ,.;'()/-]* [\w ,.;'()/-]*", description)  # one word may be a YAML value
    line = f"description: {description if is_plain else json.dumps(description, ensure_ascii=False)}"
    after_fence = next(n for n, each in enumerate(lines) if each.strip()) + 1
    spans = [(each.start, each.stop) for each in _known_fields(lines) if each.name == "description"]
    start, stop = spans[-1] if spans else (after_fence, after_fence)
    lines[start:stop] = [" " * _margin(lines) + line]
    return "\n".join(lines)


def _margin(lines: list[str]) -> int:
    """Return the indentation of the first line after the opening fence."""
    written = [line for line in lines if line.strip() and line.lstrip()[0] != "#"]
    return _indent(written[1]) if written[1:] else 0


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _known_fields(lines: list[str]) -> list[_Field]:
    found, margin = [], _margin(lines)
    for start, line in enumerate(lines):
        name, colon, value = line.partition(":")
        is_key = colon and _indent(line) <= margin and not name.lstrip().startswith("-")
        if is_key and (known := _KEYS.get(re.sub(r"""[\s"'_-]""", "", name.lower()))):
            stop = start + 1
            for n in range(stop, len(lines)):
                if lines[n].strip():
                    if _indent(lines[n]) <= margin:
                        break
                    stop = n + 1
            found.append(_Field(known, start, stop, _parse_yaml_scalar([value, *lines[start + 1 : stop]])))
    return found


def _parse_yaml_scalar(lines: list[str]) -> str:
    if re.fullmatch(r"\s*[|>][-+\d]{0,2}\s*(#.*)?", lines[0]):
        return " ".join(lines[1:]).strip()
    whole = "\n".join(line.strip() for line in lines).strip()
    if found := re.fullmatch(r"'((?:[^']|'')*+)'\s*(?:#.*\s*)*+", whole):
        return found[1].replace("''", "'")
    if found := re.fullmatch(r'"((?:[^"\\]|\\[\s\S])*+)"\s*(?:#.*\s*)*+', whole):
        with suppress(ValueError):  # YAML's escapes are JSON's, and a few more
            spelled = re.sub(r"\\(x|[\s\S])", _as_json, found[1])
            return str(json.loads(f'"{spelled}"', strict=False)).encode(errors="replace").decode()
        return found[1]
    plain = " ".join(re.split(r"(?:^|\s)#", line)[0] for line in whole.split("\n")).strip()
    return "" if plain in ("~", "null") else plain


def _as_json(escape: re.Match[str]) -> str:
    return {"x": "\\u00", "\n": "", " ": " "}.get(escape[1], escape[0])
