"""Checking that an optional extra is installed before it is used. `setup/update.py` lists and installs them."""

import os
import shlex
import shutil
import sys
from importlib import util

from eunoe.errors import Unavailable


def require(extra: str, feature: str, *modules: str) -> None:
    """Raise `Unavailable`, with the command that installs the extra, if any of the modules is missing."""
    if not all(map(has_module, modules)):
        command = f"{_program()} update --add {extra}"
        raise Unavailable(f"{feature} needs Eunoe's extra `{extra}`. Install it with: {command}")


def has_module(module: str) -> bool:
    """Return whether a module is installed, without importing it."""
    try:
        return bool(util.find_spec(module))
    except ModuleNotFoundError:  # its parent is missing
        return False


def _program() -> str:
    """Return the command that runs this installation. The `eunoe` on the PATH may be another, or missing."""
    found = shutil.which("eunoe")
    if found and os.path.realpath(found).startswith(os.path.realpath(sys.prefix) + os.sep):
        return "eunoe"
    import subprocess

    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)([sys.executable, "-m", "eunoe"])
