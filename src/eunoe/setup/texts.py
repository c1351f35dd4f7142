"""The files that Eunoe writes whole: standing instructions, slash commands and shims."""

import json
from importlib import resources
from typing import Any, NamedTuple

from eunoe.briefing.protocol import PROTOCOL
from eunoe.hosts.catalog import CommandStyle
from eunoe.setup.launch import Launch

# A file without this is the user's, whatever its name.
MARK = "Written by eunoe setup"
_NOTICE = f"{MARK}. Delete this line to keep your own changes."


class Command(NamedTuple):
    description: str
    prompt: str  # {} is what the user typed
    hint: str = ""


COMMANDS = {
    "remember": Command(
        "Save something to Eunoe's memory",
        "Save what I give you with Eunoe's mem_save: a title that states the fact, and content that makes sense "
        "without this conversation, with the reason if it is known. If I give nothing, save what this conversation has "
        "decided or learned and not yet saved. Answer with the number and title of each memory.\n\nTo save: {}",
        "[what to keep]",
    ),
    "recall": Command(
        "Search Eunoe's memory",
        "Search with Eunoe's mem_search, and read the hits that matter in full with mem_get_observation. Answer from "
        "them, citing each memory's number and age. If nothing fits, say so. If I give no question, sum up "
        "mem_context.\n\nQuestion: {}",
        "[question]",
    ),
    "memory-status": Command(
        "Show what Eunoe remembers about this project",
        "Call Eunoe's mem_context and tell me in a few lines: which project this is, what is pinned, where the last "
        "session stopped, the latest memories, and any pair that waits for a verdict. Save nothing. If the tool is "
        "missing, tell me to run `eunoe setup --status`.",
    ),
}


def instructions() -> str:
    return (
        "## Eunoe memory\n\n"
        "If this session has no `<eunoe>` briefing, call `mem_context` once before you start, and "
        f"`mem_session_summary` when the work is done. Subagents skip both.\n\n{PROTOCOL.strip()}"
    )


def own_instructions(front: str) -> str:
    return _markdown([front] if front else [], instructions(), _NOTICE)


def command(name: str, style: CommandStyle, notice: str = _NOTICE) -> str:
    description, prompt, hint = COMMANDS[name]
    typed = {"markdown": "$ARGUMENTS", "described": "$ARGUMENTS", "braces": "{{args}}", "toml": "{{args}}"}
    prompt = prompt.format(typed.get(style, "the text after the command"))
    if style == "toml":
        return f'# {notice}\ndescription = "{description}"\nprompt = """\n{prompt}\n"""\n'
    front = [] if style == "bare" else [f"description: {description}"]
    if style == "markdown":  # only the user calls it, so it costs the model no context
        front += ["disable-model-invocation: true", *([f'argument-hint: "{hint}"'] if hint else [])]
    front += {"skill": [f"name: {name}"], "steering": ["inclusion: manual"]}.get(style, [])
    return _markdown(front, prompt, notice)


def shim(source: str, host: str, launch: Launch, server: dict[str, Any] | None = None, notice: str = _NOTICE) -> str:
    """One module, because a host loads every file in the folder as a plugin. `server` is for it to register."""
    env = {"EUNOE_HOME": launch.home} if launch.home else {}
    eunoe = {"command": [*launch.program, "hook", host], "env": env} | ({"server": server} if server else {})
    parts = [
        (resources.files("eunoe.setup") / "shims" / f"{name}.js").read_text("utf-8") for name in ("forward", source)
    ]
    return "\n".join([f"// {notice}\nconst EUNOE = {json.dumps(eunoe)};\n", *parts])


def _markdown(front: list[str], body: str, notice: str) -> str:
    if not front:
        return f"{body}\n\n<!-- {notice} -->\n"
    return "\n".join(["---", f"# {notice}", *front, "---", body, ""])
