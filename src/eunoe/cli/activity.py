"""`eunoe activity`: what agents were told."""

import click

from eunoe import clock
from eunoe.cli import options, output, views
from eunoe.i18n import labels
from eunoe.memories import activity
from eunoe.memories.activity import Tally, Told
from eunoe.text import display


@click.command()
@click.argument("session", required=False)
@options.limit(5, 200)
@options.everywhere
def activity_command(session: str | None, limit: int) -> None:
    """Show what agents were told: when, why and at what size.

    It lists the latest sessions, or the one that SESSION names.
    """
    here = options.here()
    tallies = (
        [activity.tally(here, session)]
        if session
        else activity.tallies(here, limit, all_projects=options.only().all_projects)
    )
    found = [(tally, activity.of_session(here, tally.session.id, 1000 if session else 10)) for tally in tallies]
    listed = [
        {"session": tally.session.id, "host": tally.session.host, "active_at": tally.session.active_at}
        | {"times": tally.times, "bytes": tally.bytes, "told": [_data(each) for each in told]}
        for tally, told in found
    ]
    text = "\n\n".join(_session(*each) for each in reversed(found))
    advice = (
        "\n\n`eunoe mute ID` stops a memory from being offered unasked."
        if text
        else "No agent has been told anything here yet."
    )
    output.answer({"sessions": listed}, text + output.dim(advice))


def _data(told: Told) -> dict[str, object]:
    memories = [{"id": each.id, "title": each.title, "with_text": each.id in told.with_text} for each in told.memories]
    return {name: value for name, value in told._asdict().items() if name != "with_text"} | {"memories": memories}


def _session(tally: Tally, told: list[Told]) -> str:
    session = tally.session
    facts = [
        session.host,
        clock.ago(session.active_at),
        f"told {display.count(tally.times, 'time')}",
        display.size(tally.bytes),
    ]
    lines = [f"{output.bold(display.line(session.id))}  {output.dim(' · '.join(filter(None, facts)))}"]
    if tally.times > len(told):
        lines.append(output.dim(f"  {tally.times - len(told):,} earlier: `eunoe activity {display.line(session.id)}`"))
    for each in told:
        why = ", ".join(map(labels.reason, each.reasons)) + " (to a subagent)" * bool(each.agent)
        subject = f": {display.line(each.subject, views.width() - len(why) - 32)}" if each.subject else ""
        lines.append(
            f"  {output.dim(labels.date(each.told_at, with_time=True))} {display.size(each.bytes):>9}  {why}{subject}"
        )
        lines += [f"{'':30}#{memory.id} {display.line(memory.title, views.width() - 38)}" for memory in each.memories]
    return "\n".join(lines)
