"""`eunoe ingest`: saving the parts of a text that are marked as worth keeping, without a language model."""

from typing import NamedTuple

from eunoe.actions import learn, save
from eunoe.errors import Invalid
from eunoe.memories import kinds, scratch, write
from eunoe.memories.workspace import Workspace
from eunoe.memories.write import Draft
from eunoe.models import client
from eunoe.text import intake, quotations, triggers
from eunoe.text.triggers import Capture

LONGEST = 5_000_000  # characters
MOST = 1000  # memories from one text


class Kept(NamedTuple):
    """A memory that was saved from the text, or would be."""

    id: int | None  # None in a dry run
    title: str
    type: str


class Ingested(NamedTuple):
    """What a text gave: new memories, and those that were known."""

    kept: list[Kept]
    known: list[str]  # titles of what the store already says


def ingest(here: Workspace, text: str, *, dry_run: bool = False) -> Ingested:
    """Save as memories what follows a trigger phrase, and the items under "Key Learnings"."""
    text = intake.accept(text, "text", LONGEST)
    captures = list(dict.fromkeys(triggers.in_document(text, here.settings.triggers)))
    learnings = list(dict.fromkeys(learn.key_learnings(text, every=True)))
    if (count := max(len(captures), len(learnings))) <= MOST:  # or comparing them would take long
        marked = " ".join(each.text.lower() for each in captures)
        captures += [Capture(each, None) for each in learnings if each.rpartition(": ")[2].lower() not in marked]
    if (count := max(count, len(captures))) > MOST:
        raise Invalid(f"The text marks {count:,} things, and the limit is {MOST:,}. Split it, or use `eunoe import`.")
    drafts = list({each.digest: each for each in map(draft, captures)}.values())
    if here.lacks_project:
        drafts, project = [each._replace(scope=scratch.SCOPE) for each in drafts], None
    else:
        project = here.project if dry_run or not drafts else here.ensure_project()
    found = Ingested([], [])

    def keep(each: Draft) -> None:
        if learn.is_known(here, each.content, project.id if project else 0):
            found.known.append(each.title)
        else:
            id = None if dry_run else save.put(here, each, project.id if project else None)[1]
            found.kept.append(Kept(id, each.title, each.type))

    list(here.db.in_batches(drafts, keep))
    if found.kept and not dry_run:
        client.wake(here.home, here.settings)
    return found


def draft(capture: Capture) -> Draft:
    """Turn captured text into a draft, with a title from its first line and a type from its wording."""
    type = capture.type or ("preference" if triggers.is_rule(capture.text) else kinds.DEFAULT_TYPE)
    lines = capture.text.split("\n")
    if type in kinds.RULES:  # its title is shown as the user's own words
        lines = [line for line in quotations.own_words(capture.text).split("\n") if line.strip() != quotations.LEFT_OUT]
    return write.draft(write.title_for("\n".join(lines)), capture.text, type)
