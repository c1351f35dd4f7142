"""Running git against a remote, with the user's own credentials and ssh, and without ever prompting."""

import os
import re
from collections.abc import Sequence
from urllib.parse import unquote

from eunoe.errors import Unavailable
from eunoe.system import git_runner
from eunoe.text import display, intake

REMOTE = "eunoe"  # not `origin`, for which a user's global settings may say where to push or what to fetch
_TIMEOUT, _TIMEOUT_OF_LISTING = 900, 60  # seconds; a first fetch can be hundreds of megabytes
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.logAllRefUpdates": "false",
    "core.compression": "1",
    "core.bigFileThreshold": "256k",  # no deltas: batches share little, and the search is most of git's time
    "credential.interactive": "false",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_CREDENTIALS = r"(?<=://)[^/]*@|(?<=://)[^/@:]*:(?!\d+/).*@"  # the second has a slash in its password


def run(cache: str, url: str, arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Run git in the local cache of a remote, and return its output. The URL is kept off the command line."""
    n = int(given) if (given := os.environ.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    env = {f"GIT_CONFIG_KEY_{n}": f"remote.{REMOTE}.url", f"GIT_CONFIG_VALUE_{n}": url}
    env |= {"GIT_CONFIG_COUNT": str(n + 1), "GIT_DIR": cache}
    folder, timeout = os.path.dirname(cache), _TIMEOUT_OF_LISTING if arguments[0] == "ls-remote" else _TIMEOUT
    try:
        return git_runner.run(folder, *arguments, mode="remote", stdin=stdin, timeout=timeout, config=_CONFIG, env=env)
    except git_runner.GitMissing:
        raise Unavailable("Sync needs git, which is not installed. Install it.") from None
    except git_runner.GitTimeout:
        raise Unavailable(f"{redact_url(url)} did not answer in {timeout} seconds. Try again later.") from None


def redact_url(url: str) -> str:
    """Return a remote's URL without its credentials or query. An ssh user name is no secret, and stays."""
    bare = url if re.match(r"ssh://[^:@/]+@[^@]*$", url) else re.sub(_CREDENTIALS, "", url, count=1)
    return display.line(bare.partition("?")[0] if "://" in bare else bare)


def redact_stderr(stderr: str, url: str) -> str:
    """Return git's error output as one line, without the URL's credentials."""
    text = stderr.replace(url, redact_url(url))
    hidden = [] if redact_url(url) == url else [*re.findall(_CREDENTIALS, url), url.partition("?")[2]]
    for secret in (part for each in hidden for part in re.split("[:@&=]", each) if len(part) > 3):
        text = text.replace(secret, "…").replace(unquote(secret), "…")
    return display.line(intake.redact_and_truncate(text, 2000), 400).rstrip(".") + "."
