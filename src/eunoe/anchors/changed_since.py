"""Finding the memories whose cited code differs between a git revision and the working tree."""

from contextlib import suppress

from eunoe.anchors import config_values, dependency_versions, status_cache, storage
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.storage import Anchor
from eunoe.anchors.working_tree import WorkingTree
from eunoe.errors import Invalid, Unavailable
from eunoe.memories.workspace import Workspace


def touched_since(here: Workspace, revision: str, ids: list[int]) -> list[int]:
    """Return those memory `ids` whose cited code has changed since this branch forked from a git revision."""
    tree = WorkingTree(here.place)
    paths, commit = tree.paths, ""  # raises if git does not work here
    with suppress(Unavailable):  # git dies of some revisions, such as `@{upstream}` without one
        commit = "" if revision.startswith("-") else tree.find_commit(revision)
    if not commit:
        advice = "Give a branch, a tag or a commit, such as HEAD~3."
        raise Invalid(f"There is no revision {revision[:100]!r} here. {advice}")
    base = (tree.has_commits and tree.git("merge-base", commit, "HEAD").strip()) or commit
    changed = tree.differing(base) | (paths - tree.paths_at(base))
    moved_to = {each.anchor_id: each.status.path for each in status_cache.load(here.db, tree.root, ids)}

    def is_touched(id: int) -> bool:
        anchors = storage.load(here.db, id)[0]
        finer = {each.path for each in anchors.values() if each.kind != "path"}
        for anchor_id, anchor in anchors.items():
            for path in changed.intersection([anchor.path, moved_to.get(anchor_id, "")]):
                if anchor.kind == "path":  # any edit counts, unless something in the file is cited too
                    if anchor.path not in finer or tree.exists(path) != (path in tree.paths_at(base)):
                        return True
                elif _cited_content(anchor, tree.source_at(base, path)) != _cited_content(anchor, tree.source(path)):
                    return True
        return False

    return list(filter(is_touched, ids))


def _cited_content(anchor: Anchor, source: SourceFile | None) -> object:
    """Return what one version of a file has for an anchor, to be compared with another version's."""
    if not source:
        return None
    match anchor.kind:
        case "symbol" | "class" | "value":
            return source.defined(anchor.name).fingerprint if anchor.name in source.symbols else None
        case "setting":
            return list(config_values.find_values(source, anchor.name).values()) or None
        case "dependency":
            return (dependency_versions.find_version(source, anchor.name) or (0, None))[1]
    return bool(source.find(anchor.name)) or None
