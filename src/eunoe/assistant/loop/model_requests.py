"""Sends prompts to the main and the auxiliary language model, and records their token usage."""

import os
from contextlib import AsyncExitStack
from http import HTTPStatus
from typing import Any, cast

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from eunoe import settings
from eunoe.assistant import startup_checks, state
from eunoe.assistant.loop.journal import JournalStep
from eunoe.assistant.loop.prompt import LONG, SHORT, Prompt, PromptInputs
from eunoe.assistant.status_socket import SentPrompt
from eunoe.errors import Invalid
from eunoe.llm import choice, providers
from eunoe.llm.answers import TIMEOUT, OutOfCredit
from eunoe.llm.choice import ModelChoice
from eunoe.store.database import Database
from eunoe.system import clock

_MAX_OUTPUT = 8000  # tokens
_MARGIN = 0.8  # of a prompt that was too long: what the next may have


class Models:
    """The main and the auxiliary model, with a running estimate of how large a prompt may be."""

    def __init__(self, db: Database, context_tokens: int, stack: AsyncExitStack) -> None:
        self._db, self._stack, self._opened = db, stack, dict[ModelChoice, Model]()
        self.output = min(_MAX_OUTPUT, context_tokens // 4)
        self._room = context_tokens - self.output
        self.sent: dict[str, SentPrompt] = {}  # the cortex's last prompt, which is never written down
        self.main, self.aux = startup_checks.choose_models(settings.load(db.home))
        self._refused: float
        self._reset_sizes()

    @property
    def room(self) -> float:
        """The largest prompt to send, in estimated tokens."""
        return min(self._room / self._scale, max(self._refused * _MARGIN, self._accepted))

    def record_overflow(self, tokens: int) -> None:
        """Record that a prompt of this size was too long for the model, so that later ones are smaller."""
        self._refused, self._accepted = min(self._refused, tokens), 0

    def switch(self, setting: str, name: str) -> None:
        """Set `llm_model` or `llm_aux_model` to the model `name`, both now and in the settings file."""
        variable = f"EUNOE_{setting.upper()}"
        if os.environ.get(variable):
            raise Invalid(f"{variable} sets that model. Change it there, and start the assistant again.")
        chosen = settings.load(self._db.home)._replace(**{setting: settings.convert(setting, name)})
        self.main, self.aux = startup_checks.choose_models(chosen)
        settings.change(self._db.home, setting, str(choice.parse(name)))
        self._reset_sizes()

    async def open(self, chosen: ModelChoice) -> Model:
        if chosen not in self._opened:
            with providers.translate_errors(chosen):
                self._opened[chosen] = await self._stack.enter_async_context(providers.build_model(chosen))
        return self._opened[chosen]

    async def ask(self, actor: str, prompt: Prompt, *, aux: bool = False) -> ModelResponse:
        """Send a prompt and return the response, recording its token usage and any rate limit or lack of credit."""
        chosen, inputs = self.aux if aux else self.main, prompt.inputs
        instructions = [InstructionPart(inputs.instructions)]
        parameters = ModelRequestParameters(function_tools=list(inputs.tools), instruction_parts=instructions)
        if actor.startswith("cortex"):
            self.sent[actor] = SentPrompt(str(chosen), prompt.pieces, clock.now())
        model, options = await self.open(chosen), self._options(chosen, prompt)
        request = model_request(model, prompt.messages, model_settings=options, model_request_parameters=parameters)
        try:
            with providers.translate_errors(chosen):
                try:
                    response = await request
                except ModelHTTPError as error:
                    if error.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                        state.set_mark(self._db, "limited", [str(chosen), clock.now()])
                    raise
        except OutOfCredit:
            state.set_mark(self._db, "limited", None)
            state.set_mark(self._db, "out of credit", [str(chosen), clock.now()])
            raise
        used = response.usage
        if chosen == self.main and used.input_tokens:
            self._accepted = max(self._accepted, prompt.tokens)
            self._scale = min(max(used.input_tokens / prompt.tokens, 0.5), 4)
        counts = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
        with self._db.write(durable=False):
            self._db.run("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", actor, str(chosen), *counts, clock.now())
        return response

    async def ask_auxiliary(self, actor: str, instructions: str, text: str) -> str:
        """Ask the auxiliary model one question, with no tools."""
        prompt = Prompt(PromptInputs(instructions, [JournalStep("event", "the conversation", text, clock.now())]))
        return (await self.ask(actor, prompt, aux=True)).text or ""

    def _options(self, chosen: ModelChoice, prompt: Prompt) -> ModelSettings:
        options: dict[str, Any] = {"max_tokens": self.output, "timeout": TIMEOUT}
        if chosen.provider in ("anthropic", "openrouter") and prompt.inputs.tools:  # the others cache unasked
            marks = {"tool_definitions": LONG, "instructions": LONG, "messages": SHORT if prompt.marks_end else False}
            options |= {f"{chosen.provider}_cache_{name}": lasts for name, lasts in marks.items()}
        if chosen.provider == choice.PLAN:  # it takes no limit
            del options["max_tokens"]
        return cast(ModelSettings, options)

    def _reset_sizes(self) -> None:
        self._scale = 1.0  # the tokens that the provider reports, for each that was estimated
        self._refused = float("inf")  # the smallest prompt that was too long for it
        self._accepted = 0  # the largest that it has taken since
