"""Running a program with little memory and processor time. Past either it is killed, or ends in a traceback."""

import os
import subprocess

import pytest

resource = pytest.importorskip("resource", reason="Windows cannot cap a process this way")

MEMORY, SECONDS = 400 << 20, 10


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def run(*command, stdin=os.devnull):
    """Run a command within the limits. `stdin` is a path. The timeout catches a wait, which uses no processor time."""
    with open(stdin, "rb") as file:
        return subprocess.run(command, stdin=file, capture_output=True, text=True, preexec_fn=_cap, timeout=120)


def sparse(path, size=1 << 40):
    """Create a huge file of zeros that takes no room on the disk."""
    with open(path, "wb") as file:
        file.truncate(size)
    return path


# What can stand where a file is expected.
SPECIAL_FILES = {"pipe": os.mkfifo, "endless": lambda path: os.symlink("/dev/zero", path), "huge": sparse}
