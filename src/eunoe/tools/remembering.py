"""Tools that write. A function's signature is the tool's arguments, and its docstring the tool's description."""

from typing import Annotated, Literal

from msgspec import Meta

from eunoe import clock
from eunoe.actions import check, curate, learn, regroup, save
from eunoe.briefing import prompts
from eunoe.briefing.telling import Telling, say
from eunoe.errors import Invalid
from eunoe.hosts.events import is_from_the_host, without_injections
from eunoe.memories import kinds, projects, read, relations, sessions
from eunoe.memories.verdicts import Grounds
from eunoe.memories.workspace import Workspace
from eunoe.text import display, intake, redact
from eunoe.tools import replies
from eunoe.tools.arguments import Id, one_of

Type = Annotated[str, Meta(description="|".join(kinds.TYPES[:-1]))]
Scope = Annotated[str, Meta(description="project (default)|global|personal")]
Verdict = Annotated[str, one_of(relations.VERDICTS)]
Confidence = Annotated[float, Meta(ge=0, le=1)] | None


def mem_save(
    here: Workspace,
    title: str,
    content: Annotated[str, Meta(description="What, why, and where in the code")],
    type: Type = "",
    scope: Scope = "",
    topic_key: Annotated[str, Meta(description="Saving with the same key revises that memory")] = "",
) -> Telling:
    """Remember a decision, a bug's cause, a user's correction or a convention. Not progress."""
    return replies.saved(save.save(here, title, content, type=type, scope=scope, topic_key=topic_key))


def mem_update(
    here: Workspace,
    id: Id,
    title: str | None = None,
    content: str | None = None,
    find: str | None = None,
    replace: str | None = None,
    type: str | None = None,
    scope: str | None = None,
    topic_key: str | None = None,
    project: str | None = None,
) -> Telling:
    """Correct a memory: new content, or find and replace one piece."""
    if (find is None) != (replace is None):
        raise Invalid("Give both find and replace, or neither.")
    piece = None if find is None or replace is None else (find, replace)
    labels = {"type": type, "scope": scope, "topic_key": topic_key, "project": project}
    return replies.saved(save.edit(here, id, title=title, content=content, replace=piece, guard=None, **labels))


def mem_delete(here: Workspace, id: Id, hard_delete: bool = False) -> Telling:
    """Forget a memory. The user can restore it."""
    if hard_delete:
        raise Invalid("Only the user can erase for good. Delete it without hard_delete, and tell them what you wanted.")
    return replies.done(f"Deleted #{id}. `eunoe restore {id}` brings it back.", curate.delete(here, id))


def mem_judge(
    here: Workspace,
    judgment_id: Id,
    relation: Verdict,
    superseding_id: Annotated[int, Meta(description="For supersedes: the memory that holds")] = 0,
    reason: str = "",
    evidence: str = "",
    confidence: Confidence = None,
) -> Telling:
    """Rule on a pair of close memories."""
    judged = curate.judge(here, judgment_id, relation, superseding_id, Grounds(reason, evidence, confidence))
    return replies.done(replies.verdict(judged), *read.many(here.db, [judged.from_id, judged.to_id]))


def mem_compare(
    here: Workspace,
    memory_id_a: Id,
    memory_id_b: Id,
    relation: Verdict,
    confidence: Confidence = None,
    reasoning: str = "",
) -> Telling:
    """Rule on any two memories. With supersedes, a replaces b."""
    judged = curate.relate(here, memory_id_a, memory_id_b, relation, Grounds(reasoning, None, confidence))
    return replies.done(replies.verdict(judged), *read.many(here.db, [memory_id_a, memory_id_b]))


def mem_consolidate(
    here: Workspace,
    source_ids: list[Id],
    title: str,
    content: str,
    type: Type = "",
    scope: Scope = "",
    topic_key: str = "",
) -> Telling:
    """Write one memory that replaces several. They are kept, but no longer shown."""
    saved = save.consolidate(here, source_ids, title, content, type=type, scope=scope, topic_key=topic_key)
    return replies.saved(saved).then(replies.done(f"It replaces {', '.join(f'#{id}' for id in source_ids)}."))


def mem_pin(here: Workspace, id: Id) -> Telling:
    """Put a memory at the top of every briefing."""
    return say(f"Pinned #{curate.pin(here, id).id}.")


def mem_unpin(here: Workspace, id: Id) -> Telling:
    """Take a memory's pin off."""
    return say(f"Unpinned #{curate.pin(here, id, False).id}.")


def mem_review(
    here: Workspace,
    action: Literal["list", "mark_reviewed"],
    observation_id: Id = 0,
    limit: Annotated[int, Meta(ge=1, le=20)] = 10,
) -> Telling:
    """List memories that the code has drifted from, or confirm that one still holds."""
    if action == "mark_reviewed":
        if not observation_id:
            raise Invalid("mark_reviewed needs the observation_id of the memory.")
        due = curate.mark_reviewed(here, observation_id).review_at
        next_review = f" It is next due on {clock.iso(due)[:10]}." if due else ""
        return say(f"Marked #{observation_id} as reviewed.{next_review}")
    page = check.to_review(here, limit)
    if not page.memories:
        return say("No memory has drifted from the code, or is due for review.")
    more = f" {page.omitted} more after these." if page.omitted else ""
    return replies.listed(page.memories).then(say(f"For each: mem_update, mem_delete, or mark_reviewed.{more}"))


def mem_session_summary(here: Workspace, content: str) -> Telling:
    """Leave the next session the goal, what was done and what is left."""
    return replies.saved(save.summarise(here, content))


def mem_session_start(here: Workspace, id: str) -> Telling:
    """Open a session under an id of your choice. Hooks do this where the host has them."""
    return say(f"Session {display.inline(sessions.start(here, id).id)} is open in {here.name}.")


def mem_session_end(here: Workspace, id: str, summary: str = "") -> Telling:
    """Close a session, with an optional summary."""
    return say(f"Session {display.inline(save.end_session(here, id, summary).id)} has ended.")


def mem_save_prompt(here: Workspace, content: str) -> Telling:
    """Record what the user asked. Hooks do this where the host has them."""
    text = without_injections(intake.accept(redact.without_private(content), "prompt", intake.CONTENT))
    if not here.settings.capture_prompts:
        return say("Not stored: capture_prompts is off.")
    if is_from_the_host(text):
        return say("Not stored: that is a message from the host, not from the user.")
    session = sessions.start(here, here.session or f"manual-{here.name}"[: intake.NAME])
    with here.db.write():
        if session.request != text:
            sessions.add_prompt(here.db, session.id, text, clock.now(), is_request=not prompts.is_chatter(text))
    return say("The prompt is stored.")


def mem_capture_passive(here: Workspace, content: str) -> Telling:
    """Save each item listed under a "## Key Learnings" heading."""
    found = learn.learn(here, content)
    if not found.found:
        return say('Nothing saved: there is no "## Key Learnings" list with items of four words or more.')
    ids = f" ({', '.join(f'#{id}' for id in found.saved)})" if found.saved else ""
    outcome = f"{len(found.saved)} saved{ids}, {found.known} known, {found.dropped} over the limit"
    return say(f"Found {found.found}: {outcome}.")


def mem_merge_projects(
    here: Workspace, from_: Annotated[str, Meta(description="Names, with commas")], to: str
) -> Telling:
    """Move everything in some projects into another."""
    projects.require(here.db, to)  # a slip here could not be undone
    merge = regroup.merge_projects(here, [name for name in from_.split(",") if name.strip()], to, apply=True)
    clashes = f" {len(merge.shared_topic_keys)} topic keys are now held twice, and wait for a verdict."
    moved = f"Moved {display.count(merge.memories, 'memory')} from {', '.join(merge.sources)} into {merge.into}."
    return say(moved + clashes if merge.shared_topic_keys else moved)
