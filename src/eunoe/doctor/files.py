"""The check of the memory files and their git history. They are the user's own text, so it has no repair."""

from collections.abc import Iterator

from eunoe.doctor.findings import CheckContext, Finding
from eunoe.errors import Unavailable
from eunoe.files import file_paths, inventory, repository
from eunoe.files.visibility import VisibleFiles
from eunoe.text import display

_MAX_NAMED = 10


def check_files(context: CheckContext) -> Iterator[Finding]:
    home = context.home
    found = inventory.build(VisibleFiles(context.here, everywhere=True))
    wrong = [(each.path, problem) for each in found.files for problem in each.problems]
    # Any agent may be reading this, so another agent's files are only counted.
    own, fix = VisibleFiles(context.here), f"Mend it in {file_paths.folder(home)}."
    areas = {path: file_paths.area(path) for path, _ in wrong}
    visible = {path for path, area in areas.items() if area.kind != file_paths.AGENTS or own.covers(area)}
    named = [(path, problem) for path, problem in wrong if path in visible][:_MAX_NAMED]
    findings = [Finding("warning", f"{file_paths.label(path)}: {problem}.", fix) for path, problem in named]
    if others := len(wrong) - len(named):
        more = f"Other files have {display.count(others, 'problem')}."
        findings.append(Finding("warning", more, "`eunoe files list --all-projects` shows them."))
    if repository.exists(home):
        findings += _check_history(home)
    used = f"{display.count(len(found.files), 'file')}; system/ takes {found.used:,} of {found.budget:,} bytes here."
    yield from findings or [Finding("ok", used if found.files else "There are no memory files.")]


def _check_history(home: str) -> Iterator[Finding]:
    try:
        repository.run(home, "fsck", "--no-dangling", "--no-progress")
    except Unavailable as error:
        fix = f"The files are still read. To start a new history, move .git out of {file_paths.folder(home)}."
        yield Finding("error", f"The history of the files cannot be read. {error}", fix)
        return
    if repository.head(home) and (why := repository.blocked_reason(home)):
        yield Finding("error", "No edit of the files can be committed.", why)
