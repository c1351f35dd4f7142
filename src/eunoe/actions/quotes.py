"""Knowing the lines of memories again by their words, whatever the case, wrapping or Markdown around them."""

import json
import os
from collections.abc import Sequence

from eunoe import clock
from eunoe.store import phrases, tombstones
from eunoe.store.database import Database
from eunoe.store.phrases import Phrases
from eunoe.text import terms

_SHORTEST = 16  # letters: a shorter line, such as "## Goal", is no one memory's own
_SAMPLE = 100


class Quotes:
    """Of every version of these memories."""

    def __init__(self, db: Database, uids: Sequence[str]) -> None:
        self.sample: list[str] = []  # a few of the lines
        self.words: set[str] = set()  # all that the index may have taken from them
        self._anywhere, self._by_session = Phrases(), dict[str | None, Phrases]()
        self._verdicts: dict[tuple[int, str | None], bool] = {}  # each backup holds much the same texts
        for session, title, content, topic_key in db.each(
            """SELECT m.session_id, v.title, v.content, coalesce(v.topic_key, '') FROM json_each(?) wanted
               CROSS JOIN memories m ON m.uid = wanted.value JOIN versions v ON v.memory_id = m.id""",
            json.dumps(uids),
        ):
            self.words.update(terms.words(f"{title} {content} {topic_key}"))
            for line in dict.fromkeys([title, *content.split("\n")]):
                if sum(map(str.isalnum, line)) >= _SHORTEST:
                    self._anywhere.add(line)
                    self.sample += [line] * (len(self.sample) < _SAMPLE)
            if session:  # a memory of a word or two is only looked for in the session that it came from
                self._by_session.setdefault(_whole(session), Phrases()).add(content)

    def are_in(self, text: str, session: str | None = None) -> bool:
        own = self._by_session.get(session and _whole(session))
        if not self.sample and not own:
            return False
        if (key := (hash(text), session)) not in self._verdicts:
            said = phrases.words(text)
            self._verdicts[key] = self._anywhere.are_in(said) or bool(own and own.are_in(said))
        return self._verdicts[key]

    def keep_out(self, home: str) -> None:
        """Of what has been said so far and is imported later. A word or two could be guessed from its digest."""
        tombstones.append(os.path.join(home, tombstones.LINES), self._anywhere.written(clock.now()))


def _whole(session: str) -> str:
    """History knows a session by one name, in whichever projects it worked."""
    return session.partition("@")[0]
