"""Source trees to ask about."""

from eunoe.code import status
from eunoe.code.codebase import Codebase


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def ask(home, folder, question):
    return Codebase(str(home), str(folder)).ask(question).result


def indexed(home, folder):
    return ask(home, folder, lambda index: set(index.files))


def parsed(home, folder):
    return ask(home, folder, status.examine).parsed
