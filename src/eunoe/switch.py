"""`eunoe off`: folders and sessions in which nothing is captured or injected.

The list is a plain file of its own, so that it holds whatever state the store or the settings are in.
"""

import os

from eunoe import git, settings
from eunoe import home as files


def folders(home: str) -> list[str]:
    return [line for line in files.read(os.path.join(home, "off")).split("\n") if line.strip()]


def off_by(home: str, folder: str) -> str | None:
    """What has switched Eunoe off in this folder, if anything: a variable, or a listed folder."""
    if (value := os.environ.get("EUNOE_OFF")) and settings.switch(value) is not False:
        return "EUNOE_OFF"
    if not (listed := folders(home)):
        return None
    folder = os.path.realpath(folder)
    covered = git.ancestors(folder)
    if checkout := git.find(folder):  # a worktree follows its main checkout, wherever it lies
        covered += git.ancestors(os.path.normpath(os.path.join(checkout.main, os.path.relpath(folder, checkout.root))))
    spellings = set(map(os.path.normcase, covered))
    return next((each for each in listed if os.path.normcase(each) in spellings), None)


def turn(home: str, folder: str, *, on: bool) -> None:
    folder = os.path.realpath(folder)
    listed = [each for each in folders(home) if each != folder] + ([] if on else [folder])
    files.write(os.path.join(home, "off"), "".join(f"{each}\n" for each in listed), durable=True)
