"""Validating changes to memory files before they are written. Only the rules on names and size bind the user too."""

from collections import Counter
from contextlib import suppress

from eunoe.errors import Invalid
from eunoe.files import document, file_paths, journal
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.file_paths import PROJECTS, ROOT, Area, label
from eunoe.files.limits import BUDGET, MAX_BYTES, MAX_FILES
from eunoe.files.visibility import VisibleFiles


class Changeset:
    """Unwritten changes to the visible files, each validated as it is added."""

    def __init__(self, visible: VisibleFiles) -> None:
        self.visible, self.is_user = visible, visible.here.origin == "user"
        self.changes: dict[str, MemoryFile | None] = {}
        self._existing = set(visible.paths)

    def get(self, typed: str) -> MemoryFile | None:
        """Return a file as these changes would leave it, matching its path in any letter case."""
        if (path := self.visible.validate(typed)) not in self._existing:
            path = min((each for each in self._existing if file_paths.fold(each) == file_paths.fold(path)), default="")
        return (self.changes.get(path) or document.load(self.visible.home, path)) if path else None

    def changeable(self, typed: str) -> MemoryFile:
        """Return a file, or raise if it is missing, or read-only for this caller."""
        if not (found := self.get(typed)):
            raise self.visible.missing(typed)
        if found.front.read_only and not self.is_user:
            why = "".join(f" ({each})" for each in found.front.problems[:1])
            raise Invalid(f"{label(found.path)} is read-only{why}. Only the user can change, move or delete it.")
        return found

    def put(self, path: str, raw: bytes, was: MemoryFile | None) -> None:
        """Validate and add a file's new content. `was` is the file that it comes from, under this path or another."""
        if len(raw) > MAX_BYTES:
            raise Invalid(f"{label(path)} would be over the limit of {MAX_BYTES:,} bytes. Split it.")
        new = document.parse(path, raw)
        if path not in self._existing:
            self._validate_new_path(path)
        if not self.is_user:
            if new.front.read_only:
                raise Invalid(f"Only the user can make {label(path)} read-only. Leave front matter out of the text.")
            if was and new.front.limit != was.front.limit:
                raise Invalid(f"Only the user can change the limit of {label(path)}.")
            if (limit := new.front.limit) is not None and len(new.body) > max(limit, len(was.body) if was else 0):
                raise Invalid(
                    f"{label(path)} would have {len(new.body):,} characters, and its limit is {limit:,}. "
                    "Shorten it, or move detail to another file."
                )
        self._existing.add(path)
        self.changes[path] = new

    def remove(self, path: str) -> None:
        self._existing.discard(path)
        self.changes[path] = None

    def finish(self) -> dict[str, MemoryFile | None]:
        """Return the files that really change. Raise if none does, or an agent takes `system/` over its budget."""
        was = {path: document.load(self.visible.home, path).raw for path in self.changes if path in self.visible.paths}
        changes = {path: new for path, new in self.changes.items() if was.get(path) != (new.raw if new else None)}
        if not changes:
            raise Invalid("That would change nothing: the files already are as asked.")
        if not self.is_user and any(map(file_paths.is_pinned, changes)):
            self._require_budget(changes)
        return changes

    def _validate_new_path(self, path: str) -> None:
        journal.require_clear_path(self.visible.home, path)
        if len(self._existing) >= MAX_FILES:
            raise Invalid(f"There are {MAX_FILES:,} memory files here, which is the limit. Merge or delete some.")
        if (area := file_paths.area(path)) != ROOT and not area.name:
            raise Invalid(f"Nobody would see {label(path)}. Put it in {area.kind}/NAME/.")
        for other in self._existing:
            if why := path_conflict(path, other):
                raise Invalid(f"{label(path)} cannot be made: {why}.")

    def _require_budget(self, changes: dict[str, MemoryFile | None]) -> None:
        """Raise if the changes grow `system/` past the briefing's budget, in this project or any other."""
        visible, before, growth = self.visible, Counter[Area](), Counter[Area]()
        paths = file_paths.walk(visible.home, lambda area: area.kind == PROJECTS or visible.covers(area))
        for path in filter(file_paths.is_pinned, paths):
            with suppress(UnreadableFile):
                cost = document.load(visible.home, path).cost
                before[file_paths.area(path)] += cost
                growth[file_paths.area(path)] -= cost if path in changes else 0
        for path, new in changes.items():
            growth[file_paths.area(path)] += new.cost if new and file_paths.is_pinned(path) else 0
        views = [("here", list(filter(visible.covers, growth)), visible.budget), ("in every project", [ROOT], BUDGET)]
        views += [(f"in {label(a.name)}", [ROOT, a], BUDGET) for a in growth if a.kind == PROJECTS]
        for where, areas, budget in views:
            more = sum(growth[area] for area in areas)
            if more > 0 and (total := more + sum(before[area] for area in areas)) > budget:
                raise Invalid(
                    f"system/ would take {total:,} bytes of the briefing {where}, and the budget is {budget:,}. "
                    f"Cut {total - budget:,}, or keep the text outside system/, where it is read on demand."
                )


def path_conflict(path: str, other: str) -> str:
    """Return why two paths cannot both exist on every system, or ""."""
    ours, theirs = path.split("/"), other.split("/")
    for depth, (a, b) in enumerate(zip(ours, theirs, strict=False), 1):
        if a != b:
            name = label("/".join(theirs[:depth]))
            return f"{name} differs from it only in letter case" if file_paths.fold(a) == file_paths.fold(b) else ""
    return f"{label(other)} is in its way"
