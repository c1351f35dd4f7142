"""Each host's hook dialect: what its events are called, when context reaches its model, and the shape of a reply."""

from typing import Literal, NamedTuple

from eunoe.hosts.events import Moment


class Dialect(NamedTuple):
    """The hook events and the reply format of one host."""

    events: dict[str, Moment]  # the events that set-up registers, by the host's names
    injects_at: tuple[Moment, ...]  # where added context reaches the model
    reply: Literal["nested", "cursor", "steps", "text"] = "nested"


# Most hosts took their event names from Claude Code, and the shims use them too.
COMMON_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "SubagentStart": "subagent_start",
    "SubagentStop": "subagent_end",
    "Stop": "turn_end",
    "PostCompact": "compacted",
    "SessionEnd": "end",
}
_MAIN: tuple[Moment, ...] = ("start", "prompt", "tool")


def _common(*, but: str) -> dict[str, Moment]:
    return {name: moment for name, moment in COMMON_EVENTS.items() if name not in but.split()}


_WITHOUT_FAILURE_EVENT = Dialect(_common(but="PostToolUseFailure"), (*_MAIN, "subagent_start"))
_VSCODE_EVENTS = _common(but="PostToolUseFailure PostCompact SessionEnd")
_KIRO_EVENTS = _common(but="PostToolUseFailure SubagentStart SubagentStop PostCompact SessionEnd")
_GEMINI_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterTool": "tool",
    "AfterAgent": "turn_end",
    "SessionEnd": "end",
}
_CURSOR_EVENTS: dict[str, Moment] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "subagentStop": "subagent_end",
    "afterAgentResponse": "turn_end",
    "sessionEnd": "end",
}
_WINDSURF_EVENTS: dict[str, Moment] = {
    "pre_user_prompt": "prompt",
    "post_write_code": "tool",
    "post_run_command": "tool",
    "post_cascade_response": "turn_end",
}

DIALECTS = {
    "claude-code": Dialect(COMMON_EVENTS, (*_MAIN, "subagent_start")),
    "codex": _WITHOUT_FAILURE_EVENT,
    "gemini-cli": Dialect(_GEMINI_EVENTS, _MAIN),
    "opencode": _WITHOUT_FAILURE_EVENT,
    "pi": Dialect(_common(but="SubagentStart SubagentStop"), _MAIN),
    # Headless, it reports a compaction only beforehand.
    "qwen-code": Dialect(_common(but="SubagentStart") | {"PreCompact": "compacted"}, _MAIN),
    "cursor": Dialect(_CURSOR_EVENTS, ("start", "tool"), "cursor"),
    "windsurf": Dialect(_WINDSURF_EVENTS, (), "text"),
    "vscode-copilot": Dialect(_VSCODE_EVENTS, ("start", "tool", "subagent_start")),
    "kilo-code": _WITHOUT_FAILURE_EVENT,
    "kiro": Dialect(_KIRO_EVENTS, ("start", "prompt"), "text"),
    "antigravity": Dialect({"PreInvocation": "start", "PostToolUse": "tool", "Stop": "turn_end"}, ("start",), "steps"),
    "zcode": Dialect(_common(but="SubagentStart SubagentStop PostCompact SessionEnd"), _MAIN),
    "deepseek-harness": Dialect({}, ()),
    "command-code": Dialect({"SessionStart": "start", "PostToolUse": "tool", "Stop": "turn_end"}, ("start", "tool")),
}
