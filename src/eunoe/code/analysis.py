"""A file's bytes to all that the index keeps of it. It depends on nothing else, so any process can do it."""

import io
import json
import re
import zlib
from typing import NamedTuple

from eunoe.code import chunks, languages, outline, scrub, syntax, words
from eunoe.code.outline import Outline
from eunoe.text.redact import MARK


class Analysis(NamedTuple):
    """A row of `contents`, and its postings."""

    digest: str
    language: str
    size: int
    lines: int
    length: int  # in terms
    symbols: int
    has_errors: bool
    imports: str
    parts: bytes
    uses: bytes
    terms: bytes
    text: bytes
    postings: str


class Source(NamedTuple):
    digest: str
    language: str
    data: bytes


def decode(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def analyse_all(sources: list[Source]) -> list[Analysis]:
    return [_analyse(source) for source in sources]


def _analyse(source: Source) -> Analysis:
    text, found, tree = decode(source.data), outline.NONE, None
    if language := languages.BY_NAME.get(source.language):
        tree, _, found = syntax.parse(text.encode(), language)
    text, taken = scrub.scrub(text, None if source.language == "shell" else tree)  # a shell's words are its strings
    found = _without(taken, found, text) if taken else found
    lines = text.split("\n")
    pieces = chunks.split(lines, found.symbols)
    terms = "\n".join([words.of(" ".join(lines[start - 1 : end])) for start, end, _ in pieces])
    return Analysis(
        source.digest,
        source.language,
        len(source.data),
        len(lines) - (not lines[-1]),
        terms.count(" ") - len(pieces),
        len(found.symbols),
        found.has_errors,
        _json(found.imports),
        _packed(_json([found.symbols, pieces])),
        _packed(_json(found.uses)),
        _packed(terms),
        _packed(text),
        words.postings(terms, found),
    )


def _without(taken: list[str], found: Outline, text: str) -> Outline:
    """The outline was made before redaction, and a secret may have parsed as a name."""
    secrets = "\n".join(dict.fromkeys(taken))
    lines = text.split("\n")
    marked = {n: set(re.findall(r"\w+", line)) for n, line in enumerate(lines, 1) if len(line) > 2000 and MARK in line}

    def is_kept(name: str, line: int) -> bool:
        if line in marked:  # too long to search for each of its names
            return marked[line].issuperset(re.findall(r"\w+", name))
        return name in lines[line - 1] or (name not in secrets and MARK not in lines[line - 1])

    return found._replace(
        symbols=[each for each in found.symbols if is_kept(each.name, each.line)],
        imports=[each for each in found.imports if is_kept(each.module, each.line)],
        uses={name: at for name, at in found.uses.items() if is_kept(name, at[0])},
    )


def _packed(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
