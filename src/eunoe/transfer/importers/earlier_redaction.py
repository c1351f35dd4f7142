"""Recognising rows that were imported while redaction had other rules.

A row's uid comes from its redacted text, so new rules would add the row twice, or bring it back after an erasure.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from eunoe.memories.write import Draft
from eunoe.store.database import Database, digest
from eunoe.text import intake
from eunoe.text.redact import MARK

_PREFIX = 24  # characters before the first mark by which a stored text is looked up
_FIRST_VERSIONS = "SELECT title, content FROM versions WHERE origin = 'import' AND action = 'saved'"


class PastImports:
    """Looks up what earlier imports stored, and what has been erased since."""

    def __init__(self, db: Database, erased: set[str]) -> None:
        self._db, self._erased = db, erased

    def has(self, uid: str) -> bool:
        """Return whether a memory with this uid is stored, or was erased."""
        return uid in self._erased or bool(self._db.value("SELECT 1 FROM memories WHERE uid = ?", uid))

    def digests(self, title: str, content: str, today: Draft) -> Iterator[str]:
        """Yield the digests that an import under other redaction rules may have stored this title and content under."""
        title, content = " ".join(intake.normalize(title).split()), intake.normalize(content)
        stored = list[tuple[str, str]]()
        if MARK in today.title + today.content:  # the earlier rules may have taken nothing out
            yield digest(title or today.title, content)
            stored += [(each, content) for each in self._titles.get(digest(content), ())]
        for length in range(min(_PREFIX, len(content)) + 1) if self._marked else ():
            stored += [each for each in self._marked.get(content[:length], ()) if _is_redaction_of(each[1], content)]
        yield from (digest(*each) for each in stored if not title or _is_redaction_of(each[0], title))

    @cached_property
    def _titles(self) -> dict[str, list[str]]:
        """The titles of imported memories, by the digest of their content."""
        titles = defaultdict(list)
        for title, content in self._db.run(_FIRST_VERSIONS):
            titles[digest(content)].append(title)
        return titles

    @cached_property
    def _marked(self) -> dict[str, list[tuple[str, str]]]:
        """The titles and contents of imported memories that contain a redaction mark, by how the content starts."""
        marked = defaultdict(list)
        for title, content in self._db.run(f"{_FIRST_VERSIONS} AND instr(title || content, ?)", MARK):
            marked[content.partition(MARK)[0][:_PREFIX]].append((title, content))
        return marked


def _is_redaction_of(stored: str, text: str) -> bool:
    first, *pieces = stored.split(MARK)
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
