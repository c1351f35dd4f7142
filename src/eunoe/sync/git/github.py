"""Finding or creating the user's private GitHub repository with `gh`, for `eunoe sync init --github`."""

import os
import re
import subprocess

import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.sync.git.git_sync import validate_url
from eunoe.text import display, intake


def ensure_repository(name: str) -> str:
    """Return the URL of the user's GitHub repository of this name, creating a private one. Raise if it is public."""
    if not re.fullmatch(r"(\w[\w-]*/)?\w[\w.-]*", name):
        raise Invalid("With --github, give a repository's name, such as eunoe-memories.")
    view = "repo", "view", name, "--json", "isPrivate,sshUrl,url"
    if (found := _gh(*view, check=False)) is None:
        _gh("repo", "create", name, "--private", "--description", "Memories kept by Eunoe")
        found = _gh(*view)
    try:
        facts = msgspec.json.decode(found or "", type=_Repository)
    except msgspec.DecodeError:
        raise Unavailable("gh did not describe the repository. Update gh, or give the repository's address.") from None
    if not facts.is_private:
        raise Invalid(f"{name} on GitHub is public, so anyone could read your memories. Give another name.")
    protocol = _gh("config", "get", "git_protocol", "--host", "github.com", check=False) or ""
    return validate_url(facts.ssh_url if protocol.strip() == "ssh" else facts.url)


class _Repository(msgspec.Struct, rename="camel"):
    is_private: bool
    ssh_url: str
    url: str


def _gh(*arguments: str, check: bool = True) -> str | None:
    """Run GitHub's `gh` and return its output. If it fails, raise, or without `check` return None."""
    env = os.environ | {"GH_PROMPT_DISABLED": "1"}
    try:
        done = subprocess.run(["gh", *arguments], input="", capture_output=True, encoding="utf-8", timeout=60, env=env)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        raise Unavailable("--github needs GitHub's `gh`, which is not installed or does not answer.") from None
    if done.returncode and check:
        message = display.line(intake.redact_and_truncate(done.stderr), 300)
        raise Unavailable(f"gh {arguments[1]} failed: {message} `gh auth login` signs you in.")
    return None if done.returncode else done.stdout
