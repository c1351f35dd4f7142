"""Find the words that a text shares with others, by word n-grams, so that moved passages count too."""

import string
from collections.abc import Iterable, Iterator, Sequence

from eunoe.text import excision

NGRAM_SIZE = 3  # consecutive words by which a passage is recognised in another text
_EDGE = [""] * (NGRAM_SIZE - 1)

Ngram = tuple[str, ...]


def words(text: str) -> list[str]:
    """Split a text at spaces into words, without the case and the outer punctuation that an edit nearby may change."""
    return [token[0].strip(string.punctuation).casefold() or token[0] for token in excision.tokens(text)]


def ngrams(sequence: Sequence[str]) -> Iterator[tuple[int, Ngram]]:
    """Yield each run of three words with its position. The ends are padded, so that every word is in three runs."""
    padded = [*_EDGE, *sequence, *_EDGE]
    for n in range(len(padded) - NGRAM_SIZE + 1):
        yield n - len(_EDGE), tuple(padded[n : n + NGRAM_SIZE])


def ngrams_in(texts: Iterable[str]) -> set[Ngram]:
    return {run for text in texts for _, run in ngrams(words(text))}


def unmatched_positions(sequence: Sequence[str], known: set[Ngram]) -> set[int]:
    """Return the positions of the words that are in none of the known n-grams."""
    covered = {start + n for start, run in ngrams(sequence) if run in known for n in range(NGRAM_SIZE)}
    return set(range(len(sequence))) - covered


def keep_shared(text: str, other: str) -> str:
    """Return a text with the erasure mark in place of each word or run of words that `other` does not have."""
    pieces = excision.tokens(text)
    spelled = {token[0].strip(string.punctuation) for token in excision.tokens(other)}
    # A password may differ from its successor only in case.
    absent = {n for n, piece in enumerate(pieces) if piece[0].strip(string.punctuation) not in spelled}
    return excision.cut(text, pieces, absent | unmatched_positions(words(text), ngrams_in([other])))
