"""Recognising quotations of memories by their words, whatever the case, wrapping or Markdown around them."""

import json
import re
import string
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from eunoe.memories import confidential, sessions
from eunoe.store import phrase_digests, tombstones
from eunoe.store.database import AMONG, Database
from eunoe.store.phrase_digests import Key, Phrases
from eunoe.system import clock
from eunoe.text import distinctive, excision, terms

_MAX_PREFILTERED = 20_000  # passages; an automaton for more takes longer to build than it saves
_PREFIX = 24  # letters of a passage that the prefilter looks for
_NOT_ALPHANUMERIC = (string.punctuation + string.whitespace).encode()


class PassageSource(NamedTuple):
    """The version of a memory that a passage was first found in."""

    memory_id: int
    written_at: float
    length: int  # words


class QuoteMatcher:
    """Finds quotations of some memories, by the distinctive passages of all their versions."""

    def __init__(self, db: Database, uids: Sequence[str], *, except_in: str = "") -> None:
        """Collect the passages of the memories with these uids, except those that are also in the text `except_in`."""
        self.words: set[str] = set()  # all that the index may have taken from the memories
        self.sources: dict[Key, PassageSource] = {}
        self.stock: set[Key] = set()  # passages that another project may well have by itself
        self._db = db
        self._passages = Phrases()
        self._by_session: dict[str, Phrases] = {}
        self._found: dict[int, frozenset[Key]] = {}  # by a text's hash: each backup holds much the same texts
        prefixes, staying = set[bytes](), fold_alphanumeric(except_in)
        sql = """SELECT m.id, coalesce(m.session_id, iif(m.host = ?2, ?2, NULL)), v.created_at, v.title, v.content,
                        coalesce(v.topic_key, '')
                 FROM json_each(?1) wanted CROSS JOIN memories m ON m.uid = wanted.value
                 JOIN versions v ON v.memory_id = m.id ORDER BY v.created_at"""
        rows = db.each(sql, json.dumps(uids), confidential.HOST)  # the host's name is also the assistant's session
        for memory_id, session, written_at, title, content, topic_key in rows:
            body = phrase_digests.words(content)
            self.words.update(terms.words(f"{title} {content} {topic_key}"))
            source = PassageSource(memory_id, written_at, len(body))
            for passage in distinctive.identifying_passages(title, content):
                if staying and fold_alphanumeric(passage) in staying:
                    continue
                key = self._passages.add(phrase_digests.words(passage))
                if self.sources.setdefault(key, source) is source and distinctive.may_be_stock(passage):
                    self.stock.add(key)
                if len(self.sources) <= _MAX_PREFILTERED:
                    prefixes.add(fold_alphanumeric(passage)[:_PREFIX])
            # A memory too short or too plain to identify is looked for in the session that it came from.
            if session and not (staying and fold_alphanumeric(content) in staying):
                self._by_session.setdefault(sessions.base_id(session), Phrases()).add(body)
        self._prefilter = None
        if 0 < len(self.sources) <= _MAX_PREFILTERED and all(prefixes):
            from ahocorasick_rs import BytesAhoCorasick

            self._prefilter = BytesAhoCorasick(list(prefixes))

    def passages_in(self, text: str) -> frozenset[Key]:
        """Return the keys of the memories' distinctive passages that occur in a text."""
        if not self.sources:
            return frozenset()
        if self._prefilter and not self._prefilter.find_matches_as_indexes(fold_alphanumeric(text)):
            return frozenset()
        if hash(text) not in self._found:
            self._found[hash(text)] = frozenset(each.key for each in self._passages.find(phrase_digests.words(text)))
        return frozenset(key for key in self._found[hash(text)] if key in self.sources)

    def are_in(self, text: str, session: str | None = None) -> bool:
        """Return whether a text, said in that session, quotes any of the memories."""
        return bool(self.passages_in(text)) or self.are_repeated_in(text, session)

    def are_repeated_in(self, text: str, session: str | None) -> bool:
        """Return whether a text has the whole of one of the memories, and is from the session that saved it."""
        own = self._by_session.get(sessions.base_id(session or ""))
        return own is not None and any(own.find(phrase_digests.words(text)))

    def disregard(self, keys: Iterable[Key]) -> None:
        """Stop treating these passages as quotations, since they have turned out to be commonplace."""
        for key in keys:
            self._passages.remove(key)
            del self.sources[key]

    def cut_from(self, text: str, keys: Collection[Key]) -> str:
        """Return a text with `[erased]` in place of these passages, and of the memories' sentences next to them."""
        pieces = excision.tokens(text)
        words_of = [phrase_digests.words(piece[0]) for piece in pieces]
        words, starts = list(chain.from_iterable(words_of)), list(accumulate(map(len, words_of), initial=0))
        quoted = {n for key, start, stop in self._passages.find(words) if key in keys for n in range(start, stop)}
        copied = {n for _, start, stop in self._sentences(keys).find(words) for n in range(start, stop)}
        for step in (1, -1):
            for n in range(len(words))[::step]:
                if n in copied and n - step in quoted:
                    quoted.add(n)
        removed = {n for n in range(len(pieces)) if not quoted.isdisjoint(range(starts[n], starts[n + 1]))}
        # A bullet or a dash between two erased words goes with them.
        removed |= {n for n, own in enumerate(words_of) if not own and {starts[n] - 1, starts[n]} <= quoted}
        return excision.cut(text, pieces, removed)

    def write_tombstones(self, home: str, except_for: Collection[Key]) -> None:
        """Log the passages' digests, so that a later import leaves out earlier messages that quote them."""
        tombstones.PASSAGES.append(home, self._passages.to_lines(clock.now(), except_for))

    def _sentences(self, keys: Collection[Key]) -> Phrases:
        """Return the sentences of the memories that these passages are from, except any with another such passage."""
        found, ids = Phrases(), list({self.sources[key].memory_id for key in keys})
        sql = f"SELECT content FROM versions WHERE memory_id {AMONG}"
        for content in self._db.column(sql, json.dumps(ids)):
            for sentence in distinctive.sentences(content):
                if not self.passages_in(sentence) - set(keys):
                    found.add(phrase_digests.words(sentence))
        return found


def fold_alphanumeric(text: str) -> bytes:
    """Return only the text's letters and digits, folded. This is many times quicker than finding its words."""
    if not text.isascii():
        text = re.sub(r"[^\x00-\x7f]+", lambda run: _folded(run[0]), text)
    return text.encode().lower().translate(None, _NOT_ALPHANUMERIC)


@lru_cache(maxsize=10_000)
def _folded(run: str) -> str:
    return "".join(filter(str.isalnum, terms.fold(run).casefold()))
