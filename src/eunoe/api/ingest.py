"""`eunoe ingest`: saving the parts of a text that are marked as worth keeping, without a language model."""

import os
from typing import NamedTuple

from eunoe.api import key_learnings, save
from eunoe.embeddings import worker_client
from eunoe.errors import Invalid, NotFound
from eunoe.memories import kinds, scratch, write
from eunoe.memories.workspace import Workspace
from eunoe.memories.write import Draft
from eunoe.system import disk
from eunoe.text import authorship, intake, triggers
from eunoe.text.triggers import Capture

MAX_CHARACTERS = 5_000_000
MAX_MEMORIES = 1000  # from one text


class IngestedMemory(NamedTuple):
    """A memory that was saved from the text, or would be."""

    id: int | None  # None in a dry run
    title: str
    type: str


class Ingested(NamedTuple):
    """The result of ingesting a text: the new memories, and those that the store already had."""

    kept: list[IngestedMemory]
    known: list[str]  # titles of what the store already says


def ingest(here: Workspace, text: str, *, dry_run: bool = False) -> Ingested:
    """Save as memories what follows a trigger phrase, and the items under "Key Learnings"."""
    text = intake.accept(text, "text", MAX_CHARACTERS)
    captures = list(dict.fromkeys(triggers.find_in_document(text, here.settings.triggers)))
    learnings = list(dict.fromkeys(key_learnings.extract(text, every=True)))
    if (count := max(len(captures), len(learnings))) <= MAX_MEMORIES:  # or comparing them would take long
        marked = " ".join(each.text.lower() for each in captures)
        captures += [Capture(each, None) for each in learnings if each.rpartition(": ")[2].lower() not in marked]
    if (count := max(count, len(captures))) > MAX_MEMORIES:
        raise Invalid(
            f"The text marks {count:,} things, and the limit is {MAX_MEMORIES:,}. Split it, or use `eunoe import`."
        )
    drafts = list({each.digest: each for each in map(draft_from, captures)}.values())
    if here.lacks_project:
        drafts, project = [each._replace(scope=scratch.SCOPE) for each in drafts], None
    else:
        project = here.project if dry_run or not drafts else here.ensure_project()
    found = Ingested([], [])

    def save_if_new(each: Draft) -> None:
        if key_learnings.is_known(here, each.content, project.id if project else 0):
            found.known.append(each.title)
        else:
            id = None if dry_run else save.put(here, each, project.id if project else None)[1]
            found.kept.append(IngestedMemory(id, each.title, each.type))

    here.db.for_each(drafts, save_if_new)
    if found.kept and not dry_run:
        worker_client.wake(here.home, here.settings)
    return found


def ingest_document(here: Workspace, text: str, *, dry_run: bool = False) -> Ingested:
    """Save the marked parts of a text as memories, after setting the workspace's origin to `import`."""
    here.origin = "import"
    return ingest(here, text, dry_run=dry_run)


def read_file(path: str) -> str:
    """Return the text of a file to ingest."""
    if os.path.isdir(path):
        raise Invalid(f"{path} is a folder. Name a file, or use `eunoe import` for a folder of notes.")
    if not os.path.exists(path):
        raise NotFound(f"There is no file {path[:200]!r}.")
    if not os.path.isfile(path):
        raise Invalid(f"{path} is not a plain file. To read a pipe, give it to `eunoe ingest -`.")
    if os.path.getsize(path) > 4 * MAX_CHARACTERS:
        raise Invalid(f"{path} has more than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    if "\0" in (text := disk.read(path)):
        raise Invalid(f"{path} is not text in UTF-8. Save it as that, and try again.")
    return text


def draft_from(capture: Capture) -> Draft:
    """Turn text that was marked to remember into a draft memory, with a title and a type from its wording."""
    type = capture.type or ("preference" if triggers.is_rule(capture.text) else kinds.DEFAULT_TYPE)
    lines = capture.text.split("\n")
    if type in kinds.RULE_TYPES:  # its title is shown as the user's own words
        own = authorship.own_words(capture.text)
        lines = [line for line in own.split("\n") if line.strip() != authorship.PLACEHOLDER]
    return write.draft(write.title_for("\n".join(lines)), capture.text, type)
