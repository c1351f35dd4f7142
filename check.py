"""Run the lint, the type check, the import rules and the tests, installing what they need.

python3 check.py [--quick] [ARGUMENTS FOR PYTEST]

Python packages go into .venv. A missing program is installed with apt-get if this runs as root; otherwise it says how.
--quick leaves out the slow tests, and needs no program but git.
"""

import os
import shutil
import subprocess
import sys
from glob import glob
from typing import NamedTuple

from install import SOURCE, make_environment, step


class Program(NamedTuple):
    """A program that tests look for on PATH. They are skipped without it, so its absence fails the check."""

    names: str  # any of them will do
    debian: str  # its package
    elsewhere: str
    folders: str = ""  # a pattern for where packages put it off PATH


PROGRAMS = [
    Program("chromium chromium-browser google-chrome", "chromium", "install Chromium or Chrome, and put it on PATH"),
    Program("initdb", "postgresql", "install PostgreSQL 14 or newer, with initdb on PATH", "/usr/lib/postgresql/*/bin"),
]
if sys.platform == "linux":
    PROGRAMS.append(Program("bwrap", "bubblewrap", "install bubblewrap, and put it on PATH"))


def is_found(program):
    """Return whether a program is installed. If it is only in its package's own folder, that is added to PATH."""
    for folder in [None, *sorted(glob(program.folders), reverse=True)]:
        if any(shutil.which(name, path=folder) for name in program.names.split()):
            os.environ["PATH"] += os.pathsep + folder if folder else ""
            return True
    return False


def provide(programs):
    """Install the programs that are missing, if this may, and return those that still are."""
    packages = [each.debian for each in programs if not is_found(each)]
    if packages and shutil.which("apt-get") and os.geteuid() == 0:
        step(f"Installing {', '.join(packages)}")
        unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.call(["apt-get", "update", "-qq"], env=unattended)
        subprocess.call(["apt-get", "install", "-qq", "--no-install-recommends", *packages], env=unattended)
    return [each for each in programs if not is_found(each)]


def main():
    environment = SOURCE / ".venv"
    wanted, installed = (SOURCE / "pyproject.toml").read_bytes(), environment / "installed-for.toml"
    programs = environment / ("Scripts" if sys.platform == "win32" else "bin")
    if not installed.exists() or installed.read_bytes() != wanted:
        step("Installing into .venv")
        programs = make_environment(environment, "--editable", f"{SOURCE}[dev]")
        installed.write_bytes(wanted)
    missing = [] if "--quick" in sys.argv else provide(PROGRAMS)
    failed = []
    # With no cache mypy takes most of a minute on one core, so it runs beside the tests.
    types = subprocess.Popen([str(programs / "mypy")], cwd=SOURCE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    commands = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["lint-imports", "--no-logo"],
        ["pytest", "-n", "auto", "--dist", "loadgroup", *sys.argv[1:]],
    ]
    for name, *arguments in commands:
        step(" ".join([name, *arguments]))
        if subprocess.call([str(programs / name), *arguments], cwd=SOURCE):
            failed.append(name)
    step("mypy")
    print(types.communicate()[0].decode(errors="replace"), end="")
    if types.returncode:
        failed.append("mypy")
    for each in missing:
        how = f"Run `sudo apt-get install {each.debian}`, or {each.elsewhere}."
        print(f"The tests that need {each.debian} were skipped. {how}")
        failed.append(f"no {each.debian}")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
