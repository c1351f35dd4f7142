"""The callback through which long-running work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # the step, how much is done, and of how much (0 if unknown)


def no_progress(step: str, done: int, total: int) -> None:
    """Ignore a progress report."""
