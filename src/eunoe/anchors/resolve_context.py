"""The context in which one text's mentions are resolved."""

import re
from typing import Protocol

from eunoe.anchors import config_values
from eunoe.anchors.mentions import Mention
from eunoe.anchors.path_index import PathIndex
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.statuses import Kind
from eunoe.anchors.storage import Anchor
from eunoe.anchors.working_tree import WorkingTree


class CodeView(Protocol):
    """The code as it is now, or as it was at some time."""

    @property
    def names(self) -> PathIndex:
        """Every path that may exist."""

    def exists(self, path: str) -> bool: ...

    def source(self, path: str) -> SourceFile | None: ...

    def commit_of(self, path: str) -> str: ...

    def files_with(self, word: str) -> list[str]:
        """Return the files that may contain a word."""


class ResolveContext:
    """A text, the view of the code that it is resolved against, and the files that it has cited so far."""

    def __init__(self, text: str, view: CodeView, tree: WorkingTree, subfolder: str = "") -> None:
        self.text, self.view, self.tree, self.subfolder = text, view, tree, subfolder
        self.files: dict[str, SourceFile] = {}
        self.ambiguous: list[str] = []  # the files that an ambiguous path may mean

    def anchor(self, kind: Kind, mention: Mention, path: str, line: int = 0, **more: str) -> Anchor:
        """Return a new anchor from a mention to a path and line, with the commit that the file is read from."""
        return Anchor(kind, mention.text, path, line, commit=self.view.commit_of(path), **more)

    def sources(self, paths: list[str]) -> list[SourceFile]:
        return [source for path in paths if (source := self.view.source(path))]

    def search(self, mention: Mention, word: str) -> list[SourceFile]:
        """Return the repository's files that contain `word`, or none if the mention is too ordinary to search for."""
        return self.sources(self.view.files_with(word)) if mention.is_distinctive else []

    def contradicts(self, mention: Mention, actual: str) -> bool:
        """Return whether the text states another value for a mention than the `actual` one in the code."""
        is_claimed = mention.value and mention.tense == "holds" and not mention.is_hypothetical
        if not (is_claimed and re.fullmatch(config_values.LITERAL, actual)):
            return False
        return config_values.are_comparable(mention.value, actual) and not config_values.occurs_in(actual, self.text)
