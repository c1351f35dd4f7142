"""Summarising what an index covers, and what it leaves out."""

import json
from collections import Counter
from typing import NamedTuple

from eunoe.code import reply_limits
from eunoe.code.index import Index

_EXAMPLES = 3


class PathGroup(NamedTuple):
    """A count of paths, with a few examples."""

    number: int
    examples: list[str]


class IndexStatus(NamedTuple):
    """The totals of a code index and what it leaves out, which `eunoe code status` shows."""

    root: str
    indexed: bool
    files: int
    bytes: int
    symbols: int
    languages: dict[str, int]  # files; `text` for those that are searched by their words alone
    parsed: int  # files that were parsed just now
    left_out: dict[str, PathGroup]  # by reason. A folder counts as one
    with_syntax_errors: PathGroup


def summarise(index: Index) -> IndexStatus:
    sql = "SELECT c.id, language, symbols, has_errors FROM json_each(?) CROSS JOIN contents c ON c.id = value"
    by_language, symbols, broken = Counter[str](), 0, []
    for id, language, count, has_errors in index.db.run(sql, json.dumps(list(index.copies))):
        files = index.copies[id]
        by_language[language or "text"] += len(files)
        symbols += count * len(files)
        broken += [file.path for file in files if has_errors]
    reasons: dict[str, list[str]] = {}
    for path, reason in index.left_out.items():
        reasons.setdefault(reason, []).append(path)
    languages = dict(sorted(by_language.items(), key=lambda each: (-each[1], each[0])))
    left_out = {reason: _group(paths) for reason, paths in sorted(reasons.items())}
    totals = len(index.files), sum(file.size for file in index.files.values()), symbols
    return IndexStatus(index.root, not index.pending, *totals, languages, index.parsed, left_out, _group(broken))


def _group(paths: list[str]) -> PathGroup:
    shallowest = sorted(paths, key=lambda path: (path.count("/"), path))[:_EXAMPLES]
    return PathGroup(len(paths), [reply_limits.clip(path, 200) for path in shallowest])
