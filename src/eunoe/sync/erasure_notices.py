"""The sentences that tell the user what a git remote or a team still holds of erased text."""

from eunoe.api.erasure.erase import format_ids
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.store import changes, retractions
from eunoe.store.database import Database
from eunoe.sync.remotes import GIT

GIT_KEEPS = "The sync remote and your other machines keep {} until they sync. Run `eunoe sync`."
TEAM_KEEPS = (
    "The team can still read it, until the next sync with its server takes it back.",
    "`eunoe cloud sync` does that now, and `eunoe cloud status` shows whether it is still waiting.",
)


def describe_erased(db: Database, found: Occurrences) -> list[str]:
    """Return the lines that tell the user which copies on remotes and other machines an erasure would remove."""
    lines = ["The copies on all your machines, and on the sync remote"] if GIT.read(db.home) else []
    if shared := sorted(set(retractions.sent_to_a_team(db, found.targets.memories)) - _left_to_team(db, found)):
        lines.append(f"The team's copies of what you wrote in {format_ids(shared)}")
    return lines


def describe_kept(db: Database, found: Occurrences) -> list[str]:
    """Return the lines that tell the user what a team would keep after an erasure. Call it before erasing."""
    lines = []
    if theirs := retractions.begun_by_teammates(db, found.targets.memories):
        lines.append(f"Teammates keep what they wrote in {format_ids(theirs)}.")
    if edited := sorted(_left_to_team(db, found)):
        step = "To take that back, erase each with `eunoe delete ID --hard` before the project."
        lines.append(f"The team also keeps what you wrote in {format_ids(edited)}. {step}")
    return lines


def on_git_remote(db: Database) -> list[str]:
    """Return a warning that the git remote still has erased text, or nothing if sync is off and never sent any."""
    if GIT.read(db.home):
        return [GIT_KEEPS.format("it")]
    if db.value("SELECT 1 FROM recipients WHERE recipient = ?", changes.OWN):
        return ["Sync is off, so its remote keeps what it was sent until you run `eunoe sync init` again."]
    return []


def _left_to_team(db: Database, found: Occurrences) -> set[int]:
    """Return the ids of teammates' memories with the user's edits, which erasing a whole project does not retract."""
    uids = found.targets.memories if found.targets.projects else []
    return set(retractions.sent_to_a_team(db, uids)) & set(retractions.begun_by_teammates(db, uids))
