"""Running git against a remote, with the user's own credentials and ssh, and without ever prompting."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from eunoe.errors import Unavailable
from eunoe.text import display, intake

REMOTE = "eunoe"  # not `origin`, for which a user's global settings may say where to push or what to fetch
_TIMEOUT, _TIMEOUT_OF_LISTING = 900, 60  # seconds; a first fetch can be hundreds of megabytes
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.logAllRefUpdates": "false",
    "core.compression": "1",
    "core.bigFileThreshold": "256k",  # batches have little in common, and looking for it is most of git's time
    "credential.interactive": "false",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never", "LC_ALL": "C"}
# A git hook that runs Eunoe has these set for its own repository.
_OF_A_REPOSITORY = r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|QUARANTINE_PATH|.*OBJECT_DIRECTOR.*|TRACE.*)"
_CREDENTIALS = r"(?<=://)[^/]*@|(?<=://)[^/@:]*:(?!\d+/).*@"  # the second has a slash in its password


def run(cache: str, url: str, arguments: Sequence[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run git in the cache. The remote's URL is passed in the environment, where other users cannot read it."""
    env = {name: value for name, value in os.environ.items() if not re.fullmatch(_OF_A_REPOSITORY, name)} | _UNATTENDED
    count = int(given) if (given := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    for n, (name, value) in enumerate((_CONFIG | {f"remote.{REMOTE}.url": url}).items(), count):
        env |= {f"GIT_CONFIG_KEY_{n}": name, f"GIT_CONFIG_VALUE_{n}": value, "GIT_CONFIG_COUNT": str(n + 1)}
    command, pipe = ["git", "--git-dir", cache, *arguments], subprocess.PIPE
    timeout = _TIMEOUT_OF_LISTING if arguments[0] == "ls-remote" else _TIMEOUT
    try:  # in a session of its own it has no terminal, on which ssh would ask
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            cwd=os.path.dirname(cache),
            umask=0o077,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise Unavailable("Sync needs git, which is not installed. Install it.") from None
    with process:
        try:
            out, err = process.communicate(stdin, timeout)
        except BaseException as error:
            with suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGTERM)
            if isinstance(error, subprocess.TimeoutExpired):
                raise Unavailable(f"{redact_url(url)} did not answer in {timeout} seconds. Try again later.") from None
            raise
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def redact_url(url: str) -> str:
    """Return a remote's URL without its password or token. An ssh user name is no secret, and stays."""
    bare = url if re.match(r"ssh://[^:@/]+@[^@]*$", url) else re.sub(_CREDENTIALS, "", url, count=1)
    return display.line(bare.partition("?")[0] if "://" in bare else bare)


def redact_stderr(done: subprocess.CompletedProcess[bytes], url: str) -> str:
    """Return git's error output as one line, without the URL's credentials."""
    text = done.stderr.decode(errors="replace").replace(url, redact_url(url))
    hidden = [] if redact_url(url) == url else [*re.findall(_CREDENTIALS, url), url.partition("?")[2]]
    for secret in (part for each in hidden for part in re.split("[:@&=]", each) if len(part) > 3):
        text = text.replace(secret, "…").replace(unquote(secret), "…")
    return display.line(intake.redact_and_truncate(text, 2000), 400).rstrip(".") + "."
