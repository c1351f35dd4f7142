"""Parsing, redacting and tokenizing a file's bytes into what the index stores. It needs no database."""

import json
import re
import zlib
from typing import NamedTuple

from eunoe.code import chunks, languages, outline_parser, source_redaction, tokenizer
from eunoe.code.outline import Outline
from eunoe.text import encoding
from eunoe.text.redact import MARK


class Analysis(NamedTuple):
    """What the index stores for one file's content: a row of `contents`, followed by its full-text tokens."""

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


class Content(NamedTuple):
    """A file's bytes, waiting to be analysed."""

    digest: str
    language: str
    data: bytes


def analyse_all(sources: list[Content]) -> list[Analysis]:
    return [_analyse(source) for source in sources]


def _analyse(source: Content) -> Analysis:
    text = encoding.to_unix_newlines(encoding.decode(source.data, "replace"))
    found, tree = Outline([], [], {}), None
    if language := languages.BY_NAME.get(source.language):
        tree, _, found = outline_parser.parse(text.encode(), language)
    tree = None if source.language == "shell" else tree  # a shell's words are its strings, not names
    text, redacted = source_redaction.redact_source(text, tree)
    found = _without_secrets(redacted, found, text) if redacted else found
    lines = text.split("\n")
    pieces = chunks.split(lines, found.symbols)
    terms = "\n".join([tokenizer.tokenize(" ".join(lines[start - 1 : end])) for start, end, _ in pieces])
    line_count, length = len(lines) if lines[-1] else len(lines) - 1, terms.count(" ") - len(pieces)
    facts = source.digest, source.language, len(source.data), line_count, length, len(found.symbols), found.has_errors
    parts, uses = _compress(_json([found.symbols, pieces])), _compress(_json(found.uses))
    postings = tokenizer.postings(terms, found)
    return Analysis(*facts, _json(found.imports), parts, uses, _compress(terms), _compress(text), postings)


def _without_secrets(redacted: list[str], found: Outline, text: str) -> Outline:
    """Drop the names that were redacted from an outline, since a secret may have parsed as a name."""
    secrets = "\n".join(dict.fromkeys(redacted))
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


def _compress(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
