"""Deciding whether two git remote URLs name one repository.

Remotes are stored and exchanged as `git.normalise_remote` spells them, so other forms are worked out on comparison.
"""

import os
import re
from collections.abc import Iterator

from eunoe.system import disk

# Endings that people give their SSH aliases, as in `gh.work`.
_ALIAS_ENDINGS = (".work", ".personal", ".private", ".home", ".job")
_MAX_INCLUDE_DEPTH = 4


def canonical(remote: str) -> str:
    """Return one spelling for all the addresses that a service gives a repository."""
    host, _, path = remote.replace("%20", " ").partition("/")
    parts = path.split("/")
    if azure := _azure_path(host, parts):
        return "/".join(["dev.azure.com", *azure])
    # Bitbucket Server over HTTPS, perhaps below a context path. On GitLab, `scm` is a group like any other.
    if "scm" in parts[-3:-2] and "gitlab" not in host:
        parts = parts[-2:]
    path = re.sub(r"^((r|gerrit)/)?a/", "", "/".join(parts))  # Gerrit over HTTPS with a password
    host = re.sub(r"^(www|ssh|altssh)\.(?=.*\.)", "", host)  # SSH on port 443, as GitHub and GitLab offer it
    return f"{host}/{path.replace('/_ssh/', '/_git/')}"


def is_unique(remote: str) -> bool:
    """Return whether an address names only one repository. CodeCommit's leave out the account."""
    return "codecommit" not in remote.partition("/")[0]


def same_repository(first: str, second: str) -> bool:
    """Return whether two remotes are one repository, given that their checkouts share a first commit."""
    if first == second or not (first and second):
        return first == second
    (first_host, first_path), (second_host, second_path) = _resolve(first), _resolve(second)
    if first_path != second_path:
        return False
    return first_host == second_host or _is_ssh_alias(first_host, second_host) or _is_ssh_alias(second_host, first_host)


def _azure_path(host: str, parts: list[str]) -> list[str] | None:
    """Return the organisation, project and repository of an Azure DevOps address."""
    if len(parts) == 4 and parts[0] == "v3":  # SSH, whatever the host is called on this machine
        return parts[1:]
    if host.endswith(".visualstudio.com"):
        parts = [host.partition(".")[0], *parts]
    elif host != "dev.azure.com":
        return None
    if "_git" not in parts[1:-1]:
        return None
    project = parts[parts.index("_git") - 1]
    if project == "defaultcollection" or parts[1] == "_git":  # a repository named after its project
        project = parts[-1]
    return [parts[0], project, parts[-1]]


def _resolve(remote: str) -> tuple[str, str]:
    host, _, path = remote.partition("/")
    host, _, path = canonical(f"{_ssh_host_names().get(host, host)}/{path}").partition("/")
    return host, path


def _is_ssh_alias(alias: str, host: str) -> bool:
    """Return whether a name looks like an SSH alias of a host: `work`, `github.com-work` or `github.work`."""
    if "." not in alias or alias.startswith((f"{host}-", f"{host}_", f"{host}.")) or alias.endswith(f".{host}"):
        return True
    if alias.count(".") == 1 and alias.endswith(_ALIAS_ENDINGS):
        return True
    (label, _, domain), (host_label, _, host_domain) = alias.partition("."), host.partition(".")
    if "ssh" in label and domain == host_domain:
        return True
    return label == host_label and label in ("github", "gitlab", "bitbucket") and "." not in domain + host_domain


def _ssh_host_names() -> dict[str, str]:
    """Return the `HostName` of each `Host` in the user's SSH configuration."""
    names: dict[str, str] = {}
    hosts: list[str] = []
    for words in _ssh_settings("config", _MAX_INCLUDE_DEPTH):
        keyword, *values = map(str.lower, words)
        if keyword in ("host", "match"):
            hosts = values
        elif keyword == "hostname" and values and "%" not in values[0]:
            names = dict.fromkeys(hosts, values[0]) | names  # the first value wins
    return names


def _ssh_settings(pattern: str, depth: int) -> Iterator[list[str]]:
    """Yield the words of each line of some SSH configuration files, and of those that they include."""
    from glob import glob  # only two remotes that differ are compared this far

    for path in sorted(glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(pattern)))):
        try:
            lines = disk.read(path).splitlines()
        except OSError:
            continue
        for words in filter(None, (line.replace("=", " ").replace('"', "").split() for line in lines)):
            if words[0].lower() != "include":
                yield words
            elif depth:
                for included in words[1:]:
                    yield from _ssh_settings(included, depth - 1)
