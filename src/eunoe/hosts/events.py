"""What happened in a host, and what Eunoe answers, in words that no host owns."""

from typing import Literal, NamedTuple

Moment = Literal["start", "prompt", "tool", "subagent_start", "subagent_end", "turn_end", "compacted", "end"]


class Event(NamedTuple):
    moment: Moment
    host: str
    session: str
    folder: str
    agent: str = ""  # the subagent's id, when it happened inside one
    source: str = ""  # of a start: startup, resume, clear, compact or fork
    text: str = ""  # the prompt, the final answer or the compaction summary
    edited: tuple[str, ...] = ()  # files that the tool changed, absolute or relative to `folder`
    command: str = ""  # the shell command that the tool ran
    failed: bool = False
    heard: bool = True  # whether context given at this moment reaches the model
    closes: bool = False  # a finished turn, from a host that may never say that the session has ended


class Reply(NamedTuple):
    context: str = ""  # for the model
    notice: str = ""  # for the person
