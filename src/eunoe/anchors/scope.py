"""One text being anchored: the code that it is held against, and the files that it has turned out to be about."""

import re
from typing import Protocol

from eunoe.anchors import assignments
from eunoe.anchors.mentions import Mention
from eunoe.anchors.paths import Paths
from eunoe.anchors.records import Kind
from eunoe.anchors.source import Source
from eunoe.anchors.stored import Anchor
from eunoe.anchors.tree import Tree
from eunoe.code import roles


class View(Protocol):
    """The code, as it is or as it was."""

    @property
    def names(self) -> Paths:
        """Of all that may exist."""

    def exists(self, path: str) -> bool: ...

    def source(self, path: str) -> Source | None: ...

    def commit_of(self, path: str) -> str: ...

    def holders(self, word: str) -> list[str]:
        """The files that may hold a word."""


class Scope:
    def __init__(self, text: str, view: View, tree: Tree, subfolder: str = "") -> None:
        self.text, self.view, self.tree, self.subfolder = text, view, tree, subfolder
        self.files: dict[str, Source] = {}
        self.doubtful: list[str] = []  # what an ambiguous path may mean

    def anchor(self, kind: Kind, mention: Mention, path: str, line: int = 0, **more: str) -> Anchor:
        return Anchor(kind, mention.text, path, line, commit=self.view.commit_of(path), **more)

    def sources(self, paths: list[str]) -> list[Source]:
        return [source for path in paths if (source := self.view.source(path))]

    def holding(self, mention: Mention, word: str) -> list[Source]:
        """The files of the whole repository that may hold a mention."""
        return self.sources(self.view.holders(word)) if mention.is_distinctive else []

    def contradicts(self, mention: Mention, actual: str) -> bool:
        """The text gives a value that the code does not have. Then the text's is the baseline."""
        is_claimed = mention.value and mention.tense == "holds" and not mention.is_supposed
        if not (is_claimed and re.fullmatch(assignments.LITERAL, actual)):
            return False
        return assignments.are_comparable(mention.value, actual) and not assignments.is_in(actual, self.text)


def is_test(source: Source) -> bool:
    return roles.of(source.path) == "test"
