"""`eunoe activity`: list what was injected into agents' sessions."""

import click

from eunoe.cli.common import options, output, views
from eunoe.memories import activity
from eunoe.memories.activity import LoggedInjection, SessionTotals
from eunoe.system import clock
from eunoe.text import display
from eunoe.text.i18n import labels


@click.command()
@click.argument("session", required=False)
@options.limit(5, 200)
@options.everywhere
def activity_command(session: str | None, limit: int) -> None:
    """Show what agents were told: when, why and at what size.

    It lists the latest sessions, or the one that SESSION names.
    """
    here = options.here()
    if session:
        tallies = [activity.session_totals(here, session)]
    else:
        tallies = activity.recent_totals(here, limit, all_projects=options.only().all_projects)
    found = [(tally, activity.injections(here, tally.session.id, 1000 if session else 10)) for tally in tallies]
    listed = [
        {"session": tally.session.id, "host": tally.session.host, "active_at": tally.session.active_at}
        | {"times": tally.times, "bytes": tally.bytes, "told": [_injection_json(each) for each in injections]}
        for tally, injections in found
    ]
    text = "\n\n".join(_format_session(*each) for each in reversed(found))
    advice = "\n\n`eunoe mute ID` stops a memory from being offered unasked."
    output.answer(
        {"sessions": listed}, text + output.dim(advice if text else "No agent has been told anything here yet.")
    )


def _injection_json(injection: LoggedInjection) -> dict[str, object]:
    memories = [{"id": m.id, "title": m.title, "with_text": m.id in injection.with_text} for m in injection.memories]
    return output.omit(injection, "with_text") | {"memories": memories}


def _format_session(tally: SessionTotals, injections: list[LoggedInjection]) -> str:
    session, times = tally.session, display.count(tally.times, "time")
    facts = output.dotted(session.host, clock.ago(session.active_at), f"told {times}", display.size(tally.bytes))
    lines = [f"{output.bold(display.line(session.id))}  {output.dim(facts)}"]
    if tally.times > len(injections):
        lines.append(
            output.dim(f"  {tally.times - len(injections):,} earlier: `eunoe activity {display.line(session.id)}`")
        )
    for each in injections:
        why = ", ".join(map(labels.reason, each.reasons)) + (" (to a subagent)" if each.agent else "")
        subject = f": {display.line(each.subject, views.width() - len(why) - 32)}" if each.subject else ""
        when = output.dim(clock.local_date(each.told_at, with_time=True))
        lines.append(f"  {when} {display.size(each.bytes):>9}  {why}{subject}")
        lines += [f"{'':30}#{memory.id} {display.line(memory.title, views.width() - 38)}" for memory in each.memories]
    return "\n".join(lines)
