"""`eunoe demo`: play a scripted agent against the real hooks and tools, in a throwaway store."""

import os
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import click

from eunoe.api import access, reindex
from eunoe.cli.common import output, views
from eunoe.embeddings import worker_client
from eunoe.hooks import agent_instructions, dispatch
from eunoe.hosts.events import Event, Moment
from eunoe.system import disk
from eunoe.system.progress import no_progress
from eunoe.tools import table
from eunoe.tools.dispatch import Caller

_ROUNDING = {
    "title": "Invoice totals round half-even",
    "content": "The tax office rejects totals rounded half-up. See round_total() in billing.py.",
    "type": "decision",
}
_GATEWAY = {
    "title": "Checkout hung on the payment gateway",
    "content": "charge() had no timeout, so requests piled up. It now gives up after GATEWAY_TIMEOUT = 5 s. "
    "Reproduced on staging with STRIPE_KEY=sk_test_" + "notARealKey0123456789",
    "type": "bugfix",
}
_FILES = {
    "billing.py": "def round_total(total):\n    return total.quantize(CENT, ROUND_HALF_EVEN)\n",
    "checkout.py": "GATEWAY_TIMEOUT = 5\n\n\ndef charge(order):\n    return gateway.post(order, GATEWAY_TIMEOUT)\n",
}


class Step(NamedTuple):
    """One line of the demo's script, with its speaker."""

    who: str  # a heading has none
    text: str


@click.command(cls=output.JsonCommand)
def demo_command() -> None:
    """Watch the memory loop work, in a throwaway store."""
    # The demo is of the defaults, whatever this shell has set.
    for variable in ("EUNOE_OFF", "EUNOE_PROJECT", "EUNOE_HINTS", "EUNOE_CAPTURE_PROMPTS"):
        os.environ.pop(variable, None)
    steps = []
    with tempfile.TemporaryDirectory(prefix="eunoe-demo-", ignore_cleanup_errors=True) as scratch:
        home, folder = os.path.join(scratch, "home"), os.path.join(scratch, "shop")
        for name, source in _FILES.items():
            disk.write(os.path.join(folder, name), source)
        try:
            for step in _play(home, folder):
                steps.append(step)
                if not output.wants_json():
                    click.echo(_format_step(step))
        finally:
            worker_client.stop(home)
    output.answer({"steps": steps}, "\nThat store is gone now, and yours was not touched.")


def _play(home: str, folder: str) -> Iterator[Step]:
    def hook(moment: Moment, session: str, **fields: Any) -> Step:
        context = dispatch.handle(home, Event(moment, "claude-code", session, folder, **fields)).context
        lines = context.replace(agent_instructions.DATA, "").split("\n")[1:-1]
        return Step("eunoe", "\n".join(lines) or "(stays quiet)")

    def tool(name: str, arguments: dict[str, Any]) -> Iterator[Step]:
        yield Step("agent", f"{name}: {next(iter(arguments.values()))}")
        with closing(Caller(home, folder)) as caller:
            yield Step("eunoe", caller.call(table.select(name)[0], arguments).text)

    def prompt(session: str, text: str) -> Iterator[Step]:
        yield Step("you", text)
        yield hook("prompt", session, text=text)

    yield Step("", "Monday. A first session, on an empty store.")
    yield hook("start", "monday", source="startup")
    yield from prompt("monday", "Checkout hangs, and invoices are being rejected. Fix both.")
    hook("tool", "monday", edited=("billing.py", "checkout.py"))
    yield from tool("mem_save", _ROUNDING)
    yield from tool("mem_save", _GATEWAY)
    hook("turn_end", "monday", text="Both are fixed. Refunds still round half-up; that is next.")
    hook("end", "monday")

    with access.open(folder, home=home) as here:
        words_only = reindex.reindex(here, no_progress).words_only
    yield Step("", "Tuesday. A new session is told, without asking.")
    briefing = hook("start", "tuesday", source="startup")
    yield briefing._replace(text=briefing.text.replace(agent_instructions.PROTOCOL, "").strip())
    yield from prompt("tuesday", "Thanks, go on")

    yield Step("", "Search forgives typos." if words_only else "Search works by meaning, in any language.")
    misspelt, spanish = "why did chekout reqests pile up?", "¿por qué se colgaba el checkout con la pasarela de pago?"
    yield from tool("mem_search", {"query": misspelt if words_only else spanish, "limit": 1})

    yield Step("", "Opening a file brings what is known about it.")
    yield Step("agent", "Read: billing.py")
    yield hook("tool", "wednesday", read=("billing.py",))

    yield Step("", "Someone changes the code, and the memory goes stale.")
    yield Step("you", "(in checkout.py) GATEWAY_TIMEOUT = 30")
    disk.write(os.path.join(folder, "checkout.py"), _FILES["checkout.py"].replace("= 5", "= 30"))
    yield from tool("mem_search", {"query": "gateway timeout", "limit": 1})


def _format_step(step: Step) -> str:
    if not step.who:
        return f"\n{output.bold(step.text)}"
    label = click.style(f"{step.who:>7}  ", fg={"you": "cyan", "agent": "magenta", "eunoe": "green"}[step.who])
    lines = [each for line in step.text.split("\n") for each in textwrap.wrap(line, max(views.width() - 10, 30))]
    return label + "\n".join(lines).replace("\n", "\n" + " " * 9)
