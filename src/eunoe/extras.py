"""The optional parts of Eunoe. What each needs is read from the package's metadata, so pyproject.toml alone says it."""

import os
import shlex
import shutil
import sys
from importlib import util
from typing import TYPE_CHECKING

from eunoe.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def require(extra: str, who: str, *modules: str) -> None:
    """Raises, with the command that installs the extra, unless those of its modules are there. It loads none."""
    if not all(map(has, modules)):
        raise Unavailable(f"{who} needs Eunoe's extra `{extra}`. Install it with: {_program()} update --add {extra}")


def has(module: str) -> bool:
    try:
        return bool(util.find_spec(module))
    except ModuleNotFoundError:  # its parent is missing
        return False


def offered() -> list[str]:
    from importlib import metadata

    return [name for name in metadata.metadata("eunoe").get_all("Provides-Extra", []) if name != "dev"]


def parse(text: str) -> list[str]:
    """Names with commas or spaces between them."""
    names, known = text.lower().replace(",", " ").split(), offered()
    if not names or not set(names) <= set(known):
        raise Invalid(f"Eunoe has no extra {text!r}. Choose from {', '.join(known)}.")
    return names


def installed() -> list[str]:
    return [name for name in offered() if all(map(_is_there, _needs("eunoe", name)))]


def requirements(names: list[str]) -> list[str]:
    """As pip takes them. They do not name Eunoe, so they can be installed when its source is gone."""
    return list(dict.fromkeys(str(each) for name in names for each in _needs("eunoe", name)))


def _needs(package: str, extra: str) -> list["Requirement"]:
    """What that extra adds on this system."""
    from importlib import metadata

    from packaging.requirements import Requirement

    found = []
    for each in map(Requirement, metadata.requires(package) or ()):
        if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate({"extra": ""}):
            each.marker = None
            found.append(each)
    return found


def _is_there(requirement: "Requirement") -> bool:
    """In any version, and with its own extras: a package that another program brought may lack them."""
    from importlib import metadata

    if not any(metadata.distributions(name=requirement.name)):
        return False
    return all(_is_there(each) for extra in requirement.extras for each in _needs(requirement.name, extra))


def _program() -> str:
    """The `eunoe` on the PATH may be another installation, or there may be none."""
    found = shutil.which("eunoe")
    if found and os.path.realpath(found).startswith(os.path.realpath(sys.prefix) + os.sep):
        return "eunoe"
    import subprocess

    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)([sys.executable, "-m", "eunoe"])
