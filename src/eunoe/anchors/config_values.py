"""Finding the value of a setting in a config file or a call, by regex, and comparing values."""

import math
import re

from eunoe.anchors.source_file import SourceFile

LITERAL = r"""-?\d[\w.]*|"[^"]*"|'[^']*'|(?i:true|false|none|null|nil)"""
_VALUE = r"""("[^"\n]*"|'[^'\n]*'|[^\s,;)}\]]+)"""
_KINDS = (r"-?\d+(?:\.\d+)*", "true|false", "none|null|nil")
_SCALES = (60, 100, 1000, 1024, 3600, 60_000, 86_400, 10**6, 1 << 20, 3_600_000, 86_400_000, 10**9, 1 << 30)


def find_values(source: SourceFile, name: str) -> dict[int, str]:
    """Return the values assigned to a name in a file, by line. `db.pool_size` may also be `pool_size` under `db`."""
    pattern = rf"""(?<![\w-]){re.escape(name)}["']?\??(?:: ?[\w.\[\]|]+ ?=|\s*(?:[:=]|=>|:=))\s*(?![=>]){_VALUE}"""
    lines = source.find(name)[:200]
    found = ((line, re.search(pattern, source.code_lines[line - 1][:2000])) for line in lines)
    return {line: each[1] for line, each in found if each} if lines else _nested_values(source, name)


def _nested_values(source: SourceFile, name: str) -> dict[int, str]:
    outer, _, key = name.rpartition(".")
    if not (owner := outer.rpartition(".")[2]) or not source.contains(key):
        return {}
    opens = rf"""{re.escape(owner)}["']?\s*(?::\s*$|[:=]\s*\{{|\]\s*$)"""
    start = next((line for line in source.find(owner) if re.search(opens, source.code_lines[line - 1][:2000])), 0)
    table = range(start, _table_end(source, start)) if start else ()
    return dict([(line, value) for line, value in find_values(source, key).items() if line in table][:1])


def _table_end(source: SourceFile, start: int) -> int:
    """Return the line after a config section: the next `[heading]`, or the next no more indented than `start`."""
    opening, *rest = source.code_lines[start - 1 :]
    depth = len(opening) - len(opening.lstrip())
    closes = r"\s*\[" if opening.lstrip().startswith("[") else rf"\s{{0,{depth}}}\S"
    return start + 1 + next((n for n, line in enumerate(rest) if re.match(closes, line)), len(rest))


def normalise(value: str) -> str:
    """Return a value without quotes, capitals, digit separators or type suffix, so that two can be compared."""
    bare = re.sub(r"^(-?[\d_.]+)(?:[lfdn]|[uif]\d\d|[ui]size)$", r"\1", value.strip().strip("\"'`").lower())
    return re.sub(r"(?<=\d)[_,](?=\d)|\.0+$", "", bare)


def ungroup_digits(text: str) -> str:
    """Rewrite 30,000 and 30_000 as 30000."""
    return re.sub(r"(?<=\d)[_,](?=\d{3})", "", text)


def occurs_in(value: str, text: str) -> bool:
    """Return whether a text states a value as a whole word or number, however either is quoted or grouped."""
    wanted = re.escape(normalise(value))
    return bool(wanted and re.search(rf"(?<![\w.]){wanted}(?![\d_]|\.\d)", ungroup_digits(text.lower())))


def are_comparable(stated: str, actual: str) -> bool:
    """Return whether two values seem to have the same type and unit. "on" and `True` do not, nor do 30 and 30000."""
    if actual[0] in "\"'":
        return stated[0] in "\"'"
    both = normalise(stated), normalise(actual)
    if all(re.fullmatch(r"\d+(?:\.\d+)?", each) for each in both):
        low, high = sorted(map(float, both))
        return not any(math.isclose(low * scale, high) for scale in _SCALES)
    return any(all(re.fullmatch(kind, each) for each in both) for kind in _KINDS)
