"""Facts about a git checkout. Those that hooks need are read from disk: running `git` would double their time."""

import os
import re
import stat
from functools import lru_cache
from typing import NamedTuple

from eunoe.errors import Unavailable
from eunoe.system import disk

_MAX_BYTES = 100 << 20  # enough for `packed-refs` with a million refs


class Checkout(NamedTuple):
    """A git worktree, with its current branch, commit and origin."""

    root: str  # the top of this worktree
    common: str  # the git folder that all its worktrees share
    branch: str
    commit: str
    origin: str  # its remote, normalised; or the absolute path of a remote on this machine; or empty

    @property
    def remote(self) -> str:
        """The normalised remote, or "" if there is none or it is a folder on this machine."""
        return "" if os.path.isabs(self.origin) else self.origin

    @property
    def main(self) -> str:
        """The path of the main worktree, which for a linked worktree is not `root`; or of the bare repository."""
        if os.path.basename(self.common) in (".git", ".bare"):
            return os.path.dirname(self.common)
        return self.root if self.is_submodule else self.common

    @property
    def is_submodule(self) -> bool:
        return bool(re.search(r"\.git[\\/](worktrees[\\/][^\\/]+[\\/])?modules[\\/]", self.common))


def ancestors(folder: str) -> list[str]:
    """Return the folder, then each one above it."""
    found = [folder]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def find(folder: str) -> Checkout | None:
    """Return the git checkout that contains a folder, if any. One at `~` counts only for `~` itself."""
    user_home = os.path.realpath(os.path.expanduser("~"))
    for root in ancestors(folder):
        if root == user_home != folder:  # a repository of dotfiles must not swallow every folder
            continue
        git_folder = _dot_git(root)
        if head := _read(os.path.join(git_folder, "HEAD")):
            common = os.path.realpath(os.path.join(git_folder, _read(os.path.join(git_folder, "commondir"))))
            return Checkout(root, common, *_resolve_head(head, common), _read_origin(common))
    return None


def checkout_at(main: str) -> Checkout | None:
    """Return the checkout whose main worktree, or bare repository, is at exactly this path; or None."""
    if not (common := _git_folder_at(main)):
        return None
    return Checkout(main, common, *_resolve_head(_read(os.path.join(common, "HEAD")), common), _read_origin(common))


def origin_at(main: str) -> str | None:
    """Return the origin of the repository at exactly this path, or None if there is none there. It reads no ref."""
    common = _git_folder_at(main)
    return _read_origin(common) if common else None


def parse_blobs(output: bytes, count: int) -> list[bytes | None]:
    """Parse `count` files from the output of `git cat-file --batch`. What is missing, or is no file, gives None."""
    found, start = [], 0
    for _ in range(count):
        end = output.find(b"\n", start)
        header = output[start:end].split()
        size = int(header[2]) if len(header) == 3 and header[2].isdigit() else None
        found.append(None if size is None or header[1] != b"blob" else output[end + 1 : end + 1 + size])
        start = end + 1 if size is None else end + size + 2
    return found


def data_command(data: bytes) -> bytes:
    """Wrap bytes in a `data` command for `git fast-import`."""
    return b"data %d\n%s\n" % (len(data), data)


@lru_cache(maxsize=16)
def root_commit(checkout: Checkout) -> str:
    """Return the repository's first commit, or "" where it cannot be known, as in a shallow clone."""
    from eunoe.system import git_runner

    if os.path.exists(os.path.join(checkout.common, "shallow")):
        return ""
    first = ["rev-list", "--max-parents=0", "--first-parent", checkout.commit or "HEAD", "--"]
    try:
        return git_runner.run(checkout.common, *first, timeout=1, env={"GIT_DIR": checkout.common}).decode().strip()
    except Unavailable:  # projects are told apart only by first commits that are both known
        return ""


def normalise_remote(url: str) -> str:
    """Reduce a remote's URL, such as `git@Host:Owner/Repo.git`, to `host/owner/repo`. A local path gives ""."""
    scheme, _, rest = url.strip().rpartition("://")
    if scheme.startswith("codecommit"):  # AWS's remote helper: codecommit::REGION://PROFILE@NAME
        return f"codecommit/v1/repos/{rest.rpartition('@')[2]}".lower()
    authority, _, path = rest.partition("/" if scheme else ":")
    host = authority.rpartition("@")[2].partition(":")[0]
    if scheme == "file" or not path or len(host) < 2 or "/" in authority or "\\" in authority:
        return ""
    return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def _read(path: str) -> str:
    """Return a small plain file's text, or "". NULs, which a power cut can leave and no path may hold, are dropped."""
    try:
        status = os.stat(path)
        is_file = stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_BYTES
        return disk.read(path).replace("\0", "").strip() if is_file else ""
    except OSError:
        return ""


def _dot_git(root: str) -> str:
    """Return the path of a worktree's `.git`, or where it points if it is a file."""
    if os.path.isfile(path := os.path.join(root, ".git")):
        return os.path.realpath(os.path.join(root, _read(path).removeprefix("gitdir:").strip()))
    return path


def _git_folder_at(main: str) -> str | None:
    candidates = _dot_git(main), os.path.join(main, ".bare"), main
    return next((each for each in candidates if os.path.isfile(os.path.join(each, "HEAD"))), None)


def _resolve_head(head: str, common: str) -> tuple[str, str]:
    """Return the branch and the commit that HEAD's text names, each "" if it is unknown."""
    branch, commit = "", head
    if head.startswith("ref:"):
        ref = head[4:].strip()
        branch, commit = ref.removeprefix("refs/heads/"), _read(os.path.join(common, ref))
        if not commit:
            before, listed, _ = f"{_read(os.path.join(common, 'packed-refs'))}\n".partition(f" {ref}\n")
            commit = before.rpartition("\n")[2] if listed else ""
    # A repository with reftables keeps its refs in a binary file, and a placeholder in HEAD.
    return "" if branch == ".invalid" else branch, commit if commit.isalnum() and len(commit) in (40, 64) else ""


def _read_origin(common: str) -> str:
    """Read the `origin` remote, or else the first, from git's config: a normalised URL, a local path, or ""."""
    urls: dict[str, str] = {}
    section = ""
    for line in _read(os.path.join(common, "config")).splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key.split('"')[1] if key.lower().startswith('[remote "') else ""
        elif section and key.lower() == "url":
            urls.setdefault(section, value.partition(" #")[0].partition(" ;")[0].strip('" '))
    url = urls.get("origin") or next(iter(urls.values()), "")
    remote = normalise_remote(url)
    if remote or not url or "://" in url.removeprefix("file://"):
        return remote
    # Only the text is read: the folder may be on a network drive that does not answer.
    path = os.path.normpath(os.path.join(os.path.dirname(common), url.removeprefix("file://")))
    return os.path.dirname(path) if os.path.basename(path) == ".git" else path
