"""How long work tells its caller where it has got to."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # the step, how much is done, and of how much (0 if unknown)


def quietly(step: str, done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""
