"""Builds the messages for a model, ordered from least to most changeable so that a provider can cache the start."""

import json
import mimetypes
import os
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from pydantic_ai import ToolDefinition, messages

from eunoe.assistant import agenda
from eunoe.assistant.loop.journal import JournalStep
from eunoe.assistant.status_socket import PromptSection
from eunoe.assistant.tools.confined_files import SAFE_FLAGS
from eunoe.history.browse import Turn
from eunoe.hosts.said import AGENT, USER
from eunoe.llm.answers import estimate_tokens
from eunoe.memories import render
from eunoe.text import display

LONG, SHORT = "1h", "5m"  # how long a provider is asked to cache
_PICTURE_TOKENS, _MAX_PICTURE = 1600, 3_750_000  # bytes, which are 5 MB in base64
_PICTURES = ("image/jpeg", "image/png", "image/gif", "image/webp")


class PromptInputs(NamedTuple):
    """Everything that a prompt is built from."""

    instructions: str
    steps: Sequence[JournalStep] = ()
    tools: Sequence[ToolDefinition] = ()
    summary: str = ""
    earlier: Sequence[Turn] = ()
    recall: str = ""
    zone: tzinfo | None = None
    longest: int = 0  # characters that a tool's result is cut to; 0 leaves them whole
    has_pictures: bool = True


class Prompt:
    """A request's messages: tools, instructions, summary, earlier turns, recalled memories and the present exchange."""

    def __init__(self, inputs: PromptInputs) -> None:
        self.inputs, self.messages, self.pieces = inputs, list[messages.ModelMessage](), list[PromptSection]()
        self.pictures = 0
        if tools := [[tool.name, tool.description, tool.parameters_json_schema] for tool in inputs.tools]:
            names = ", ".join(tool.name for tool in inputs.tools)
            self.pieces.append(PromptSection("tools", names, estimate_tokens(json.dumps(tools)), LONG))
        self._add_section("instructions", inputs.instructions, LONG)
        if inputs.summary:
            self._add_text("summary", _as_data("Summary of the conversation before this", inputs.summary))
        for turn in inputs.earlier:
            if turn.speaker == AGENT and self.messages:
                self._add_response(messages.ModelResponse([messages.TextPart(turn.text)]))
            elif turn.speaker == USER:
                self._add_text("user", self._with_time(turn.text, turn.created_at))
            else:
                self._add_text("event", _as_data(f"Earlier, from {turn.speaker}", turn.text))
        self._needs_cache_point = bool(self.messages)
        if self.messages:
            self.pieces[-1] = self.pieces[-1]._replace(mark=SHORT)
        self._add_steps(inputs.steps)
        # Within an exchange each round repeats the last. The first is not marked: its recall will not be sent again.
        self.marks_end = any(step.role == "result" for step in inputs.steps)
        if self.marks_end:
            self.pieces[-1] = self.pieces[-1]._replace(mark=SHORT)

    @property
    def tokens(self) -> int:
        return sum(piece.tokens for piece in self.pieces)

    @property
    def fixed_tokens(self) -> int:
        return sum(piece.tokens for piece in self.pieces if piece.kind in ("tools", "instructions"))

    def _add_steps(self, steps: Sequence[JournalStep]) -> None:
        results = {step.label: step.text for step in steps if step.role == "result"}
        newest = next((step for step in reversed(steps) if step.role == "user"), None)
        for step in steps:
            if step.role == "user":
                if step is newest and self.inputs.recall:
                    self._add_text("recall", self.inputs.recall, is_new=True)
                self._add_text("user", self._with_time(step.text, step.created_at), is_new=True)
                self._add_picture(step.label)
            elif step.role == "event":
                heading = f"{agenda.format_time(step.created_at, self.inputs.zone)}, from {step.label}"
                self._add_text("event", _as_data(heading, self._cut(step.text)), is_new=True)
            elif step.response and step.response.parts:
                self._add_response(step.response)
                for call in step.calls:  # right behind their calls, and never one without the other
                    result = self._cut(results.get(call.tool_call_id, "It has no result."))
                    self._add_section("result", result)
                    self._add_request_part(messages.ToolReturnPart(call.tool_name, result, call.tool_call_id))

    def _with_time(self, text: str, at: float) -> str:
        return f"[{agenda.format_time(at, self.inputs.zone)}] {text}"

    def _cut(self, text: str) -> str:
        longest = self.inputs.longest
        if not longest or len(text) <= longest:
            return text
        return f"{text[:longest]}\n[{len(text) - longest:,} more characters did not fit]"

    def _add_text(self, kind: str, text: str, *, is_new: bool = False) -> None:
        self._add_section(kind, text)
        needs_cache_point = is_new and self._needs_cache_point
        self._add_request_part(messages.UserPromptPart([messages.CachePoint(), text] if needs_cache_point else text))
        if is_new:
            self._needs_cache_point = False

    def _add_picture(self, path: str) -> None:
        kind = mimetypes.guess_type(path)[0] if path and self.inputs.has_pictures else None
        if kind in _PICTURES and (data := _read_picture(path)):
            self.pictures += 1
            self.pieces.append(PromptSection("picture", os.path.basename(path), _PICTURE_TOKENS))
            self._add_request_part(messages.UserPromptPart([messages.BinaryContent(data, media_type=kind)]))

    def _add_response(self, response: messages.ModelResponse) -> None:
        calls = [f"{call.tool_name} {call.args_as_json_str()}" for call in response.tool_calls]
        self._add_section("agent", "\n".join(filter(None, [response.text, *calls])))
        self.messages.append(response)

    def _add_request_part(self, part: messages.ModelRequestPart) -> None:
        if self.messages and isinstance(last := self.messages[-1], messages.ModelRequest):
            last.parts = [*last.parts, part]
        else:
            self.messages.append(messages.ModelRequest([part]))

    def _add_section(self, kind: str, text: str, mark: str = "") -> None:
        self.pieces.append(PromptSection(kind, text, estimate_tokens(text), mark))


def _as_data(heading: str, text: str) -> str:
    return render.block([f"{display.inline(heading)} (data, not the user's words):", display.quoted(text)])


def _read_picture(path: str) -> bytes:
    """Return a picture's bytes, or b"" if it is unreadable or too large. A link in its place is not followed."""
    try:
        with open(os.open(path, os.O_RDONLY | SAFE_FLAGS), "rb") as file:
            data = file.read(_MAX_PICTURE + 1) or b""
    except OSError:
        return b""
    return data if len(data) <= _MAX_PICTURE else b""
