"""Shell completion of an argument's values. It is apart from `options.py`, which loads the store."""

from collections.abc import Callable, Collection


def among(words: Collection[str]) -> Callable[[object, object, str], list[str]]:
    """Return a shell completer that offers these words."""
    return lambda _, __, typed: [word for word in words if word.startswith(typed)]
