"""The sentences that tell the user what a git remote or a team still holds of erased text."""

from typing import NamedTuple

from eunoe.api.erasure.erase import format_ids
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.store import changes, retractions
from eunoe.store.database import Database
from eunoe.sync.remotes import GIT, TEAM
from eunoe.text import display

GIT_KEEPS = "The sync remote and your other machines keep {} until they sync. Run `eunoe sync`."
TEAM_KEEPS = (
    "The team can still read it, until the next sync with its server takes it back.",
    "`eunoe cloud sync` does that now, and `eunoe cloud status` shows whether it is still waiting.",
)


class PendingErasures(NamedTuple):
    """Erased memories that a team can still read."""

    memories: int
    step: str  # that takes them back

    def describe(self) -> str:
        return f"A team can still read {display.count(self.memories, 'erased memory')}."


def going(db: Database, found: Occurrences) -> list[str]:
    """List the copies on other machines that an erasure would take."""
    lines = ["The copies on all your machines, and on the sync remote"] if GIT.read(db.home) else []
    if shared := sorted(set(retractions.sent_to_a_team(db, found.targets.memories)) - _left_to_team(db, found)):
        lines.append(f"The team's copies of what you wrote in {format_ids(shared)}")
    return lines


def staying(db: Database, found: Occurrences) -> list[str]:
    """Say what a team would keep after an erasure. Call it before erasing."""
    lines = []
    if theirs := retractions.begun_by_teammates(db, found.targets.memories):
        lines.append(f"Teammates keep what they wrote in {format_ids(theirs)}.")
    if edited := sorted(_left_to_team(db, found)):
        step = "To take that back, erase each with `eunoe delete ID --hard` before the project."
        lines.append(f"The team also keeps what you wrote in {format_ids(edited)}. {step}")
    return lines


def on_git_remote(db: Database) -> list[str]:
    """Say that a git remote has yet to follow an erasure, if this store has ever synced with one."""
    if GIT.read(db.home):
        return [GIT_KEEPS.format("it")]
    if db.value("SELECT 1 FROM recipients WHERE recipient = ?", changes.OWN):
        return ["Sync is off, so its remote keeps what it was sent until you run `eunoe sync init` again."]
    return []


def pending_with_teams(db: Database) -> tuple[PendingErasures, ...]:
    """Count the erasures that no team server has confirmed yet, by the step that would deliver them."""
    team, by_step = TEAM.read(db.home), dict[str, set[str]]()
    for recipient, memory, _ in retractions.pending(db):
        user, _, url = recipient.rpartition(" ")
        if team and recipient in (team.address, retractions.UNKNOWN_TEAM):
            step = "Run `eunoe cloud sync`."
        elif url:
            step = f"Join as {user} again with `eunoe cloud config {url}`, and run `eunoe cloud sync`."
        else:
            step = "Join the team again with `eunoe cloud config URL`, and run `eunoe cloud sync`."
        if not team:
            step += " If its server is gone, `eunoe cloud config --clear` gives that up."
        by_step.setdefault(step, set()).add(memory)
    return tuple(PendingErasures(len(memories), step) for step, memories in by_step.items())


def _left_to_team(db: Database, found: Occurrences) -> set[int]:
    """Return the teammates' memories with words of the user's, which erasing a whole project leaves alone."""
    uids = found.targets.memories if found.targets.projects else []
    return set(retractions.sent_to_a_team(db, uids)) & set(retractions.begun_by_teammates(db, uids))
