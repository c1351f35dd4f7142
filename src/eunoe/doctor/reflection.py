"""The check of reflection and its language model. It makes no request."""

from collections.abc import Iterator

from eunoe.doctor.findings import CheckContext, Finding
from eunoe.errors import EunoeError
from eunoe.llm import choice
from eunoe.memories import reflection_queue
from eunoe.reflect import budget, inbox, run_log
from eunoe.text import display


def check_reflection(context: CheckContext) -> Iterator[Finding]:
    here = context.here
    if here.settings.reflect == "off":
        yield Finding("ok", "Reflection is off.")
        return
    if not here.settings.capture_prompts:
        detail = "Reflection is on, but reads nothing while capture_prompts is off."
        yield Finding("warning", detail, "Run `eunoe config set capture_prompts on`, or set reflect to off.")
        return
    try:
        model = choice.auxiliary(here.settings)
        choice.require_ready(model)
    except EunoeError as error:
        yield Finding("warning", "Reflection is on, but has no model that it can use.", str(error))
        return
    waiting, used = inbox.listing(here, everywhere=True), budget.usage(here)
    if failures := budget.failures(here):
        last = next(run.failure for run in run_log.latest(here, 100, everywhere=True) if run.failure)
        detail = f"Reflection has failed {display.count(failures, 'time')} in a row. {last}"
        yield Finding("warning", detail, "Mend that, then run `eunoe reflect`. The conversations wait.")
    elif stuck := [each for each in waiting.conversations if each.failures >= reflection_queue.TRIES]:
        amount = display.count(len(stuck), "conversation")
        detail = f"Reflection has given up on {amount}, after {reflection_queue.TRIES} tries."
        yield Finding("warning", detail, "`eunoe reflect` says why. `eunoe inbox drop` lets one go.")
    else:
        edits = f" {display.count(len(waiting.edits), 'edit')} to approve in the inbox." if waiting.edits else ""
        yield Finding("ok", f"With {model}; {used.today:,} of {used.cap:,} tokens used today.{edits}")
