"""Running git. A failure raises, so empty output always means that git had nothing to print."""

import os
import re
import signal
import sys
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Literal

from eunoe.errors import Unavailable

# checkout: reads the user's repository with their settings, taking no lock and using no network
# isolated: sees none of the user's settings or GIT_* variables, and no repository around the folder
# remote: has the user's settings, credentials and ssh, but no terminal on which they could prompt
Mode = Literal["checkout", "isolated", "remote"]

_ENV = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_OFFLINE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_LITERAL_PATHSPECS": "1"}
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_ENV_BY_MODE = {
    "checkout": _OFFLINE | {"GIT_ALLOW_PROTOCOL": "none"},
    "isolated": _OFFLINE | _NO_SETTINGS | {"GIT_EDITOR": ":"},
    "remote": {"GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"},
}
_CONFIG = {"core.fsmonitor": "false", "core.quotePath": "false", "submodule.recurse": "false"}
# A git hook that runs Eunoe has these set for its own repository.
_REPOSITORY_ENV = r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|QUARANTINE_PATH|.*OBJECT_DIRECTOR.*|TRACE.*)"
_DISK_FULL_BELOW = 1 << 20  # free bytes; not 0, since a write that fails frees the space that it had taken


class GitMissing(Unavailable):
    """The error raised when git is not installed."""


class GitTimeout(Unavailable):
    """The error raised when git did not finish in time, and was stopped."""


class GitFailed(Unavailable):
    """The error for a git command that failed or was killed. Its `output` may hold secrets: redact it to show it."""

    def __init__(self, command: str, folder: str, status: int, output: bytes) -> None:
        super().__init__(f"git {command} failed in {folder}")
        self.status, self.output = status, output.decode(errors="replace")
        self.hint = failure_hint(folder, status, output)


def run(
    folder: str,
    *arguments: str,
    mode: Mode = "checkout",
    stdin: bytes = b"",
    timeout: float = 60,
    allow: Container[int] = (),
    config: Mapping[str, str] = {},
    env: Mapping[str, str] = {},
) -> bytes:
    """Run git in a folder and return its output, or raise. `allow` holds exit statuses that are no failure."""
    import subprocess  # most hooks that load this module never run git

    dropped = "GIT_.*" if mode == "isolated" else _REPOSITORY_ENV
    variables = {name: value for name, value in os.environ.items() if not re.fullmatch(dropped, name)}
    variables |= {**_ENV, **_ENV_BY_MODE[mode], **env}
    if mode == "isolated":
        variables["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.realpath(folder))
    if arguments[0] == "check-ignore":  # which refuses to run with it
        del variables["GIT_LITERAL_PATHSPECS"]
    options = [word for name, value in {**_CONFIG, **config}.items() for word in ("-c", f"{name}={value}")]
    command, pipe = ["git", "-C", folder, *options, *arguments], subprocess.PIPE
    umask, is_remote = -1 if mode == "checkout" else 0o077, mode == "remote"
    try:
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=variables, umask=umask, start_new_session=is_remote
        )
    except FileNotFoundError:
        raise GitMissing("git is not installed. Install it.") from None
    except OSError as error:
        raise Unavailable(f"git cannot be started ({error.strerror}).") from error
    with process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except BaseException as error:
            with suppress(OSError):
                if sys.platform != "win32" and is_remote:
                    os.killpg(process.pid, signal.SIGTERM)  # to ssh and the credential helpers too
                else:
                    process.kill()
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitTimeout(f"git {arguments[0]} did not finish in {folder}. Try again.") from None
            raise
    if process.returncode and process.returncode not in allow:
        raise GitFailed(arguments[0], folder, process.returncode, errors or output)
    return output


def failure_hint(folder: str, status: int, stderr: bytes) -> str:
    """Explain a git failure that came from a kill or a full disk, which git seldom says itself; or return ""."""
    import shutil

    if status < 0 or re.search(rb"(?m)died of signal|^Killed$", stderr):
        return "It was killed. Try again."
    is_full = bool(re.search(rb"No space left on device|Out of diskspace|Disk quota exceeded", stderr))
    with suppress(OSError):
        is_full = is_full or shutil.disk_usage(folder).free < _DISK_FULL_BELOW
    return "The disk is full. Free some space and try again." if is_full else ""
