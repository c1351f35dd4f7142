"""The loop that every actor with a model runs: ask, carry out the calls, and ask again, until there is an answer."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_ai import Tool, ToolDefinition
from pydantic_ai.messages import ModelResponse, ToolCallPart

from eunoe.assistant.loop import journal
from eunoe.assistant.loop.journal import Journal
from eunoe.assistant.loop.model_requests import Models
from eunoe.assistant.loop.prompt import Prompt, PromptInputs
from eunoe.assistant.tools.result_format import FAILED
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.llm.answers import OutOfCredit, TooLong
from eunoe.store import faults
from eunoe.store.database import new_uid

_MAX_ERRORS, _MAX_REPEATS, _MAX_IDLE_ROUNDS, _MAX_OVERFLOWS = 8, 4, 4, 3
_MIN_CUT, _MAX_CUT = 300, 16_000  # characters of a result, when there is no room for them all
_UNKNOWN = "This was cut short, and may have had its effect. Find out before you do anything like it again."
_NOT_RUN = "This was not run, because the turn was interrupted. Call it again if it is still wanted."
_CHECKPOINT = "You may call no more tools: {}. Say what is done, what you found and what is left."
_Function = Callable[..., Awaitable[str]]


class Action(NamedTuple):
    """A tool that a model may call, with its limits."""

    definition: ToolDefinition
    run: Callable[[dict[str, Any]], Awaitable[str]]
    is_repeatable: bool = False  # safe to cut short, and to repeat
    max_calls: int = 0  # calls in one exchange; 0 for any number


def action(given: Tool[Any] | _Function, *, is_repeatable: bool = False, max_calls: int = 0) -> Action:
    """Wrap an async function or a pydantic-ai tool as a tool for the loop, which validates its arguments."""
    tool = given if isinstance(given, Tool) else Tool(given)
    function: Callable[..., Any] = tool.function

    async def run(arguments: dict[str, Any]) -> str:
        try:
            checked = tool.function_schema.validator.validate_python(arguments)
        except ValidationError as error:
            wrong = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise Invalid(f"The arguments are wrong. {'; '.join(wrong)}.") from None
        return str(await function(**checked))

    return Action(tool.tool_def, run, is_repeatable, max_calls)


class LoopResult(NamedTuple):
    """The answer with which a model ended the tool loop."""

    text: str
    is_checkpoint: bool = False  # a limit ended the work


class ToolLoop:
    """Asks a model and runs its tool calls until it answers. If cancelled, it resumes from its saved steps."""

    def __init__(
        self,
        models: Models,
        steps: Journal,
        actions: Iterable[Action],
        inputs: Callable[[], Awaitable[PromptInputs]],
        max_rounds: int,
        *,
        aux: bool = False,
        make_room: Callable[[], Awaitable[bool]] | None = None,
    ) -> None:
        self._models, self._journal, self._inputs, self._make_room = models, steps, inputs, make_room
        self._actions = {each.definition.name: each for each in actions}
        self._max_rounds, self._aux = max_rounds, aux
        self._before_restart = set(map(journal.signature, steps.started()))
        self._errors, self._idle_rounds, self._seen = 0, 0, Counter[tuple[str, str]]()
        self._longest, self._has_recall, self._has_pictures = 0, True, True
        self.is_acting = False  # an effect is under way
        self.must_yield = False  # the caller wants the loop to return after the present call

    async def run(self) -> LoopResult | None:
        """Ask the model and run its calls until it answers or hits a limit. Return None if `must_yield` is set."""
        self.must_yield = False
        self.answer_interrupted_calls()
        last = self._journal.steps[-1] if self._journal.steps else None
        if last and last.response and not last.calls and last.response.text:  # only its delivery was cut short
            return LoopResult(last.response.text)
        while not self.must_yield:
            inputs = await self._inputs()
            if limit := self._limit_reached():
                self._journal.add("event", "eunoe limit", _CHECKPOINT.format(limit))
                summary = (await self._ask(inputs)).text
                return LoopResult(summary or f"I stopped before I had finished: {limit}.", is_checkpoint=True)
            response = await self._ask(inputs)
            self._assign_call_ids(response)
            self._journal.add_response(response)
            if not response.tool_calls:
                note = "\n\n(The model's answer was cut at its limit.)" if response.finish_reason == "length" else ""
                return LoopResult((response.text or "") + note)
            known = len(self._seen)
            for call in response.tool_calls:
                if not self.must_yield:
                    self._journal.add("result", call.tool_call_id, await self._call_result(call))
            self._idle_rounds = 0 if len(self._seen) > known else self._idle_rounds + 1
        return None

    def answer_interrupted_calls(self) -> None:
        """Record "interrupted" as the result of each tool call that has none, which a provider would refuse."""
        started = self._journal.started()
        for call in self._journal.unanswered():
            self._journal.add("result", call.tool_call_id, _UNKNOWN if call in started else _NOT_RUN)

    def _limit_reached(self) -> str:
        if len(self._journal.with_role("model")) >= self._max_rounds:
            return f"the limit of {self._max_rounds} rounds is reached"
        if self._errors >= _MAX_ERRORS:
            return f"{_MAX_ERRORS} calls have failed"
        if max(self._seen.values(), default=0) >= _MAX_REPEATS or self._idle_rounds >= _MAX_IDLE_ROUNDS:
            return "the same calls kept giving the same results"
        return ""

    def _assign_call_ids(self, response: ModelResponse) -> None:
        """Give each call a unique id, since some local servers give them all the same one."""
        taken = {call.tool_call_id for step in self._journal.steps for call in step.calls}
        for call in response.tool_calls:
            if not call.tool_call_id or call.tool_call_id in taken:
                call.tool_call_id = new_uid()[:9]
            taken.add(call.tool_call_id)

    async def _call_result(self, call: ToolCallPart) -> str:
        try:
            result = await self._run_call(call)
        except (EunoeError, OSError) as error:
            result = f"{FAILED}{error}"
        except Exception as error:
            result = FAILED + faults.record(self._journal.home, "assistant", error)
        finally:
            self.is_acting = False
        if result.startswith(FAILED):
            self._errors += 1
        self._seen[journal.signature(call), result] += 1
        return result or "Done."

    async def _run_call(self, call: ToolCallPart) -> str:
        if not (chosen := self._actions.get(call.tool_name)):
            raise Invalid(f"There is no such tool. The tools are: {', '.join(self._actions)}.")
        if (arguments := journal.arguments(call)) is None:
            raise Invalid("The arguments are not a JSON object. If they were long, they may have been cut.")
        if not chosen.is_repeatable:
            if journal.signature(call) in self._before_restart:
                raise Invalid("Exactly this was run before a restart, so it is not run again. Ask the user if need be.")
            calls = sum(each.tool_name == call.tool_name for each in self._journal.started())
            if chosen.max_calls and calls >= chosen.max_calls:
                raise Invalid(f"{call.tool_name} has reached its limit of {chosen.max_calls} in one turn.")
            self._journal.add("started", call.tool_call_id)
            self.is_acting = True
        return await chosen.run(arguments)

    async def _ask(self, inputs: PromptInputs) -> ModelResponse:
        overflows, tools = 0, [each.definition for each in self._actions.values()]
        while True:
            recall = inputs.recall if self._has_recall else ""
            inputs = inputs._replace(steps=self._journal.steps, tools=tools, recall=recall)
            inputs = inputs._replace(longest=self._longest, has_pictures=self._has_pictures)
            prompt = Prompt(inputs)
            # If not even the tools fit, the estimate is of no use, and it is left to the provider to say.
            if prompt.tokens > self._models.room > prompt.fixed_tokens and await self._shrink(inputs):
                inputs = await self._inputs()
                continue
            try:
                return await self._models.ask(self._journal.actor, prompt, aux=self._aux)
            except TooLong:
                if not self._aux:
                    self._models.record_overflow(prompt.tokens)
                overflows += 1
                if overflows > _MAX_OVERFLOWS or not await self._shrink(inputs):
                    raise
                inputs = await self._inputs()
            except Unavailable as error:
                if isinstance(error, OutOfCredit) or not prompt.pictures:
                    raise
                self._has_pictures = False  # many models take none, and each says so in its own way
                self._journal.add("event", "eunoe note", "The picture could not be shown to you. Tell the user.")

    async def _shrink(self, inputs: PromptInputs) -> bool:
        """Drop recalled memories, else summarise old turns, else shorten tool results. Return False if none can be."""
        if inputs.recall:
            self._has_recall = False
            return True
        if self._make_room and await self._make_room():
            return True
        longest = max((len(step.text) for step in self._journal.with_role("result", "event")), default=0)
        shorter = min((self._longest or longest) // 2, _MAX_CUT)
        if shorter < _MIN_CUT:
            return False
        self._longest = shorter
        return True
