"""Cutting erased words from the later versions that inherited them. It is pure, so devices and the server agree."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import groupby

from eunoe.memories import kinds
from eunoe.sync.protocol import merge_rule
from eunoe.sync.protocol.records import Version
from eunoe.text import distinctive, excision, overlap, terms
from eunoe.text.excision import TitleAndContent

_MAX_STOCK_PHRASE = 4  # words; a phrase this short may be in a teammate's own sentence by chance
_LOOKS_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{6}")

_Ngrams = dict[overlap.Ngram, set[int]]  # with the positions of the erased words in each


def with_forks(versions: Iterable[Version], versions_of: Callable[[str], Iterable[Version]]) -> list[Version]:
    """Return these versions, and those of every memory that was forked from one of them."""
    found = list(versions)
    for version in found:  # which grows as forks are found
        found += versions_of(merge_rule.fork(version).memory)
    return found


def with_same_cuts(versions: Sequence[Version], uid: str, shorter: TitleAndContent) -> dict[str, TitleAndContent]:
    """Return new texts by uid: `shorter` for version `uid`, and its descendants with the same words cut out."""
    graph, texts = merge_rule.VersionGraph(versions), {uid: shorter}
    if shorter == excision.BLANK:  # a blanked version does not say which of its words had to go
        return texts
    repeat = partial(excision.repeat_cuts, parts=distinctive.identifying_sentences)
    before = merge_rule.text(graph.nodes[uid])
    for later in graph.nodes.values():
        if uid in graph.ancestors([later.uid]):
            title, content = map(repeat, shorter, before, merge_rule.text(later))
            if (title, content) != merge_rule.text(later):
                texts[later.uid] = title, content
    return texts


def without_member(versions: Sequence[Version], memory: str, own: Collection[str]) -> dict[str, TitleAndContent]:
    """Return new texts by uid: a member's versions (uids in `own`) blanked, and their words cut from later ones."""
    graph = merge_rule.VersionGraph(versions)
    readable = [each for each in graph.nodes.values() if each.action != kinds.ERASED]
    theirs = [each for each in readable if each.uid not in own]
    ancestors = {uid: graph.ancestors([uid]) for uid in graph.nodes}
    texts = {each.uid: excision.BLANK for each in readable if each.uid in own and each.memory == memory}
    for uid in sorted(texts):
        if later := [each for each in theirs if uid in ancestors[each.uid]]:
            erased = _introduced(graph.nodes[uid], [each for each in theirs if each.uid in ancestors[uid]])
            for version in later:
                title, content = texts.get(version.uid, merge_rule.text(version))
                texts[version.uid] = _without(title, *erased), _without(content, *erased)
    return {uid: text for uid, text in texts.items() if text != merge_rule.text(graph.nodes[uid])}


def _introduced(version: Version, others: Sequence[Version]) -> tuple[_Ngrams, set[str]]:
    """Return the word sequences that a version has and `others` lack, and its new words that count even alone."""
    parts = [part for other in others for part in merge_rule.text(other)]
    known, known_words = overlap.ngrams_in(parts), {word for part in parts for word in overlap.words(part)}
    ngrams, lone_words = _Ngrams(), set[str]()
    for words in map(overlap.words, merge_rule.text(version)):
        new = overlap.unmatched_positions(words, known)
        for start, ngram in overlap.ngrams(words):
            if positions := {n for n in range(overlap.NGRAM_SIZE) if start + n in new}:
                ngrams.setdefault(ngram, set()).update(positions)
        for n in new:
            stands_alone = n - 1 not in new and n + 1 not in new
            if words[n] not in known_words and (stands_alone or _LOOKS_LIKE_A_KEY.match(words[n])):
                lone_words.add(words[n])
    return ngrams, lone_words


def _without(text: str, ngrams: _Ngrams, lone_words: set[str]) -> str:
    """Return the text with these word sequences and words cut out, sparing short stock phrases."""
    words = overlap.words(text)
    matched = {start + n for start, ngram in overlap.ngrams(words) for n in ngrams.get(ngram, ())}
    to_cut = set[int]()
    for is_matched, group in groupby(range(len(words)), matched.__contains__):
        stretch = list(group)
        if is_matched and not _is_stock_phrase([words[n] for n in stretch]):
            to_cut.update(stretch)
    to_cut |= {n for n, word in enumerate(words) if word in lone_words}
    return excision.cut(text, excision.tokens(text), to_cut)


def _is_stock_phrase(words: list[str]) -> bool:
    phrase = " ".join(words)
    is_short_and_plain = len(words) <= _MAX_STOCK_PHRASE and not re.search(r"\d", phrase)
    return is_short_and_plain and distinctive.is_stock_phrase(terms.words(phrase))
