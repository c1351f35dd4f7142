"""A reflection: read what is new, ask, check, and commit the edits together with the bookmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from eunoe import switch
from eunoe.errors import EunoeError, Invalid
from eunoe.llm import asking, choice
from eunoe.llm.answers import Answer, TooLong, Unanswered
from eunoe.llm.choice import Choice
from eunoe.memories import read
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress, quietly
from eunoe.reflect import (
    applying,
    briefs,
    budget,
    conversations,
    edits,
    evidence,
    filing,
    ledger,
    locking,
    turns,
    wording,
)
from eunoe.reflect.briefs import Brief
from eunoe.reflect.conversations import Conversation
from eunoe.reflect.edits import Unusable
from eunoe.reflect.evidence import Ruling
from eunoe.reflect.ledger import Run
from eunoe.reflect.turns import Batch
from eunoe.store import faults
from eunoe.store.database import Database

_LEAST_ROOM = briefs.ROOM // 8
_NONSENSE = "None of the model's edits stood on what was said. If that goes on, choose a stronger model."


class Reflected(NamedTuple):
    runs: list[Run]
    error: EunoeError | None  # what stopped it, after those runs


def now(here: Workspace, progress: Progress, *, everywhere: bool = False, dry_run: bool = False) -> Reflected:
    """Asked for by a person, so neither `reflect = off` nor a rest after failures holds it back. The cap does."""
    if not here.settings.capture_prompts:
        raise Invalid("capture_prompts is off, so no conversation is read. `eunoe config set capture_prompts on`.")
    if cause := switch.off_by(here.home, here.place.folder):
        raise Invalid(f"Eunoe is switched off here, by {cause}. `eunoe on` switches a folder on again.")
    choice.require_ready(choice.auxiliary(here.settings))
    runs = list[Run]()
    with alone(here.db, progress):
        try:
            for done, conversation in enumerate(found := conversations.add_recent(here, everywhere=everywhere)):
                progress("Reflecting", done, len(found))
                for run in over(here.db, conversation.session, dry_run=dry_run):
                    runs.append(run)
        except EunoeError as error:
            return Reflected(runs, error)
    return Reflected(runs, None)


@contextmanager
def alone(db: Database, progress: Progress = quietly) -> Iterator[None]:
    """Waits for any other reflection, and finishes what one that crashed has left."""
    with locking.turn(db.home, locking.RUNNING, lambda: progress("Waiting for another reflection", 0, 0)):
        with db.write(durable=False):
            db.run("UPDATE reflections SET outcome = 'failed', failure = 'It was cut short.' WHERE outcome = 'running'")
        filing.write_out(db)
        ledger.tidy(db)
        yield


def over(db: Database, session: str, *, dry_run: bool = False) -> Iterator[Run]:
    """Inside `alone`. Yields each run, a failed one too, before that raises. A dry run reads only the first part."""
    room = briefs.ROOM
    while conversation := conversations.find(db, session):
        there = conversation.workspace(db)
        if not conversation.is_readable(there):
            if not dry_run:  # it never will be, and would stay due
                conversations.drop(db, conversation)
            return
        room = max(min(room, briefs.ROOM >> conversation.failures), _LEAST_ROOM)
        try:
            batch = turns.unread(there, conversation, room)
        except turns.Unreadable:
            with db.write(durable=False):
                conversations.count_failure(db, conversation)  # so that the others go first
            raise
        if any(wording.is_quotable(turn.text) for turn in batch.turns):
            brief = briefs.compose(there, batch.turns, room)
            most = brief.question.tokens + brief.question.most_tokens
            if most > there.settings.reflect_daily_tokens and room > _LEAST_ROOM:
                room //= 2
                continue
            run, error = _run(there, conversation, batch, brief, dry_run)
            if isinstance(error, TooLong) and room > _LEAST_ROOM:
                room //= 2
                continue
            yield run
            if error:
                budget.rest(there, error)
                raise error
            budget.rest(there, None)
            if run.outcome != "done":
                return
        elif dry_run or not commit(there, conversation, batch):
            return
        if batch.is_last:
            return


def _run(
    there: Workspace, conversation: Conversation, batch: Batch, brief: Brief, dry_run: bool
) -> tuple[Run, EunoeError | None]:
    db, question, model = there.db, brief.question, choice.auxiliary(there.settings)
    with db.write():  # the tokens are counted before they are spent, since a crash would not report them
        budget.require(there, question.tokens + question.most_tokens)
        run = ledger.begin(
            db, conversation.session, str(model), len(batch.turns), question.tokens, question.most_tokens
        )
    rulings = list[Ruling]()
    try:
        answer = _ask(db, run, model, brief)
        rulings = evidence.rule_on(edits.in_answer(answer.text), brief, there.settings)
        if rulings and all(each.is_baseless for each in rulings):
            raise Unusable(_NONSENSE)
    except EunoeError as error:
        with db.write():
            db.update("reflections", run, outcome="failed", failure=faults.cause(error))
            if isinstance(error, Unusable) and _still_stands(there, conversation, batch, brief):
                applying.record(there, run, rulings)
                if not dry_run:
                    conversations.count_failure(db, conversation)
        return ledger.get(db, run), error
    if dry_run:
        return _rehearse(there, run, rulings, _still_stands(there, conversation, batch, brief)), None
    commit(there, conversation, batch, run, rulings, brief)
    return ledger.get(db, run), None


def _ask(db: Database, run: int, model: Choice, brief: Brief) -> Answer:
    answer: Answer | None = None
    try:
        answer = asking.ask(model, brief.question)
    except EunoeError as error:
        answer = None if isinstance(error, Unanswered) else Answer("", 0, 0)  # a refusal is not paid for
        raise
    finally:
        if answer:
            with db.write():
                db.update("reflections", run, input_tokens=answer.input_tokens, output_tokens=answer.output_tokens)
    if answer.is_cut:
        raise Unusable("The model's answer ran past its limit. If that goes on, choose a stronger model.")
    return answer


def _rehearse(there: Workspace, run: int, rulings: list[Ruling], still_stands: bool) -> Run:
    with applying.transaction(there):
        there.db.update("reflections", run, outcome="dry run")
        with applying.attempt(there.db, keep=False):
            applying.record(there, run, rulings if still_stands else [])
            done = ledger.get(there.db, run)
    # The numbers that new memories had are given back.
    seen = [[memory.id for memory in ruling.memories] for ruling in rulings]
    return done._replace(edits=[each._replace(memories=ids) for each, ids in zip(done.edits, seen, strict=False)])


def commit(
    there: Workspace,
    conversation: Conversation,
    batch: Batch,
    run: int | None = None,
    rulings: list[Ruling] | None = None,
    brief: Brief | None = None,
) -> bool:
    """The edits, the run's record and the bookmark, in one transaction. False if nothing was kept."""
    db = there.db
    with applying.transaction(there):
        if not _still_stands(there, conversation, batch, brief):
            db.update("reflections", run, outcome="failed", failure="What it read was dropped or forgotten meanwhile.")
            return False
        if run:
            applying.record(there, run, rulings or [])
            db.update("reflections", run, outcome="done")
        marks = [turn.mark for turn in batch.turns]
        conversations.advance(db, conversation, batch.bookmark, marks, batch.read_at if batch.is_last else None)
    if run:
        applying.follow_up(there, ledger.get(db, run).edits)
    return True


def _still_stands(there: Workspace, conversation: Conversation, batch: Batch, brief: Brief | None) -> bool:
    """A model takes its time. What the user has forgotten or erased meanwhile must not come back in its answer."""
    now = conversations.find(there.db, conversation.session)
    if not now or now.moves != conversation.moves:
        return False
    if not brief:  # it was read a moment ago
        return True
    screen = turns.Screen(now.workspace(there.db), now)
    return all(map(screen.admits, batch.turns)) and len(read.many(there.db, brief.memories)) == len(brief.memories)
