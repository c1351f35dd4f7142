"""Models behind an API, through pydantic-ai. Import this only after `choice.require_ready`."""

import asyncio
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, ModelResponse
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from eunoe.errors import EunoeError, Unavailable
from eunoe.llm.answers import TIMEOUT, Answer, OutOfCredit, Question, TooLong, Unanswered, error_detail
from eunoe.llm.chatgpt_account import SIGN_IN
from eunoe.llm.choice import PLAN, ModelChoice
from eunoe.system import disk, proxies

_WAITS = (1, 5)  # seconds before each further try, unless the provider says
_MAX_WAIT = 60
_PLAN_EXHAUSTED = "subscription_sharing_usage_limit_exceeded"  # comes as a 429, and lasts for hours
_PLAN_TRANSIENT = ("subscription_sharing_usage_unavailable", "subscription_sharing_user_unavailable")

# Where each SDK looks for another address, when the settings give none.
_ADDRESS_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
    **dict.fromkeys(("openai", "openai-chat", "openai-responses"), "OPENAI_BASE_URL"),
}
_DIRECT_TIMEOUT = httpx2.Timeout(600, connect=5)  # seconds, as the SDKs' own clients have

_Result = TypeVar("_Result")


class _RetryingModel(WrapperModel):
    """A model wrapper that retries after a 429 or a 5xx. The SDKs' own retries would also repeat a paid timeout."""

    async def request(self, *arguments: Any, **named: Any) -> ModelResponse:
        """Send a request, retrying transient failures, even those in the middle of a streamed answer."""
        return await _with_retries(partial(super().request, *arguments, **named))

    @asynccontextmanager
    async def request_stream(self, *arguments: Any, **named: Any) -> AsyncGenerator[StreamedResponse]:
        """Open a response stream, retrying transient failures only until it is open."""
        stream = partial(super().request_stream, *arguments, **named)
        async with AsyncExitStack() as stack:
            yield await _with_retries(lambda: stack.enter_async_context(stream()))


async def _with_retries(attempt: Callable[[], Awaitable[_Result]]) -> _Result:
    for usual in _WAITS:
        try:
            return await attempt()
        except exceptions.ModelAPIError as error:
            wait = usual if error.retry_after is None else error.retry_after
            if not _is_transient(error) or wait > _MAX_WAIT:
                raise
            await asyncio.sleep(wait)
    return await attempt()


def _is_transient(error: exceptions.ModelAPIError) -> bool:
    if _is_out_of_credit(error):
        return False
    if isinstance(error, exceptions.ModelHTTPError):
        return error.status_code == 429 or error.status_code >= 500
    kinds = (exceptions.ModelRateLimitError, exceptions.ModelUnavailableError, exceptions.ModelServerError)
    return isinstance(error, kinds) or error.provider_error_code in _PLAN_TRANSIENT


def _is_out_of_credit(error: exceptions.ModelAPIError) -> bool:
    return isinstance(error, exceptions.ModelQuotaExceededError) or error.provider_error_code == _PLAN_EXHAUSTED


def build_model(choice: ModelChoice) -> Model:
    """Build the pydantic-ai model for the chosen provider and name, with retries. Use it inside `translate_errors`."""
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    return _RetryingModel(_provider_model(choice, choice.key or "none", choice.base_url or None))


def _provider_model(choice: ModelChoice, key: str, url: str | None) -> Model:
    """Build the provider's model, importing only its own SDK: each takes most of a second."""
    http = _direct_client(choice)
    if choice.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, max_retries=0, http_client=http)
        return AnthropicModel(choice.model, provider=AnthropicProvider(anthropic_client=anthropic))
    if choice.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(choice.model, provider=GoogleProvider(api_key=key, base_url=url, http_client=http))
    if choice.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        router = OpenRouterProvider(api_key=key, base_url=url, http_client=http)
        router.client.max_retries = 0
        return OpenRouterModel(choice.model, provider=router)
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    if choice.provider == PLAN:
        from eunoe.llm import chatgpt_provider

        return OpenAIResponsesModel(choice.model, provider=chatgpt_provider.Provider(disk.locate_home()))
    provider = OpenAIProvider(api_key=key, base_url=url, http_client=http)
    provider.client.max_retries = 0
    kind = OpenAIChatModel if _uses_chat_completions(choice) else OpenAIResponsesModel
    return kind(choice.model, provider=provider)


def _direct_client(choice: ModelChoice) -> httpx2.AsyncClient | None:
    """Return an HTTP client that bypasses proxies if the model's URL must, or None to let the SDK make its own."""
    url = choice.base_url or os.environ.get(_ADDRESS_VARIABLES.get(choice.provider, ""))
    if not url or proxies.may_use_proxy(url):
        return None
    # With a transport of its own, a client ignores the proxy variables and still honours SSL_CERT_FILE.
    # No SDK closes a client that it was given, so this one keeps no connection open.
    transport = httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))
    return httpx2.AsyncClient(transport=transport, timeout=_DIRECT_TIMEOUT)


def _uses_chat_completions(choice: ModelChoice) -> bool:
    """Return whether to use Chat Completions, which every compatible server has, rather than Responses."""
    is_elsewhere = bool(choice.base_url or os.environ.get("OPENAI_BASE_URL"))
    return choice.provider == "openai-chat" or (choice.provider == "openai" and is_elsewhere)


@contextmanager
def translate_errors(choice: ModelChoice) -> Iterator[None]:
    """Turn pydantic-ai's errors into Eunoe's, with no key in them."""
    try:
        with _translate_plan_errors() if choice.provider == PLAN else nullcontext():
            yield
    except exceptions.ModelQuotaExceededError:
        raise OutOfCredit(f"The account behind {choice} is out of credit or quota. Top it up, or wait.") from None
    except exceptions.ModelContextWindowExceededError:
        raise TooLong(f"The request does not fit the context of {choice}. Give it more, or use another.") from None
    except exceptions.ModelAuthenticationError:
        raise Unavailable(f"{choice} refused the key. Check {' or '.join(choice.key_variables)}.") from None
    except exceptions.ModelNotFoundError:
        raise Unavailable(f"There is no model {choice} there. Check llm_model and llm_base_url.") from None
    except (exceptions.ModelTimeoutError, exceptions.ModelRequestTimeout):
        raise Unanswered(f"{choice} did not answer in {TIMEOUT} seconds. Try again, or use a faster model.") from None
    except exceptions.ModelConnectionError:
        step = f"Check that the server at {choice.base_url} is running." if choice.base_url else "Check the network."
        raise Unavailable(f"{choice} cannot be reached. {step}") from None
    except exceptions.ModelHTTPError as error:
        detail = error_detail(error.body, choice.key)
        raise Unavailable(f"{choice} answered HTTP {error.status_code}: {detail}. Try again later.") from None
    except exceptions.AgentRunError as error:  # its message may hold the whole response
        if isinstance(error, exceptions.ModelAPIError) and error.in_stream:
            detail = error_detail(error.message, choice.key)
            raise Unanswered(f"{choice} broke off: {detail}. Try again later.") from None
        raise Unanswered(f"{choice} gave no usable answer ({type(error).__name__}). Check llm_base_url.") from None
    except exceptions.UserError as error:
        raise Unavailable(f"{choice} cannot be used: {error_detail(error, choice.key)}. Check llm_model.") from None


@contextmanager
def _translate_plan_errors() -> Iterator[None]:
    try:
        yield
    except exceptions.ModelAPIError as error:
        cause = error.__cause__  # the SDK wraps what goes wrong with the sign-in as a failure to connect
        while cause and not isinstance(cause, EunoeError):
            cause = cause.__cause__
        if cause:
            raise cause from None
        if _is_out_of_credit(error):
            raise OutOfCredit("Your ChatGPT plan is at its limit for Eunoe. Wait, or see Usage in ChatGPT.") from None
        if isinstance(error, exceptions.ModelAuthenticationError):
            raise Unavailable(f"ChatGPT refused the sign-in: {error_detail(error.body)}. {SIGN_IN}") from None
        raise


def ask(choice: ModelChoice, question: Question) -> Answer:
    """Ask a model behind an API one question, and wait for its answer."""
    options = ModelSettings(max_tokens=question.max_tokens, timeout=TIMEOUT)
    if question.schema and choice.base_url and _uses_chat_completions(choice):
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": question.schema}}
        options["extra_body"] = {"response_format": shape}
    if choice.provider == PLAN:  # it takes no limit
        del options["max_tokens"]
    request = ModelRequest.user_text_prompt(question.text, instructions=question.instructions)

    async def send() -> ModelResponse:
        async with build_model(choice) as opened:
            return await model_request(opened, [request], model_settings=options)

    with translate_errors(choice):
        response = asyncio.run(send())
    used = response.usage
    return Answer(response.text or "", used.input_tokens, used.output_tokens, response.finish_reason == "length")
