"""The tools that set, list and cancel reminders and goals. Their docstrings are what the model is told."""

from collections.abc import Callable

from eunoe.assistant import memory
from eunoe.assistant.agenda import AgendaItem, Kind, Repeat
from eunoe.assistant.loop.tool_loop import Action, action
from eunoe.assistant.services import Services
from eunoe.system import clock


def actions(
    services: Services, chat: int, has_foreign: Callable[[], bool], record_foreign: Callable[[], None]
) -> list[Action]:
    """Return one user's agenda tools. The callbacks tell and record that the prompt holds foreign text."""
    agenda = services.agenda

    def render_item(item: AgendaItem) -> str:
        if item.is_foreign:
            record_foreign()
        return agenda.render(item)

    def announce(verb: str, item: AgendaItem) -> str:
        if has_foreign():  # which may be what asked for it
            services.outbox.put(chat, f"I {verb} {memory.inline_code(agenda.render(item))}.")
        return render_item(item)

    async def agenda_add(
        text: str, kind: Kind = "reminder", at: str = "", in_minutes: float = 0, repeat: Repeat = "never"
    ) -> str:
        """Set a reminder, sent to the user as written. Or a goal, which you think over in the background.

        Args:
            at: By the user's clock, as 2027-03-31T14:05. Or give in_minutes. A goal is reviewed daily by default.
        """
        if kind == "goal":
            in_minutes = in_minutes or (0 if at else clock.DAY / clock.MINUTE)
            repeat = "daily" if repeat == "never" else repeat
        seconds, is_foreign = in_minutes * clock.MINUTE, has_foreign()
        return announce("set", agenda.add(chat, kind, text, at, seconds, repeat, is_foreign=is_foreign))

    async def agenda_list(offset: int = 0) -> str:
        """List reminders and goals, the next first."""
        items = agenda.items(chat)[max(offset, 0) :]
        more = [f"{len(items) - 50} more: call again with offset {offset + 50}."] if len(items) > 50 else []
        return "\n".join([*map(render_item, items[:50]), *more]) or "The agenda is empty."

    async def agenda_remove(id: int) -> str:
        """Cancel a reminder, or close a goal."""
        return "Removed " + announce("removed", agenda.remove(chat, id))

    return [action(agenda_add), action(agenda_list, is_repeatable=True), action(agenda_remove)]
