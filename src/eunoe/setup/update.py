"""Upgrading Eunoe from where it was installed. It is never asked for by name, which a stranger's package may have."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata, util
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from eunoe.errors import Unavailable

# The new code runs in a new process: this one has the old code loaded.
EUNOE = (sys.executable, "-P", "-m", "eunoe")


class Upgrade(NamedTuple):
    source: str
    commands: list[list[str]]


def manager() -> str:
    """The tool that owns this environment, if there is one."""
    signs = {"uv-receipt.toml": "uv tool", "pipx_metadata.json": "pipx"}
    return next((name for sign, name in signs.items() if os.path.exists(os.path.join(sys.prefix, sign))), "")


def plan() -> Upgrade:
    origin = json.loads(metadata.distribution("eunoe").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        raise Unavailable("Eunoe came from a package manager. Upgrade it with that, then run `eunoe setup --refresh`.")
    source = _source(origin)
    commands = [["git", "-C", source, "pull", "--ff-only"]] if _follows_a_branch(source) else []
    target = ["--editable", source] if origin.get("dir_info", {}).get("editable") else [source]
    if manager() == "uv tool":
        commands.append(["uv", "tool", "upgrade", "--reinstall-package", "eunoe", "eunoe"])  # from its own record
    elif not manager() and not util.find_spec("pip"):
        commands.append(["uv", "pip", "install", "--python", sys.executable, "--reinstall-package", "eunoe", *target])
    else:
        pip = ["pipx", "runpip", os.path.basename(sys.prefix)] if manager() else [sys.executable, "-P", "-m", "pip"]
        install = [*pip, "install", "--disable-pip-version-check"]
        commands.append([*install, *target])
        if "dir_info" not in origin:  # pip passes over a wheel or a git URL whose version has not changed
            commands.append([*install, "--force-reinstall", "--no-deps", *target])
    return Upgrade(source, commands)


def run(command: Sequence[str]) -> str:
    if not shutil.which(command[0]):
        raise Unavailable(f"Updating Eunoe needs `{command[0]}`, which is not on PATH.")
    done = execute(command)
    if done.returncode:
        ending = "\n".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-12:])
        raise Unavailable(f"`{shlex.join(command)}` failed. Fix the cause and run `eunoe update` again.\n{ending}")
    return done.stdout


def execute(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")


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
        raise Unavailable(
            f"Eunoe was installed from {path}, which is gone. Get a new copy and run `python3 install.py` in it; "
            "your memories stay."
        )
    return path


def _follows_a_branch(folder: str) -> bool:
    if not (os.path.exists(os.path.join(folder, ".git")) and shutil.which("git")):
        return False
    return not execute(["git", "-C", folder, "rev-parse", "--verify", "--quiet", "@{upstream}"]).returncode
