"""Listing the visible memory files with their sizes and problems, for `eunoe files` and `doctor`."""

from typing import NamedTuple

from eunoe.files import document, edit_rules, file_paths
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.file_paths import PROJECTS, ROOT, Area
from eunoe.files.visibility import ASSISTANT, VisibleFiles
from eunoe.text import encoding, redact


class FileInfo(NamedTuple):
    """One file's description, size and problems."""

    path: str
    description: str
    characters: int  # of the body
    limit: int | None
    read_only: bool
    pinned: bool
    problems: list[str]


class Inventory(NamedTuple):
    """The visible files, and how much of the briefing's budget they use."""

    files: list[FileInfo]
    used: int  # bytes of `system/` that a briefing here would need
    budget: int


def build(visible: VisibleFiles) -> Inventory:
    """Return the size and the problems of every visible file."""
    found, costs = dict[str, FileInfo](), dict[str, int]()
    for path in visible.paths:
        try:
            each = document.load(visible.home, path)
        except UnreadableFile as error:
            found[path] = FileInfo(file_paths.label(path), "", 0, None, False, False, [f"it is not read: {error.why}"])
            continue
        front, pinned = each.front, file_paths.is_pinned(path)
        problems = _problems(each)
        found[path] = FileInfo(path, front.description, len(each.body), front.limit, front.read_only, pinned, problems)
        if pinned:
            costs[path] = each.cost
    for path, why in _case_conflicts(visible.paths).items():
        found[path].problems.append(why)
    own = VisibleFiles(visible.here, visible.agent, visible.budget)
    for path in _over_budget(own, costs):
        found[path].problems.append(f"it is left out of briefings, since system/ is over {visible.budget:,} bytes")
    used = sum(cost for path, cost in costs.items() if own.covers(file_paths.area(path)))
    return Inventory(list(found.values()), used, visible.budget)


def _problems(each: MemoryFile) -> list[str]:
    """Return what is wrong with one file, as phrases for the user."""
    front, area = each.front, file_paths.area(each.path)
    found = list(front.problems)
    if not front.description and (front.text or not found):
        found.append("it has no description")
    if front.limit is not None and len(each.body) > front.limit:
        found.append(f"it has {len(each.body):,} characters, and its limit is {front.limit:,}")
    written = encoding.to_unix_newlines(encoding.decode(each.raw))
    if (position := redact.find_unclosed_tag(written)) is not None:
        line = written.count("\n", 0, position) + 1
        found.append(f"the private tag on line {line} is never closed, so agents and commits get nothing after it")
    elif each.has_secrets and "<private>" not in written.lower():
        found.append("it holds what looks like a secret, which agents and commits get as [REDACTED]")
    if area != ROOT and not area.name:
        found.append(f"nobody sees it: it belongs in {area.kind}/NAME/")
    return found


def _over_budget(own: VisibleFiles, costs: dict[str, int]) -> list[str]:
    """Return the `system/` files that do not fit a briefing, in this project or another. `costs` are their bytes."""
    over = {path for path in own.pinned()[1] if path in costs}
    left = own.budget - sum(cost for path, cost in costs.items() if file_paths.area(path) == ROOT and path not in over)
    rooms: dict[Area, int] = {}
    for path, cost in costs.items():
        if not own.covers(area := file_paths.area(path)) and (area.kind == PROJECTS or area.name != ASSISTANT):
            if cost > rooms.setdefault(area, left):
                over.add(path)
            else:
                rooms[area] -= cost
    return sorted(over)


def _case_conflicts(all_paths: list[str]) -> dict[str, str]:
    first: dict[str, str] = {}  # for each folder and file, as a system without letter case sees it
    found = {}
    for path in all_paths:
        parts = path.split("/")
        for depth in range(1, len(parts) + 1):
            name = "/".join(parts[:depth])
            if (other := first.setdefault(file_paths.fold(name), name)) != name:
                found[path] = edit_rules.path_conflict(path, other)
    return found
