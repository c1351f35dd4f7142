"""The question, timeout and escaping used to ask the user's approval of a shell command that has no sandbox."""

from eunoe.system import clock

QUESTION = "May I run this? There is no sandbox here, so it can do whatever you can."
TIMEOUT = 10 * clock.MINUTE  # after which the answer is no


def escape_invisible(command: str) -> str:
    """Escape every character that could hide a part of the command from the user."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in command)
