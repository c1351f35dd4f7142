"""Querying the code index of a folder."""

from eunoe.code import status
from eunoe.code.codebase import Codebase


def ask(home, folder, question):
    return Codebase(str(home), str(folder)).ask(question).result


def indexed(home, folder):
    return ask(home, folder, lambda index: set(index.files))


def parsed(home, folder):
    return ask(home, folder, status.summarise).parsed
