"""Detecting cited work that was reverted, or is on an unmerged branch. A squash counts as a merge."""

import os

from eunoe.anchors import config_values, dependency_versions
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.storage import Anchor, Origin
from eunoe.anchors.working_tree import WorkingTree
from eunoe.memories import places
from eunoe.text.redact import redact

_MAX_VERSIONS = 30


def unmerged_for_anchor(tree: WorkingTree, anchor: Anchor, origin: Origin) -> str | None:
    """Return "branch X" or "commit X" if an anchor's code was written there and is not merged here, or else None."""
    is_from_here = (origin.branch, origin.worktree) == (tree.branch, tree.root)
    if is_from_here or not (tree.head and anchor.commit and anchor.path):
        return None
    base = tree.git("merge-base", anchor.commit, "HEAD").strip() if tree.find_commit(anchor.commit) else ""
    log = ("log", f"-{_MAX_VERSIONS}", "--format=%H", f"{base}..HEAD", "--", anchor.path)
    since = tree.git(*log).split() if base else []
    if anchor.kind == "path":
        arrived = any(tree.git("ls-tree", commit, "--", anchor.path) for commit in filter(None, [base, *since]))
    else:
        arrived = any(_is_in(anchor, tree.source_at(commit, anchor.path)) for commit in [base, *reversed(since)])
    if arrived:
        return None
    name = f"branch {origin.branch}" if origin.branch else f"commit {anchor.commit[:10]}"
    # It may have been edited again before it was merged.
    other = places.locate(origin.worktree) if os.path.isdir(origin.worktree) else None
    is_on_it = other and other.checkout and other.branch == origin.branch
    if other and is_on_it and tree.git_bytes("status", "-s", "--", anchor.path, folder=other.root):
        return name
    refs = (f"refs/heads/{origin.branch}", f"refs/remotes/origin/{origin.branch}")
    tips = tree.git("for-each-ref", "--format=%(objectname)", *refs).split() if origin.branch else []
    if not tips:
        return None if since else name
    last = tree.git("ls-tree", tips[0], "--", anchor.path)
    return None if any(tree.git("ls-tree", commit, "--", anchor.path) == last for commit in since) else name


def unmerged_for_commit(tree: WorkingTree, commit: str) -> str | None:
    """Return "branch X" for a branch that has a commit whose work is not merged into this checkout, or None."""
    if not tree.git("rev-list", "-1", commit, "--not", "HEAD", "--"):
        return None
    containing = ("--contains", commit, "refs/heads", "refs/remotes")
    branches = tree.git("for-each-ref", "--format=%(refname:short)", *containing).split()
    if not branches:  # squashed or rebased, and its branch deleted
        return None
    files = tree.git("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit).split("\0")[:-1][:5]
    for path in files:
        for tip in (commit, branches[0]):
            blob = tree.git("rev-parse", "-q", "--verify", f"{tip}:{path}").strip()
            if blob and tree.git("log", "-1", "--format=%h", f"--find-object={blob}", f"{commit}..HEAD", "--", path):
                return None
    return f"branch {redact(branches[0])}"


def revert_of(tree: WorkingTree, commit: str) -> str | None:
    """Return the commit that reverted `commit`; or None if there is none, or it was itself reverted."""
    message = f"--grep=This reverts commit {commit}"
    revert = tree.git("log", "-1", "--format=%H", "-F", message, f"{commit}..HEAD", "--").strip()
    return revert if revert and not revert_of(tree, revert) else None


def _is_in(anchor: Anchor, source: SourceFile | None) -> bool:
    if not source:
        return False
    match anchor.kind:
        case "symbol" | "class" | "value":
            return anchor.name in source.symbols and anchor.fingerprint in ("", source.defined(anchor.name).fingerprint)
        case "setting":
            return anchor.was in config_values.find_values(source, anchor.name).values()
        case "dependency":
            found = dependency_versions.find_version(source, anchor.name)
            return bool(found and dependency_versions.versions_agree(anchor.was, found[1]))
    return bool(source.find(anchor.name)) != (anchor.kind == "absence")
