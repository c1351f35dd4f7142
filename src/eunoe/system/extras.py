"""Eunoe's optional extras: which are installed, and what each requires, as the package's metadata lists it."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib import metadata, util
from typing import TYPE_CHECKING

from eunoe.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def require(extra: str, feature: str, *modules: str) -> None:
    """Raise `Unavailable`, with the command that installs the extra, if any of the modules is missing."""
    if not all(map(has_module, modules)):
        raise Unavailable(
            f"{feature} needs Eunoe's extra `{extra}`. Install it with: {_program()} update --add {extra}"
        )


def has_module(module: str) -> bool:
    """Return whether a module is installed, without importing it."""
    try:
        return bool(util.find_spec(module))
    except ModuleNotFoundError:  # its parent is missing
        return False


def available() -> list[str]:
    return [name for name in metadata.metadata("eunoe").get_all("Provides-Extra", []) if name != "dev"]


def parse(text: str) -> list[str]:
    """Split a list of extras on commas or spaces. Raises `Invalid` for an unknown one."""
    names, known = text.lower().replace(",", " ").split(), available()
    if not names or not set(names) <= set(known):
        raise Invalid(f"Eunoe has no extra {text!r}. Choose from {', '.join(known)}.")
    return names


def installed() -> list[str]:
    """Return the extras whose requirements are all installed."""
    return [name for name in available() if all(map(_is_installed, _requirements_of("eunoe", name)))]


def requirements(names: list[str]) -> list[str]:
    """Return the extras' requirements for pip. They do not name Eunoe, so they install even if its source is gone."""
    return list(dict.fromkeys(str(each) for name in names for each in _requirements_of("eunoe", name)))


def _requirements_of(package: str, extra: str) -> list["Requirement"]:
    """Return the requirements that a package's extra adds on this system."""
    from packaging.requirements import Requirement

    found = []
    for each in map(Requirement, metadata.requires(package) or ()):
        if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate({"extra": ""}):
            each.marker = None
            found.append(each)
    return found


def _is_installed(requirement: "Requirement") -> bool:
    """Return whether a requirement is installed, in any version, together with its own extras."""
    inner = (each for extra in requirement.extras for each in _requirements_of(requirement.name, extra))
    return any(metadata.distributions(name=requirement.name)) and all(map(_is_installed, inner))


def _program() -> str:
    """Return the command that runs this installation. The `eunoe` on the PATH may be another, or missing."""
    found = shutil.which("eunoe")
    if found and os.path.realpath(found).startswith(os.path.realpath(sys.prefix) + os.sep):
        return "eunoe"
    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)([sys.executable, "-m", "eunoe"])
