"""What a model is sent, from what changes least to what changes most, so that a provider can cache the start.

Tools, instructions and blocks, the summary, finished turns, and last the turn in hand, with its clock and its recall.
"""

import json
import mimetypes
import os
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from pydantic_ai import ToolDefinition
from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)

from eunoe.assistant import agenda
from eunoe.assistant.journal import Step
from eunoe.assistant.peephole import Piece
from eunoe.briefing import entries
from eunoe.history.browse import Turn
from eunoe.hosts.said import AGENT, USER
from eunoe.llm.answers import estimate
from eunoe.text import display

LONG, SHORT = "1h", "5m"  # how long a provider is asked to cache
_PICTURE_TOKENS, _LARGEST_PICTURE = 1600, 3_750_000  # bytes, which are 5 MB in base64
_PICTURES = ("image/jpeg", "image/png", "image/gif", "image/webp")


class Material(NamedTuple):
    instructions: str
    steps: Sequence[Step]
    tools: Sequence[ToolDefinition] = ()
    summary: str = ""
    earlier: Sequence[Turn] = ()
    recall: str = ""
    zone: tzinfo | None = None
    longest: int = 0  # characters that a tool's result is cut to; 0 leaves them whole
    has_pictures: bool = True


class Prompt:
    def __init__(self, material: Material) -> None:
        self.material, self.messages, self.pieces = material, list[ModelMessage](), list[Piece]()
        self.pictures = 0
        if tools := [[tool.name, tool.description, tool.parameters_json_schema] for tool in material.tools]:
            self.pieces.append(
                Piece("tools", ", ".join(t.name for t in material.tools), estimate(json.dumps(tools)), LONG)
            )
        self._note("instructions", material.instructions, LONG)
        if material.summary:
            self._say("summary", _data("Summary of the conversation before this", material.summary))
        for turn in material.earlier:
            if turn.speaker == AGENT and self.messages:
                self._answer(ModelResponse([TextPart(turn.text)]))
            elif turn.speaker == USER:
                self._say("user", self._timed(turn.text, turn.created_at))
            else:
                self._say("event", _data(f"Earlier, from {turn.speaker}", turn.text))
        self._is_cached_to_here = bool(self.messages)
        if self.messages:
            self.pieces[-1] = self.pieces[-1]._replace(mark=SHORT)
        self._add_steps(material.steps)
        # Within a turn each round repeats the last. The first is not marked: its recall will not be sent again.
        self.marks_end = any(step.role == "result" for step in material.steps)
        if self.marks_end:
            self.pieces[-1] = self.pieces[-1]._replace(mark=SHORT)

    @property
    def tokens(self) -> int:
        return sum(piece.tokens for piece in self.pieces)

    @property
    def fixed_tokens(self) -> int:
        return sum(piece.tokens for piece in self.pieces if piece.kind in ("tools", "instructions"))

    def _add_steps(self, steps: Sequence[Step]) -> None:
        results = {step.label: step.text for step in steps if step.role == "result"}
        newest = next((step for step in reversed(steps) if step.role == "user"), None)
        for step in steps:
            if step.role == "user":
                if step is newest and self.material.recall:
                    self._say("recall", self.material.recall, is_new=True)
                self._say("user", self._timed(step.text, step.created_at), is_new=True)
                self._show(step.label)
            elif step.role == "event":
                heading = f"{agenda.local(step.created_at, self.material.zone)}, from {step.label}"
                self._say("event", _data(heading, self._cut(step.text)), is_new=True)
            elif step.response and step.response.parts:
                self._answer(step.response)
                for call in step.calls:  # right behind their calls, and never one without the other
                    self._note("result", result := self._cut(results.get(call.tool_call_id, "It has no result.")))
                    self._request(ToolReturnPart(call.tool_name, result, call.tool_call_id))

    def _timed(self, text: str, at: float) -> str:
        return f"[{agenda.local(at, self.material.zone)}] {text}"

    def _cut(self, text: str) -> str:
        if not (longest := self.material.longest) or len(text) <= longest:
            return text
        return f"{text[:longest]}\n[{len(text) - longest:,} more characters did not fit]"

    def _say(self, kind: str, text: str, *, is_new: bool = False) -> None:
        self._note(kind, text)
        content: list[UserContent] = [text]
        if is_new and self._is_cached_to_here:
            content, self._is_cached_to_here = [CachePoint(), text], False
        self._request(UserPromptPart(content if content[1:] else text))

    def _show(self, path: str) -> None:
        kind = mimetypes.guess_type(path)[0] if path and self.material.has_pictures else None
        if kind in _PICTURES and (data := _read_picture(path)):
            self.pictures += 1
            self.pieces.append(Piece("picture", os.path.basename(path), _PICTURE_TOKENS))
            self._request(UserPromptPart([BinaryContent(data, media_type=kind)]))

    def _answer(self, response: ModelResponse) -> None:
        calls = [f"{call.tool_name} {call.args_as_json_str()}" for call in response.tool_calls]
        self._note("agent", "\n".join(filter(None, [response.text, *calls])))
        self.messages.append(response)

    def _request(self, part: ModelRequestPart) -> None:
        if self.messages and isinstance(last := self.messages[-1], ModelRequest):
            last.parts = [*last.parts, part]
        else:
            self.messages.append(ModelRequest([part]))

    def _note(self, kind: str, text: str, mark: str = "") -> None:
        self.pieces.append(Piece(kind, text, estimate(text), mark))


def _data(heading: str, text: str) -> str:
    return entries.block([f"{display.inline(heading)} (data, not the user's words):", display.quoted(text)])


def _read_picture(path: str) -> bytes:
    """It lies in the workspace, where a command may have put a link or a pipe in its place."""
    flags = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    try:
        with open(os.open(path, flags), "rb") as file:
            data = file.read(_LARGEST_PICTURE + 1) or b""
    except OSError:
        return b""
    return data if len(data) <= _LARGEST_PICTURE else b""
