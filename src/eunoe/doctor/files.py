"""The check of the memory files and their history. They are the user's own text, so nothing is mended unasked."""

from collections.abc import Iterator

from eunoe.doctor.findings import Finding, Patient
from eunoe.errors import Unavailable
from eunoe.files import paths, repository, survey
from eunoe.files.shelf import Shelf
from eunoe.text import display

_NAMED = 10


def valid(patient: Patient) -> Iterator[Finding]:
    home = patient.home
    found = survey.survey(Shelf(patient.here, everywhere=True))
    wrong = [(each.path, problem) for each in found.files for problem in each.problems]
    # Any agent may be reading this, so another agent's files are only counted.
    own, fix = Shelf(patient.here), f"Mend it in {paths.folder(home)}."
    named = [each for each in wrong if (area := paths.area(each[0])).kind != paths.AGENTS or own.sees(area)][:_NAMED]
    findings = [Finding("warning", f"{paths.label(path)}: {problem}.", fix) for path, problem in named]
    if others := len(wrong) - len(named):
        more = f"Other files have {display.count(others, 'problem')}."
        findings.append(Finding("warning", more, "`eunoe files list --all-projects` shows them."))
    if repository.exists(home):
        findings += _history(home)
    used = f"{display.count(len(found.files), 'file')}; system/ takes {found.used:,} of {found.budget:,} bytes here."
    yield from findings or [Finding("ok", used if found.files else "There are no memory files.")]


def _history(home: str) -> Iterator[Finding]:
    try:
        repository.run(home, "fsck", "--no-dangling", "--no-progress")
    except Unavailable as error:
        fix = f"The files are still read. To start a new history, move .git out of {paths.folder(home)}."
        yield Finding("error", f"The history of the files cannot be read. {error}", fix)
        return
    if repository.head(home) and (why := repository.interruption(home)):
        yield Finding("error", "No edit of the files can be committed.", why)
