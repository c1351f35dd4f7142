"""Knowing the lines of memories again by their words, whatever the case, wrapping or Markdown around them."""

import json
from collections.abc import Sequence

from eunoe.store.database import Database
from eunoe.text import terms

_SHORTEST = 16  # letters: a shorter line, such as "## Goal", is no one memory's own
_SAMPLE = 100


class _Phrases:
    """Looking a text up costs the same however many phrases there are."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._lengths: dict[tuple[str, ...], set[int]] = {}  # by the first two words

    def add(self, words: list[str]) -> None:
        if words:
            self._known.add(hash(tuple(words)))
            self._lengths.setdefault(tuple(words[:2]), set()).add(len(words))

    def are_in(self, said: tuple[str, ...]) -> bool:
        return any(
            hash(said[n : n + length]) in self._known
            for n in range(len(said))
            for opening in (said[n : n + 1], said[n : n + 2])
            for length in self._lengths.get(opening, ())
        )


class Quotes:
    """Of every version of these memories."""

    def __init__(self, db: Database, uids: Sequence[str]) -> None:
        self.sample: list[str] = []  # a few of the lines
        self.words: set[str] = set()  # all that the index may have taken from them
        self._anywhere, self._by_session = _Phrases(), dict[str | None, _Phrases]()
        self._verdicts: dict[tuple[int, str | None], bool] = {}  # each backup holds much the same texts
        for session, title, content, topic_key in db.each(
            """SELECT m.session_id, v.title, v.content, coalesce(v.topic_key, '') FROM json_each(?) wanted
               CROSS JOIN memories m ON m.uid = wanted.value JOIN versions v ON v.memory_id = m.id""",
            json.dumps(uids),
        ):
            self.words.update(terms.words(f"{title} {content} {topic_key}"))
            for line in dict.fromkeys([title, *content.split("\n")]):
                if sum(map(str.isalnum, line)) >= _SHORTEST:
                    self._anywhere.add(terms.words(line, query=True))
                    self.sample += [line] * (len(self.sample) < _SAMPLE)
            if session:  # a memory of a word or two is only looked for in the session that it came from
                self._by_session.setdefault(session, _Phrases()).add(terms.words(content, query=True))

    def are_in(self, text: str, session: str | None = None) -> bool:
        own = self._by_session.get(session)
        if not self.sample and not own:
            return False
        if (key := (hash(text), session)) not in self._verdicts:
            said = tuple(terms.words(text, query=True))
            self._verdicts[key] = self._anywhere.are_in(said) or bool(own and own.are_in(said))
        return self._verdicts[key]
