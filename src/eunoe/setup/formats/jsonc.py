"""Editing JSON with comments and trailing commas in place, which no maintained library does."""

import json
import re
from typing import Any, NamedTuple

from eunoe.setup.formats import lines

Keys = tuple[str | int, ...]

_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT.pattern})*+", re.DOTALL)
_BLANK = " \t\r\n"
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    value: Any
    start: int  # of its key, or of an array's item
    value_start: int
    end: int
    comma: int | None  # the position of the comma after it


class JsonDocument:
    """An editor of JSON with comments that keeps its layout. `undo` records containers that were empty at first."""

    def __init__(self, text: str, undo: dict[str, str]) -> None:
        self.undo = undo
        self._load(text)

    def get(self, keys: Keys) -> Any:
        value = self._value
        for key in keys:
            if isinstance(key, int):
                value = value[key] if isinstance(value, list) and key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, keys: Keys, value: Any) -> None:
        if (old := self.get(keys)) == value:
            return
        if old is None and not self._has(keys):
            self._add(keys[:-1], keys[-1], value)
        else:
            member = self._member(keys)
            self._splice((member.value_start, member.end, self._render(value, self._indent(member.start))))

    def append(self, keys: Keys, value: Any) -> None:
        self._add(keys, 0, value)

    def remove(self, keys: Keys) -> None:
        if not self._has(keys):
            return
        text, parent = self.text, self._member(keys[:-1])
        members = _members(text, parent.value_start)[0]
        member = self._member(keys)
        index = members.index(member)
        comma_before = members[index - 1].comma if index else None
        gap = text[(comma_before or parent.value_start) + 1 : member.start]
        start = member.start - (len(gap) - len(gap.rstrip(_BLANK)))
        ends_line = text[(member.comma or member.end - 1) + 1 :].lstrip(" \t").startswith(("\r", "\n"))
        if not ends_line and any(comment.startswith("//") for comment in _COMMENT.findall(gap)[-1:]):
            start = member.start  # keep the line end, or what follows would become part of the comment
        comma = member.comma or comma_before
        self._splice((start, member.end, ""), *([(comma, comma + 1, "")] if comma else []))
        if len(members) == 1:
            self._prune(keys[:-1])

    def _prune(self, keys: Keys) -> None:
        """Remove a JSON object or array that has become empty, unless it has comments or was empty before set-up."""
        member = self._member(keys)
        first, last = member.value_start + 1, member.end - 1
        blanks = self.undo.pop(_pointer(keys), None)
        if self.text[first:last].strip(_BLANK):
            return  # it holds comments
        if blanks is not None:
            self._splice((first, last, blanks))
        elif keys:
            self.remove(keys)
        else:
            self._load(lines.cut(self.text, member.start, member.end))

    def _add(self, keys: Keys, key: str | int, value: Any) -> None:
        kind, brackets = (list, "a list") if isinstance(key, int) else (dict, "an object")
        if not self._has(keys):
            whole = [value] if kind is list else {key: value}
            if keys:
                self._add(keys[:-1], keys[-1], whole)
            else:
                self._load(lines.append(self.text, json.dumps(whole, indent=2, ensure_ascii=False)))
            return
        text, parent = self.text, self._member(keys)
        if not isinstance(parent.value, kind):
            raise lines.Malformed(f'"{keys[-1]}" should be {brackets}', lines.line_number(text, parent.start))
        members, end = _members(text, parent.value_start)
        inside = text[parent.value_start + 1 : end - 1]
        at = parent.value_start + 1 + len(inside.rstrip(_BLANK))
        name = "" if kind is list else json.dumps(key, ensure_ascii=False) + ": "
        outer, newline = self._indent(parent.start), lines.line_ending(text)
        indent = self._indent(members[-1].start) if members else outer + self._indent_unit()
        own_line = newline + indent + name + self._render(value, indent)
        if not inside.strip(_BLANK):
            self.undo[_pointer(keys)] = inside
            self._splice((at, end - 1, own_line + newline + outer))
            return
        around = text[parent.value_start : members[-1].start] + text[members[-1].end : end] if members else inside
        new = own_line if "\n" in around or "\r" in around else f" {name}{json.dumps(value, ensure_ascii=False)}"
        if not members:
            self._splice((at, at, new))
        elif members[-1].comma:
            self._splice((at, at, new + ","))
        else:
            self._splice((members[-1].end, at, "," + text[members[-1].end : at] + new))

    def _has(self, keys: Keys) -> bool:
        parent = self.get(keys[:-1])
        return self.get(keys) is not None or (bool(keys) and isinstance(parent, dict) and keys[-1] in parent)

    def _member(self, keys: Keys) -> _Member:
        member = _Member("", self._value, self._start, self._start, self._end, None)
        for key in keys:
            # Of a key that is given twice, hosts read the last.
            member = next(each for each in reversed(_members(self.text, member.value_start)[0]) if each.key == key)
        return member

    def _indent(self, position: int) -> str:
        line = self.text[lines.line_start(self.text, position) : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_unit(self) -> str:
        indented = re.search(r'[\r\n]([ \t]+)"', self.text)
        return indented[1] if indented else "  "

    def _render(self, value: Any, indent: str) -> str:
        rendered = json.dumps(value, indent=self._indent_unit(), ensure_ascii=False)
        return rendered.replace("\n", lines.line_ending(self.text) + indent)

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        """Replace the document's text and parse it. Raises `Malformed` unless it is one JSON object, or blank."""
        self.text, self._start = text, _skip_blanks(text, 0)
        self._value: Any = None
        self._end = self._start
        if self._start < len(text):
            try:
                self._value, self._end = _parse_value(text, self._start)
            except (RecursionError, ValueError):
                raise lines.too_complex("JSON") from None
            if (rest := _skip_blanks(text, self._end)) < len(text):
                raise _malformed("there is more after the end of the JSON", text, rest)
            if not isinstance(self._value, dict):
                raise _malformed("the file should hold one JSON object", text, self._start)


def _pointer(keys: Keys) -> str:
    return "/" + "/".join(map(str, keys))


def _malformed(problem: str, text: str, position: int) -> lines.Malformed:
    return lines.Malformed(problem, lines.line_number(text, min(position, len(text.rstrip()))))


def _skip_blanks(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _parse_value(text: str, start: int) -> tuple[Any, int]:
    """Parse the JSON value at `start`, which may hold comments, and return it with the position of its end."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if not text.startswith(("{", "["), start):
            raise _malformed(f"not valid JSON ({error.msg.lower().removesuffix(' at')})", text, error.pos) from None
    members, end = _members(text, start)
    return ([each.value for each in members] if text[start] == "[" else {each.key: each.value for each in members}), end


def _members(text: str, start: int) -> tuple[list[_Member], int]:
    close = "]" if text[start] == "[" else "}"
    members: list[_Member] = []
    at = _skip_blanks(text, start + 1)
    while not text.startswith(close, at):
        key, value_start = len(members), at
        if close == "}":
            if not text.startswith('"', at):
                raise _malformed("not valid JSON (expecting a name in double quotes)", text, at)
            key, colon = _parse_value(text, at)
            if not text.startswith(":", colon := _skip_blanks(text, colon)):
                raise _malformed("not valid JSON (expecting a colon)", text, colon)
            value_start = _skip_blanks(text, colon + 1)
        value, end = _parse_value(text, value_start)
        after = _skip_blanks(text, end)
        if not text.startswith((",", close), after):
            raise _malformed(f"not valid JSON (expecting a comma or {close})", text, after)
        comma = after if text[after] == "," else None
        members.append(_Member(key, value, at, value_start, end, comma))
        at = _skip_blanks(text, after + 1) if comma else after
    return members, at + 1
