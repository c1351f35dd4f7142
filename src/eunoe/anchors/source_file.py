"""Reading one version of a file for anchors: its definitions, the lines that hold a quote, and its MinHash sketch."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from tree_sitter import Node

from eunoe.anchors import fingerprints
from eunoe.code import languages, outline_parser, source_redaction
from eunoe.code.outline import Symbol
from eunoe.store.database import digest
from eunoe.text import encoding

_TOKEN = re.compile(r"""\w+|[^\w\s"'`,;]""")
_SKETCH = 48  # hashes that stand for a file
_COMMENT = r"(?m)(?:^|(?<=\s))(?:#|//|--)(?: [^\n]*|$)"  # in what has no parser
PROSE = ("md", "mdx", "rst", "txt", "adoc", "rdoc", "markdown")


class Fingerprinted(NamedTuple):
    """All that a file defines under one full name, such as a function's overloads, with one fingerprint."""

    symbol: Symbol
    fingerprint: str  # of its value if it has one, and otherwise of all but its name
    text: str  # the lines that count
    lines: list[int]  # their numbers
    size: int  # in tokens


class SourceFile:
    """One version of one file, redacted and parsed at first use."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self._language = path, languages.detect(path, data)
        self._raw = encoding.to_unix_newlines(encoding.decode(data, "replace"))
        self.size, self._ignores_case = len(data), languages.extension(path) == "sql"
        self._defined: dict[str, Fingerprinted] = {}

    def contains(self, word: str, *, is_pattern: bool = False) -> bool:
        """Return whether the raw text, comments included, has a word or a pattern. It needs no parsing."""
        return bool(re.search(word, self._raw)) if is_pattern else word in self._raw

    @property
    def lines(self) -> list[str]:
        return self._parsed[0]

    @property
    def is_broken(self) -> bool:
        parsed = self._parsed[1]
        return bool(parsed and parsed.outline.has_errors)

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """The file's definitions by full name."""
        return {name: definitions[0].symbol for name, definitions in self._definitions.items()}

    def defined(self, full_name: str) -> Fingerprinted:
        """Return the text and the fingerprint of what is defined under a full name."""
        if full_name not in self._defined:
            definitions, family = self._definitions[full_name], self._language.family if self._language else ""
            symbol, tokens = definitions[0].symbol, []
            is_value = symbol.kind in ("constant", "variable")
            for each in definitions:
                tokens += fingerprints.tokens(each.value if is_value and each.value else each.node, family)
                # The parser is spared long tables of numbers, and macros that it cannot read.
                if (written := self._bytes[each.node.start_byte : each.node.end_byte]) != each.node.text:
                    tokens.append((space_tokens(written.decode(errors="replace")), each.node.start_point[0]))
            rows = sorted({row for text, start in tokens for row in range(start, start + text.count("\n") + 1)})
            rows = [row for row in rows if row < len(self.lines)]
            text = "\n".join(self.lines[row].strip() for row in rows)
            if is_value:
                text = b"\n".join(each.value.text or b"" for each in definitions if each.value).decode(errors="replace")
            # Its own name is masked, so that it is recognised after a rename.
            plain = ["@" if token == symbol.name and not is_value else token for token, _ in tokens]
            self._defined[full_name] = Fingerprinted(symbol, digest(*plain), text, [n + 1 for n in rows], len(plain))
        return self._defined[full_name]

    def find(self, quoted: str) -> list[int]:
        """Return the lines on which a piece of code starts, whatever its spacing and quotes, outside comments."""
        wanted, tokens = _wanted(quoted.lower() if self._ignores_case else quoted)
        if not tokens or not (self._ignores_case or all(token in self._raw for token in tokens)):
            return []
        (text, starts), lines, at = self._spaced, list[int](), 0
        while (at := text.find(wanted, at)) >= 0:
            line = bisect_right(starts, at + 1)
            lines.append(line)
            at = starts[line] - 1 if line < len(starts) else len(text)
        return lines

    @cached_property
    def code_lines(self) -> list[str]:
        """The file's lines with the comments blanked."""
        lines, parsed = self._parsed
        if not parsed:
            is_prose = languages.extension(self.path) in PROSE
            return lines if is_prose else re.sub(_COMMENT, "", "\n".join(lines)).split("\n")
        data = bytearray(self._bytes)
        for opening in re.finditer(rb"#|//|/\*|\"\"\"|'''", self._bytes):
            if data[opening.start()] != 32 and (node := _comment_at(parsed.root, opening.start())):
                data[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", data[node.start_byte : node.end_byte])
        return data.decode(errors="replace").split("\n")

    @cached_property
    def sketch(self) -> str:
        """A MinHash sample of the file's code, to recognise it after a move. Its hashes are too short to leak code."""
        return " ".join(f"{each:x}" for each in sorted(_shingles("\n".join(self.code_lines)))[:_SKETCH])

    def overlap(self, sketch: str) -> float:
        """Return the share of another file's MinHash sketch that is in this file's code, from 0 to 1."""
        return sketch_overlap(sketch, _shingles("\n".join(self.code_lines)))

    def raw_shingles(self) -> "array[int]":
        """Return a hash of each run of three words in the file, without parsing it, for comparing many files."""
        return array("I", _shingles(self._raw))

    @cached_property
    def _parsed(self) -> tuple[list[str], outline_parser.Parsed | None]:
        parsed = self._language and outline_parser.parse(self._raw.encode(), self._language)
        is_shell = self._language and self._language.family == "shell"
        text, redacted = source_redaction.redact_source(self._raw, parsed.root if parsed and not is_shell else None)
        if redacted and self._language:
            parsed = outline_parser.parse(text.encode(), self._language)
        return text.split("\n"), parsed

    @cached_property
    def _bytes(self) -> bytes:
        return "\n".join(self.lines).encode()

    @cached_property
    def _definitions(self) -> dict[str, list[outline_parser.DefinitionNode]]:
        found: dict[str, list[outline_parser.DefinitionNode]] = {}
        parsed = self._parsed[1]
        for each in parsed.definitions if parsed else ():
            if each.symbol.kind != "prototype":
                found.setdefault(each.symbol.full_name, []).append(each)
        return found

    @cached_property
    def _spaced(self) -> tuple[str, list[int]]:
        pieces = [space_tokens(line.lower() if self._ignores_case else line)[:-1] for line in self.code_lines]
        return "".join(pieces) + " ", list(accumulate(map(len, pieces[:-1]), initial=1))


@lru_cache(1024)
def _wanted(quoted: str) -> tuple[str, list[str]]:
    """Return quoted code with single spaces between its tokens, and its distinct tokens, longest first."""
    spaced = space_tokens(quoted)
    return spaced, sorted(set(spaced.split()), key=len, reverse=True)


def space_tokens(code: str) -> str:
    """Return some code's tokens, each between single spaces, without quotes, commas or semicolons."""
    return f" {' '.join(tokens)} " if (tokens := _TOKEN.findall(code)) else " "


def sketch_overlap(sketch: str, shingles: Iterable[int]) -> float:
    """Return the share of a MinHash sketch's hashes that are among a file's shingles, from 0 to 1."""
    wanted = {int(each, 16) for each in sketch.split()}
    return len(wanted.intersection(shingles)) / len(wanted) if wanted else 0


def _shingles(text: str) -> set[int]:
    """Return a checksum of each run of three words, which no formatter changes."""
    words = re.findall(r"\w+", text)
    return {crc32(" ".join(run).encode()) >> 12 for run in zip(words, words[1:], words[2:], strict=False)}


def _comment_at(root: Node, offset: int) -> Node | None:
    node = root.descendant_for_byte_range(offset, offset + 1)
    if node and node.type == "string_start" and (string := node.parent) and string.parent:
        return string if string.parent.type == "expression_statement" else None  # a docstring
    while node and not node.type.endswith("comment") and node.start_byte == offset:
        node = node.parent
    return node if node and node.type.endswith("comment") else None
