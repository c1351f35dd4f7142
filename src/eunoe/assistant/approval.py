"""Putting a command to the user, where there is no sandbox to run it in."""

from eunoe import clock

QUESTION = "May I run this? There is no sandbox here, so it can do whatever you can."
PATIENCE = 10 * clock.MINUTE  # after which the answer is no


def shown(command: str) -> str:
    """Whole, and with every character that could hide a part of it written out."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in command)
