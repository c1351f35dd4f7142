"""The entry point to the code index: refresh it, then run a query on it."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

from eunoe.code import exclusions, refresh, reply_limits, storage
from eunoe.code.index import Index
from eunoe.errors import Invalid
from eunoe.system import git
from eunoe.system.progress import Progress, no_progress
from eunoe.text import display

Result = TypeVar("Result")

# Reasons for leaving a file out that its author would not expect.
_UNEXPECTED = ("over 1 MiB", "UTF-16", "link", "cannot be read", "another repository", "unprintable name", "too long")


class CodeAnswer(NamedTuple, Generic[Result]):
    """A query's result, with a warning of what the index did not cover."""

    result: Result
    not_covered: str  # one line on the files that the result may be missing


class Codebase:
    """A folder of source code and its index."""

    def __init__(self, home: str, root: str) -> None:
        self.home, self.root = home, os.path.realpath(os.path.expanduser(root))

    @property
    def is_indexed(self) -> bool:
        return os.path.exists(os.path.join(self.home, storage.index_file(self.root)))

    def ask(
        self, question: Callable[[Index], Result], progress: Progress = no_progress, timeout: float = float("inf")
    ) -> CodeAnswer[Result]:
        """Refresh the index, rebuilding it if damaged, and run `question` on it. Indexing pauses at the timeout."""
        if not os.path.isdir(self.root):
            raise Invalid(f"There is no folder {self.root}.")
        if self.root in git.ancestors(os.path.realpath(os.path.expanduser("~"))):
            raise Invalid(f"{self.root} holds far more than a project. Start in a project, or name one with --repo.")
        file, deadline = storage.index_file(self.root), time.monotonic() + timeout

        def attempt() -> CodeAnswer[Result]:
            with closing(storage.open(self.home, file, self.root)) as db:
                index = refresh.refresh(db, self.root, progress, deadline)
                try:
                    return CodeAnswer(question(index), _not_covered(index))
                except Invalid as error:
                    raise type(error)(f"{error} {_not_covered(index)}".strip()) from None

        with storage.lock(self.home, file, progress, deadline):
            try:
                return attempt()
            except Exception as error:
                if not storage.is_damage(error):
                    raise
            storage.remove_files(self.home, file)
            return attempt()

    def forget(self) -> int:
        """Delete the index, which the repository's other worktrees share, and return the bytes freed."""
        return storage.delete(self.home, storage.index_file(self.root))


def _not_covered(index: Index) -> str:
    if index.pending:
        return f"Incomplete: {display.count(index.pending, 'file')} still to index. Each call goes on with them."
    reasons = (*_UNEXPECTED, exclusions.UNCLOSED_TAG)
    missed = sorted((path, why) for path, why in index.left_out.items() if why.startswith(reasons))
    listed = ", ".join(f"{reply_limits.clip(path, 100)} ({why})" for path, why in missed[:2])
    more = f" and {len(missed) - 2:,} more" if len(missed) > 2 else ""
    return display.source_line(f"Not covered: {listed}{more}.") if missed else ""
