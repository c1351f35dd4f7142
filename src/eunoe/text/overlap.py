"""Find the words that a text shares with others, by word n-grams, so that moved passages count too."""

import string
from collections.abc import Iterable, Iterator, Sequence

from eunoe.text import cutting

RUN = 3  # consecutive words by which a passage is recognised in another text
_EDGE = [""] * (RUN - 1)

Run = tuple[str, ...]


def words(text: str) -> list[str]:
    """Return the text's `cutting.tokens`, without the case and punctuation that an edit nearby may change."""
    return [token[0].strip(string.punctuation).casefold() or token[0] for token in cutting.tokens(text)]


def runs(sequence: Sequence[str]) -> Iterator[tuple[int, Run]]:
    """Yield each n-gram of these `words` with its position. They are padded, so that every word is in as many."""
    padded = [*_EDGE, *sequence, *_EDGE]
    for n in range(len(padded) - RUN + 1):
        yield n - len(_EDGE), tuple(padded[n : n + RUN])


def runs_in(texts: Iterable[str]) -> set[Run]:
    return {run for text in texts for _, run in runs(words(text))}


def outside(sequence: Sequence[str], known: set[Run]) -> set[int]:
    """Return the positions of the words that are in none of the known n-grams."""
    covered = {start + n for start, run in runs(sequence) if run in known for n in range(RUN)}
    return set(range(len(sequence))) - covered


def keep_shared(text: str, other: str) -> str:
    """Cut from a text whatever another does not have."""
    pieces = cutting.tokens(text)
    spelled = {token[0].strip(string.punctuation) for token in cutting.tokens(other)}
    # A password may differ from its successor only in case.
    going = {n for n, piece in enumerate(pieces) if piece[0].strip(string.punctuation) not in spelled}
    return cutting.cut(text, pieces, going | outside(words(text), runs_in([other])))
