"""Tokenizing source text into terms, and building the postings that the index keeps for a file."""

import re
from collections import Counter
from typing import Literal

from eunoe.code import languages
from eunoe.code.outline import Outline
from eunoe.text import terms

PostingKind = Literal["t", "n", "d", "u", "i"]  # in the text, in a defined name; whole names: defined, used, imported

_TO_SPACES = bytes(byte if chr(byte).isalnum() or byte > 127 or byte == ord("_") else 32 for byte in range(256))
_STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # BM25 can hardly tell the counts between these
_ROUNDED = [0, *(max(step for step in _STEPS if step <= count) for count in range(1, _STEPS[-1] + 1))]


class _Terms(dict[bytes, str]):
    """A cache of each word's terms. Source repeats its words, so nearly every one is a hit."""

    def __missing__(self, word: bytes) -> str:
        if len(self) > 100_000:
            self.clear()
        found = [each for each in terms.words(word.decode(errors="replace")) if not each.isdigit() or len(each) > 2]
        self[word] = joined = "".join(f"{stem} " for stem in stems(found))
        return joined


_TERMS = _Terms()


def stems(found: list[str]) -> list[str]:
    """Stem words, except that `settings` does not become `set`, which is in every file."""
    pairs = zip(found, terms.stems(found), strict=True)
    return ["setting" if stem == "set" and word.startswith("setting") else stem for word, stem in pairs]


def tokenize(text: str) -> str:
    """Return a text's terms in order, each between spaces, so that `str.count` finds a term or a phrase."""
    return " " + "".join(map(_TERMS.__getitem__, text.encode(errors="replace").translate(_TO_SPACES).split()))


def name_key(name: str) -> str:
    """Return the key under which a whole name is looked up: `get_user` and `getUser` have the same."""
    return name.lower() if name.isalnum() else "".join(filter(str.isalnum, name)).lower() or "0"


def module_name(path: str) -> str:
    """Return what a file is called in an import. `cart/index.js` goes by its folder's name."""
    parts = re.split(r"[/.:\\]+", path.strip("<>.:*"))
    if len(parts) > 1 and (languages.detect(path) or "/" in path.rpartition(".")[0]):
        parts.pop()
    return parts[-2] if len(parts) > 1 and parts[-1] in languages.INDEX_STEMS else parts[-1]


def postings(chunk_terms: str, outline: Outline) -> str:
    """Return a file's FTS5 tokens: its terms with counts (`cart_t3`), and the names it defines, imports or uses."""
    in_names = tokenize(" ".join(symbol.name for symbol in outline.symbols))
    found = [
        f"{term}_{kind}{_ROUNDED[count] if count < _STEPS[-1] else _STEPS[-1]}"
        for kind, text in (("t", chunk_terms), ("n", in_names))
        for term, count in Counter(text.split()).items()
    ]
    imported = (name for each in outline.imports for name in (module_name(each.module), each.name) if name)
    found += dict.fromkeys(f"{name_key(symbol.name)}_d" for symbol in outline.symbols)
    found += dict.fromkeys(f"{name_key(name)}_i" for name in imported)
    return " ".join(found + [f"{name_key(name)}_u" for name in outline.uses])
