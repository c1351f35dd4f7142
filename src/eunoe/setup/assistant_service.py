"""Installing the assistant as a systemd user unit or a launchd agent. The file holds no secret."""

import hashlib
import os
import plistlib
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.system import disk

_RESTART_SECONDS = 15
_BAD_SETTINGS = 2  # the exit status for wrong settings, which starting again does not fix


class SystemService(NamedTuple):
    """A service file, and the commands that control the service."""

    path: Path
    text: str
    start: list[str]  # commands for the user
    stop: list[str]
    logs: str
    link: Path | None = None  # the symlink that enabling the service creates


def describe(home: str, platform: str = sys.platform) -> SystemService:
    """Return the assistant's service file and its commands for this home and platform, without writing anything."""
    command = [sys.executable, "-P", "-m", "eunoe", "assistant", "run"]
    # A service starts with a bare PATH, which would lack the user's git or browser.
    folders = [each for each in os.environ.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(each)]
    variables = {"EUNOE_HOME": home, "PATH": os.pathsep.join(dict.fromkeys(folders)), "PYTHONUNBUFFERED": "1"}
    if cache := os.environ.get("XDG_CACHE_HOME"):
        variables["XDG_CACHE_HOME"] = cache
    if not all(each.isprintable() for each in [*command, *variables.values()]):
        raise Invalid("A service cannot name a folder with a line break or control character. Rename the folder.")
    is_usual = Path(home) == Path.home() / ".eunoe"
    name = "eunoe-assistant" + ("" if is_usual else f"-{hashlib.sha256(home.encode()).hexdigest()[:8]}")
    if platform == "darwin":
        return _launchd(name, command, variables, os.path.join(home, "assistant.log"))
    if platform == "linux":
        return _systemd(name, command, variables)
    raise Unavailable("Only systemd and launchd are supported. Have your system run `eunoe assistant run` at sign-in.")


def install(service: SystemService) -> str:
    """Write the service file, and return "created", "updated" or "unchanged"."""
    before = disk.read(str(service.path))
    if before != service.text:
        disk.write(str(service.path), service.text)
    return "unchanged" if before == service.text else "updated" if before else "created"


def uninstall(service: SystemService) -> str:
    """Remove the service file, and return "removed" or "absent"."""
    was_there = service.path.exists()
    for path in filter(None, (service.link, service.path)):
        path.unlink(missing_ok=True)
    return "removed" if was_there else "absent"


def _systemd(name: str, command: list[str], variables: dict[str, str]) -> SystemService:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    # Run through sh: systemd refuses a quote or a backslash in a program's path, but not in an argument.
    started = " ".join(_quoted(each).replace("$", "$$") for each in command)
    lines = [
        *("[Unit]", "Description=Eunoe's assistant", "", "[Service]"),
        f"ExecStart=/bin/sh -c 'exec \"$$@\"' sh {started}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in variables.items()),
        *("Restart=on-failure", f"RestartSec={_RESTART_SECONDS}", f"RestartPreventExitStatus={_BAD_SETTINGS}"),
        *("UMask=0077", "", "[Install]", "WantedBy=default.target", ""),
    ]
    start = [f"systemctl --user {each}" for each in ("daemon-reload", f"enable {name}", f"restart {name}")]
    stop = [f"systemctl --user {each}" for each in (f"stop {name}", "daemon-reload")]
    path, link = folder / f"{name}.service", folder / "default.target.wants" / f"{name}.service"
    logs = f"journalctl --user -u {name} -f"
    return SystemService(path, "\n".join(lines), [*start, "loginctl enable-linger"], stop, logs, link)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _launchd(name: str, command: list[str], variables: dict[str, str], log: str) -> SystemService:
    path = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    job = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_SECONDS,
        "Umask": 0o077,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    start = f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}"
    stop = f"launchctl bootout gui/$(id -u)/{name}"
    return SystemService(path, plistlib.dumps(job).decode(), [start], [stop], f"tail -f {shlex.quote(log)}")
