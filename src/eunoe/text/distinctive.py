"""Find the passages that identify a text, so that meeting one elsewhere means that the text was quoted.

Headings, imports, usual commands and short stock phrases are in many unrelated texts, and identify nothing.
"""

import re
from collections.abc import Iterator, Sequence

from eunoe.text import common_words, terms

# The lengths were set on one real store and checked on two others (docs/measurements.md).
_MIN_LETTERS = 16
_SHORT_SENTENCE, _HEADING, _LINE_OF_CODE, _LONG_SENTENCE = 4, 6, 8, 9  # words, as spaces divide them
_MAIN_SENTENCE = 7  # words; one of everyday words needs only so many if it is most of the memory
_MIN_LINES = 3  # of a block whose lines identify nothing one by one
_WINDOW = 12  # words; a sentence of twice as many is also known by each such part

_MARKER = re.compile(r"^(?:[\s>]+|[-*+•] |\d+[.)] |\[[ xX]\] )+")
_IS_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$|.*:$|\|.*\|$")
_IS_IMPORT = re.compile(r"(?:from \S+ )?import\b|#\s*include\b|(?:using|use|package|require) [\w.:'\"/{}, *]+;?$")
_IS_CODE = re.compile(r"[{};]\s*$|\s=\s|=>|^[\w.]+\(|^`[^`]+`$|^[</$@]")
_IS_SETTING = re.compile(r"""(?:export )?["']?[\w.-]+["']?\s*[=:]\s*([^(){};`/]+)$""")
_IS_OUTPUT = re.compile(
    r"[`\"']?(?:warning|error|fatal|hint|npm err|\w*(?:error|exception))\b[^.]{0,20}[:!\[]", re.IGNORECASE
)
_IS_COMMAND = re.compile(r"[`$ ]*(?:pipx?3?|npm|npx|pnpm|yarn|bun|uv|cargo|go|git|docker|kubectl|brew|apt|sudo|make) ")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])")
_COMMAND = re.compile(r"`[^`]* [^`]*`")
# A value that belongs to somebody: a key, a hash, a long number or a network address.
_LITERAL = re.compile(
    r"\b(?=(?:[a-z]*\d){2})(?=\d*[a-z])[a-z\d]{8,}\b|\d{7}|(?<![\d.])(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"(?:@|://)[\w.-]+\.[a-z]{2,}")


def identifying_passages(title: str, content: str) -> set[str]:
    """Return the parts of a memory that are quotations if met elsewhere: its body, unusual sentences and blocks."""
    lines = [line for line in map(_without_marker, content.split("\n")) if any(map(str.isalnum, line))]
    found, block = set(_identifying_parts(title)), list[str]()
    for line in lines:
        parts = list(_identifying_parts(line))
        found.update(parts)
        if parts or _IS_IMPORT.match(line) or _IS_HEADING.match(line):
            block = []
            continue
        block.append(line)
        if len(block) >= _MIN_LINES and _length(text := "\n".join(block)) >= _LONG_SENTENCE:
            if len(_uncommon(text)) >= 2:
                found.add(text)
            block = []
    main = max(_MAIN_SENTENCE, _length(content) // 2 + 1)
    found.update(each for each in sentences(content) if _length(each) >= main and _is_prose(each))
    body = _body(content)
    if _letters(body) >= _MIN_LETTERS and not is_stock_phrase(terms.words(body)):
        found.add(body)
    return found


def sentences(text: str) -> Iterator[str]:
    """Yield each sentence of each line, whether or not it identifies anything."""
    for line in text.split("\n"):
        yield from _SENTENCE_END.split(_without_marker(line))


def identifying_sentences(text: str) -> Iterator[str]:
    """Yield the sentences of a text that are so particular that meeting one elsewhere means it was quoted."""
    return filter(_identifies, sentences(text))


def is_stock_phrase(words: Sequence[str]) -> bool:
    """Return whether these words are so few, and so ordinary, that anyone might have written them."""
    if len(words) >= _MAIN_SENTENCE or common_words.uncommon(words):
        return False
    return not any(map(_LITERAL.search, words)) and sum(map(str.isdigit, words)) < 4


def may_be_stock(passage: str) -> bool:
    """Return whether a passage could well turn up by itself elsewhere: a tool's message, a command, or plain words."""
    if _LITERAL.search(passage) or any(map(_uncommon, _ADDRESS.findall(passage))):
        return False
    return bool(_IS_OUTPUT.match(passage) or _IS_COMMAND.match(passage)) or not _uncommon(passage)


def _identifying_parts(line: str) -> Iterator[str]:
    if _IS_IMPORT.match(line) and _length(line) < 2 * _LONG_SENTENCE and not line.endswith("."):
        return
    for sentence in _SENTENCE_END.split(line):
        if _identifies(sentence):
            yield sentence
            yield from _windows(sentence)


def _identifies(sentence: str) -> bool:
    if _letters(sentence) < _MIN_LETTERS:
        return False
    if _LITERAL.search(sentence) or any(map(_uncommon, _ADDRESS.findall(sentence))):
        return True
    length = _length(sentence)
    if _IS_HEADING.match(sentence):
        return length >= _LONG_SENTENCE or (length >= _HEADING and bool(_uncommon(sentence)))
    setting = _IS_SETTING.match(sentence)
    if setting and _uncommon(setting[1]):
        return True
    if _IS_CODE.search(sentence):
        return length >= _LINE_OF_CODE and len(_uncommon(sentence)) >= 2
    if length >= _LONG_SENTENCE:
        return True
    if length >= _SHORT_SENTENCE:
        return bool(_uncommon(_COMMAND.sub(" ", sentence)))
    plain_words = [word for word in sentence.split() if word.strip(".,!?*").isalpha()]
    return len(_uncommon(" ".join(plain_words))) >= 2


def _is_prose(sentence: str) -> bool:
    return not (_IS_HEADING.match(sentence) or _IS_IMPORT.match(sentence) or _IS_CODE.search(sentence))


def _windows(sentence: str) -> Iterator[str]:
    """Yield a long sentence in runs of twelve words, since a snippet or a title quotes only some of it."""
    words = sentence.split()
    if len(words) >= 2 * _WINDOW:
        for start in [*range(0, len(words) - _WINDOW, _WINDOW), len(words) - _WINDOW]:
            window = " ".join(words[start : start + _WINDOW])
            if _length(window) >= _LONG_SENTENCE:
                yield window


def _body(content: str) -> str:
    """Return the content from its first to its last line that is neither a heading nor an import."""
    lines = content.split("\n")
    worded = ((n, line) for n, line in enumerate(map(_without_marker, lines)) if any(map(str.isalnum, line)))
    own = [n for n, line in worded if not (line.startswith(("#", "```", "~~~")) or _IS_IMPORT.match(line))]
    return "\n".join(lines[own[0] : own[-1] + 1]) if own else ""


def _without_marker(line: str) -> str:
    return _MARKER.sub("", line).rstrip()


def _uncommon(text: str) -> set[str]:
    return common_words.uncommon(terms.words(text, query=True))


def _letters(text: str) -> int:
    """Count letters and digits. A Chinese, Japanese or Korean character says about as much as two letters."""
    return sum(2 if character >= "\u3040" else 1 for character in text if character.isalnum())


def _length(text: str) -> int:
    """Count words. In a script without spaces, two characters are taken for one."""
    spaced = sum(any(map(str.isalnum, word)) for word in text.split())
    return spaced if text.isascii() else spaced + len(re.findall("[\u0e00-\u0eff\u3040-\u9fff]", text)) // 2
