"""Upgrading Eunoe and adding extras. It is installed from its source, since another package may have its name."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module, metadata
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement

from eunoe.embeddings import worker_client
from eunoe.errors import Invalid, Unavailable
from eunoe.system import disk, extras, git_runner

# The new code runs in a new process: this one has the old code loaded.
_EUNOE = (sys.executable, "-P", "-m", "eunoe")
INSTALLER_RECORD = "eunoe-install.json"  # in the environment that install.py made
_UV_RECORD = "uv-receipt.toml"


class Upgrade(NamedTuple):
    """Where the new version comes from, and the commands that install it."""

    source: str
    commands: list[list[str]]


def package_manager() -> str:
    """Return the tool that owns this environment ("uv tool" or "pipx"), or ""."""
    markers = {_UV_RECORD: "uv tool", "pipx_metadata.json": "pipx"}
    return next((name for file, name in markers.items() if os.path.exists(os.path.join(sys.prefix, file))), "")


def plan() -> Upgrade:
    """Work out the commands that reinstall Eunoe from where it came from, with the tool that installed it."""
    origin, install = _origin(), _installer()
    source, target = _source(origin), _target(origin, [])
    # Not through `git_runner`: the user is shown this command, and it may ask them for a passphrase.
    commands = [["git", "-C", source, "pull", "--ff-only"]] if _follows_a_branch(source) else []
    if package_manager() == "uv tool":
        commands.append(["uv", "tool", "upgrade", "--reinstall-package", "eunoe", "eunoe"])  # from its own record
    elif install[0] == "uv":
        commands.append([*install, "--reinstall-package", "eunoe", *target])
    else:
        commands.append([*install, *target])
        if "dir_info" not in origin:  # pip passes over a wheel or a git URL whose version has not changed
            commands.append([*install, "--force-reinstall", "--no-deps", *target])
    if package_manager() != "uv tool" and (names := installed_extras()):  # the new version may need more for them
        commands.append([*_EUNOE, "update", "--add", ",".join(names)])
    return Upgrade(source, commands)


def apply(upgrade: Upgrade, *, as_json: bool) -> tuple[str, subprocess.CompletedProcess[str]]:
    """Run an upgrade's commands, stop the worker and refresh the hosts. Returns the version and refresh's result."""
    import_module("eunoe.system.locks")  # stopping the worker imports it late, when this version's file is gone
    for command in upgrade.commands:
        run(command)
    worker_client.stop(disk.locate_home())  # the next search starts one with the new code
    version = run([*_EUNOE, "--version"]).split()[-1]
    return version, _execute([*_EUNOE, "setup", "--refresh", *(["--json"] if as_json else [])])


def parse_extras(text: str) -> list[str]:
    """Split a list of extras on commas or spaces. Raises `Invalid` for an unknown one."""
    names, known = text.lower().replace(",", " ").split(), _offered_extras()
    if not names or not set(names) <= set(known):
        raise Invalid(f"Eunoe has no extra {text!r}. Choose from {', '.join(known)}.")
    return names


def installed_extras() -> list[str]:
    """Return Eunoe's optional extras whose requirements are all installed. A later `install.py` calls this too."""
    return [name for name in _offered_extras() if all(map(_is_installed, _requirements_of("eunoe", name)))]


def add_extras_command(names: list[str]) -> list[str]:
    """Return the command that installs these extras. Raises if it would drop the user's own additions under uv."""
    if package_manager() != "uv tool":
        # The requirements do not name Eunoe, so they install even if its source is gone.
        return [*_installer(), *dict.fromkeys(str(each) for name in names for each in _requirements_of("eunoe", name))]
    # An upgrade takes away whatever is not in uv's record, and only installing again changes that record.
    record = tomllib.loads(disk.read(os.path.join(sys.prefix, _UV_RECORD))).get("tool", {})
    python = ["--python", record["python"]] if "python" in record else []
    command = ["uv", "tool", "install", *python, *_target(_origin(), sorted({*installed_extras(), *names}))]
    if record.get("requirements", [])[1:] or record.get("constraints") or record.get("overrides"):
        cause = "Eunoe was installed with packages or constraints of your own, which this would drop."
        raise Unavailable(f"{cause} Add them to this command, and run it: {shlex.join(command)}")
    return command


def run(command: Sequence[str]) -> str:
    """Run a command and return its output. Raises `Unavailable` if it fails."""
    if not shutil.which(command[0]):
        raise Unavailable(f"Changing this installation needs `{command[0]}`, which is not on PATH.")
    done = _execute(command)
    if done.returncode:
        ending = "\n".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-12:])
        raise Unavailable(f"`{shlex.join(command)}` failed. Fix the cause and try again.\n{ending}")
    return done.stdout


def _execute(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Run a command with no input, capturing its output, whether it fails or not."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")


def _offered_extras() -> list[str]:
    return [name for name in metadata.metadata("eunoe").get_all("Provides-Extra", []) if name != "dev"]


def _requirements_of(package: str, extra: str) -> list[Requirement]:
    """Return the requirements that a package's extra adds on this system."""
    found = []
    for each in map(Requirement, metadata.requires(package) or ()):
        if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate({"extra": ""}):
            each.marker = None
            found.append(each)
    return found


def _is_installed(requirement: Requirement) -> bool:
    """Return whether a requirement is installed, in any version, together with its own extras."""
    inner = (each for extra in requirement.extras for each in _requirements_of(requirement.name, extra))
    return any(metadata.distributions(name=requirement.name)) and all(map(_is_installed, inner))


def _installer() -> list[str]:
    if package_manager() != "pipx" and not extras.has_module("pip"):
        return ["uv", "pip", "install", "--python", sys.executable]
    pip = ["pipx", "runpip", os.path.basename(sys.prefix)] if package_manager() else [sys.executable, "-P", "-m", "pip"]
    from_installer = os.path.exists(os.path.join(sys.prefix, INSTALLER_RECORD))  # bytecode.py compiles what is used
    return [*pip, "install", "--disable-pip-version-check", *(["--no-compile"] if from_installer else [])]


def _origin() -> dict[str, Any]:
    origin: dict[str, Any] = json.loads(metadata.distribution("eunoe").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        raise Unavailable("Eunoe came from a package manager. Upgrade it with that, then run `eunoe setup --refresh`.")
    return origin


def _target(origin: dict[str, Any], names: list[str]) -> list[str]:
    source, chosen = _source(origin), f"[{','.join(names)}]" if names else ""
    target = f"eunoe{chosen} @ {source}" if chosen and "://" in source else source + chosen
    return ["--editable", target] if origin.get("dir_info", {}).get("editable") else [target]


def _source(origin: dict[str, Any]) -> str:
    url = str(origin["url"])
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    if vcs := origin.get("vcs_info"):
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        return f"{vcs['vcs']}+{url}{revision}{inside}"
    parts = urlsplit(url)
    if parts.scheme != "file":
        return url + inside
    path = url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path)
    if not os.path.exists(path):
        fix = "Get a new copy and run `python3 install.py` in it; your memories stay."
        raise Unavailable(f"Eunoe was installed from {path}, which is gone. {fix}")
    return path


def _follows_a_branch(folder: str) -> bool:
    """Return whether a folder is a clone whose branch has an upstream. Git fails if it has none."""
    with suppress(Unavailable):
        return os.path.exists(os.path.join(folder, ".git")) and bool(git_runner.run(folder, "rev-parse", "@{upstream}"))
    return False
