"""Runs the user's own `claude` or `codex` as a model, in an empty folder with no tools. Eunoe sees no sign-in."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from typing import Any

from eunoe.errors import Unavailable
from eunoe.llm.answers import TIMEOUT, Answer, OutOfCredit, Question, Unanswered, error_detail
from eunoe.llm.choice import OWN_KEY, ModelChoice
from eunoe.settings import opt_out

_CLAUDE = (
    *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
)
_CODEX_FEATURES = (
    "hooks shell_tool unified_exec apps plugins multi_agent view_image image_generation goals sleep_tool memories"
)
_CODEX = (
    *("exec", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check", "-s", "read-only"),
    *("-c", 'web_search="disabled"', "-c", "agents.enabled=false", "--json"),
    *(part for feature in _CODEX_FEATURES.split() for part in ("--disable", feature)),
)
# A hook inherits its session's variables, and this process is no part of that session.
_NOT_PASSED_ON = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID", OWN_KEY)
# Codex gives its failures no code, and Claude Code only some.
_OUT_OF_CREDIT_SIGNS = ("credit balance", "usage limit", "hit your limit", "quota", "out of credits")


def ask_claude(choice: ModelChoice, question: Question) -> Answer:
    # Without `client_composed`, an @path in the text would upload that file.
    message = {"type": "user", "message": {"role": "user", "content": question.text}, "client_composed": True}
    instructions = " ".join(question.instructions.split())  # Windows runs it through cmd, which stops at a line end
    events, last_error = _run(choice, [*_CLAUDE, "--system-prompt", instructions], json.dumps(message) + "\n")
    result = events.get("result", {})
    if not result or result.get("is_error"):
        raise _failure(choice, result.get("result") or last_error)
    used = result.get("usage") or {}
    read = sum(used.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_creation_", "cache_read_"))
    return Answer(str(result.get("result") or ""), read, used.get("output_tokens") or 0)


def ask_codex(choice: ModelChoice, question: Question) -> Answer:
    events, last_error = _run(choice, list(_CODEX), f"{question.instructions}\n\n{question.text}")
    if "turn.completed" not in events:
        raise _failure(choice, events.get("turn.failed", {}).get("error", {}).get("message") or last_error)
    used, text = events["turn.completed"].get("usage") or {}, events.get("agent_message", {}).get("text")
    return Answer(str(text or ""), used.get("input_tokens") or 0, used.get("output_tokens") or 0)


def _run(choice: ModelChoice, arguments: list[str], given: str) -> tuple[dict[str, Any], str]:
    """Run `claude` or `codex` on the input `given`. Return its last JSON event of each type, and last stderr line."""
    command = [shutil.which(choice.provider) or choice.provider, *arguments]
    if choice.model:
        command += ["--model", choice.model]
    if choice.provider == "codex":
        command.append("-")
    stdin = given.encode(errors="replace")
    env = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    with tempfile.TemporaryDirectory(prefix="eunoe-", ignore_cleanup_errors=True) as empty:
        env |= {opt_out.AS_MODEL: "1", "PWD": empty}  # hooks that an administrator set up still run
        try:
            done = subprocess.run(command, input=stdin, cwd=empty, env=env, capture_output=True, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            raise Unanswered(f"`{choice.provider}` did not answer in {TIMEOUT} seconds. Try again later.") from None
        except OSError as error:
            raise _failure(choice, error) from None
    events = {}
    for line in done.stdout.splitlines():
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            event = json.loads(line)
            event = event.get("item", event)
            events[event["type"]] = event
    return events, done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def _failure(choice: ModelChoice, error: object) -> Unavailable:
    name, detail = choice.provider, error_detail(error)
    if any(sign in detail.lower() for sign in _OUT_OF_CREDIT_SIGNS):
        return OutOfCredit(f"`{name}` is out of credit or at its plan's limit: {detail}. Top it up, or wait.")
    return Unavailable(f"`{name}` failed: {detail}. Run it yourself, to see that it is up to date and signed in.")
