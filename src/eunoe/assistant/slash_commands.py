"""The slash commands that a user can send the assistant, such as /status, /stop and /model."""

from eunoe.assistant import confirmations, memory, state
from eunoe.assistant.actors.cortex import Cortex
from eunoe.assistant.actors.heartbeat import Heartbeat
from eunoe.assistant.actors.subagents import Subagents
from eunoe.assistant.services import Services
from eunoe.assistant.users import OWNER
from eunoe.system import clock
from eunoe.text import display

COMMANDS = {
    "status": "What I am doing, and what it has cost",
    "stop": "Stop this turn and every subagent",
    "new": "Start afresh, without the earlier turns",
    "share": "Let coding agents see a memory, by its number",
    "model": "Show or change the model",
    "aux": "Show or change the model for background work",
    "heartbeat": "Review goals and tasks now",
    "help": "List these commands",
}
_OWNERS_COMMANDS = ("share", "model", "aux")


def run_command(
    services: Services, cortex: Cortex, subagents: Subagents, heartbeat: Heartbeat, chat: int, name: str, argument: str
) -> str:
    """Run a user's slash command. Return the reply, or "" if an actor will reply once the work is done."""
    models = services.models
    if name in _OWNERS_COMMANDS and chat != OWNER:
        return f"Only my owner can use /{name}."
    if name == "share":
        return memory.share(services.home, argument)
    if name == "status":
        return _status(services, cortex, subagents, chat)
    if name == "stop":
        was_busy, active = cortex.is_busy, subagents.active()
        cortex.stop()
        for each in active:
            subagents.kill(each)
        return "Stopped." if was_busy or active else "Nothing is running."
    if name in ("model", "aux"):
        if argument:
            models.switch("llm_model" if name == "model" else "llm_aux_model", argument)
        step = "" if argument else f" To change it: `/{name} PROVIDER:MODEL`"
        return f"The model is `{models.main}`, and `{models.aux}` for background work.{step}"
    if name == confirmations.COMMAND:
        cortex.confirmations.confirm(argument)
    elif name == "new":
        cortex.start_afresh()
    elif name == "heartbeat":
        heartbeat.is_asked_for = True
        services.bus.notify()
    else:
        return "\n".join(["Write to me, or use:", *(f"- /{name}: {about}" for name, about in COMMANDS.items())])
    return ""


def _status(services: Services, cortex: Cortex, subagents: Subagents, chat: int) -> str:
    used, items = state.usage(services.db, clock.DAY), services.agenda.items(chat)
    tokens = f"{used.input:,} tokens in ({used.hit_percent}% from the cache), {used.output:,} out"
    cost = f"In 24 hours: {display.count(used.calls, 'call')}, {tokens}"
    lines = [cost] if chat == OWNER else []  # it covers all users, and the owner pays it
    lines += [*map(subagents.render, subagents.all()), *map(services.agenda.render, items[:5])]
    if len(items) > 5:
        lines.append(f"and {len(items) - 5} more on the agenda")
    heading = f"I am {'working' if cortex.is_busy else 'idle'}, with `{services.models.main}`."
    return "\n".join([heading, *(f"- {line}" for line in lines)])
