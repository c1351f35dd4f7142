"""The journal: an actor's messages, model responses and tool calls, saved so that a restart repeats no call."""

import json
from typing import Any, Literal, NamedTuple

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart

from eunoe.assistant import config, state
from eunoe.assistant.bus import Bus, Mail
from eunoe.store.database import Database
from eunoe.system import clock

Role = Literal["user", "event", "model", "started", "result", "foreign", "end"]  # `foreign`: a prompt held such text


class JournalStep(NamedTuple):
    """One saved step of an actor's unfinished work: a message, a model's response, or a tool call's start or result."""

    role: Role
    label: str  # a user's picture; an event's sender, channel and kind; a call's id; the speaker of the end
    text: str
    created_at: float
    response: ModelResponse | None = None

    @property
    def calls(self) -> list[ToolCallPart]:
        return self.response.tool_calls if self.response else []


class Journal:
    """The saved steps of one actor's unfinished work. The copy on disk is redacted, and lacks the model's thinking."""

    def __init__(self, db: Database, actor: str) -> None:
        self._db, self.home, self.actor = db, db.home, actor
        rows = db.run("SELECT role, label, text, created_at FROM steps WHERE actor = ? ORDER BY id", actor)
        self.steps = [
            JournalStep(role, label, text, at, _parse_response(text) if role == "model" else None)
            for role, label, text, at in rows
        ]

    def add(self, role: Role, label: str = "", text: str = "", *, at: float = 0) -> None:
        self._write(JournalStep(role, label, config.redact_own_keys(text), at or clock.now()), state.redact(text))

    def add_response(self, response: ModelResponse) -> None:
        calls = [[call.tool_call_id, call.tool_name, redacted_arguments(call)] for call in response.tool_calls]
        stored = json.dumps([state.redact(response.text or ""), calls], ensure_ascii=False)
        self._write(JournalStep("model", "", response.text or "", clock.now(), response), stored)

    def take(self, bus: Bus, mails: list[Mail]) -> None:
        """Append these queued messages to the actor's saved steps, and delete them from the bus, in one transaction."""
        if not mails:
            return
        with self._db.write():
            for mail in mails:
                if mail.channel == "user":
                    self.add("user", mail.picture, mail.text, at=mail.created_at)
                else:
                    label = f"{mail.sender} {mail.channel} {mail.kind}".strip()
                    self.add("event", label, mail.text, at=mail.created_at)
            bus.remove(mails)

    def clear(self) -> None:
        self._db.run("DELETE FROM steps WHERE actor = ?", self.actor)
        self.steps = []

    def with_role(self, *roles: Role) -> list[JournalStep]:
        return [step for step in self.steps if step.role in roles]

    def started(self) -> list[ToolCallPart]:
        """Return the tool calls with side effects that have been started in this exchange, finished or not."""
        ids = {step.label for step in self.with_role("started")}
        return [call for step in self.steps for call in step.calls if call.tool_call_id in ids]

    def unanswered(self) -> list[ToolCallPart]:
        ids = {step.label for step in self.with_role("result")}
        return [call for step in self.steps for call in step.calls if call.tool_call_id not in ids]

    def _write(self, step: JournalStep, stored: str) -> None:
        with self._db.write():
            fields = {"role": step.role, "label": step.label, "text": stored, "created_at": step.created_at}
            self._db.insert("steps", actor=self.actor, **fields)
        self.steps.append(step)


def arguments(call: ToolCallPart) -> dict[str, Any] | None:
    """Return a call's arguments, or None if they are not a JSON object."""
    try:
        given = json.loads(call.args or "{}") if isinstance(call.args, str) else call.args or {}
    except (ValueError, RecursionError):
        return None
    return given if isinstance(given, dict) else None


def redacted_arguments(call: ToolCallPart) -> Any:
    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: redacted(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(redacted, value))
        return state.redact(value) if isinstance(value, str) else value

    return redacted(arguments(call) or {})


def signature(call: ToolCallPart) -> str:
    """Return a tool call's name and redacted arguments as one string, by which repeats are recognised."""
    return f"{call.tool_name} {json.dumps(redacted_arguments(call), ensure_ascii=False, sort_keys=True)}"


def _parse_response(stored: str) -> ModelResponse:
    text, calls = json.loads(stored)
    parts = [TextPart(text)] if text else []
    return ModelResponse([*parts, *(ToolCallPart(name, given, id) for id, name, given in calls)])
