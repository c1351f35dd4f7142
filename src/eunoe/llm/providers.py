"""Models behind an API, through pydantic-ai. Import this only after `choice.require_ready`."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from eunoe.errors import Unavailable
from eunoe.llm.answers import TIMEOUT, Answer, OutOfCredit, Question, TooLong, Unanswered, remark
from eunoe.llm.choice import Choice

_WAITS = (1, 5)  # seconds before each further try, unless the provider says
_LONGEST_WAIT = 60


class _Patient(WrapperModel):
    """Tries again after a 429 or a 5xx. The SDKs would also after a timeout, which is paid for, or with no credit."""

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        for usual in _WAITS:
            try:
                return await super().request(messages, model_settings, model_request_parameters)
            except exceptions.ModelHTTPError as error:
                wait = usual if error.retry_after is None else error.retry_after
                passes = error.status_code == 429 or error.status_code >= 500
                if not passes or wait > _LONGEST_WAIT or isinstance(error, exceptions.ModelQuotaExceededError):
                    raise
                await asyncio.sleep(wait)
        return await super().request(messages, model_settings, model_request_parameters)


def model(choice: Choice) -> Model:
    """For `pydantic_ai.Agent`, to be run inside `explained`."""
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    return _Patient(_bare(choice, choice.key or "none", choice.base_url or None))


def _bare(choice: Choice, key: str, url: str | None) -> Model:
    """Each SDK takes most of a second to import, so only the one in use is."""
    if choice.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, max_retries=0)
        return AnthropicModel(choice.model, provider=AnthropicProvider(anthropic_client=anthropic))
    if choice.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(choice.model, provider=GoogleProvider(api_key=key, base_url=url))
    if choice.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        router = OpenRouterProvider(api_key=key, base_url=url)
        router.client.max_retries = 0
        return OpenRouterModel(choice.model, provider=router)
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=key, base_url=url)
    provider.client.max_retries = 0
    return (OpenAIChatModel if _chats(choice) else OpenAIResponsesModel)(choice.model, provider=provider)


def _chats(choice: Choice) -> bool:
    """Compatible servers all have Chat Completions, and few have Responses."""
    is_elsewhere = bool(choice.base_url or os.environ.get("OPENAI_BASE_URL"))
    return choice.provider == "openai-chat" or (choice.provider == "openai" and is_elsewhere)


@contextmanager
def explained(choice: Choice) -> Iterator[None]:
    """Turns pydantic-ai's errors into Eunoe's, with no key in them."""
    try:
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
        said = remark(error.body, choice.key)
        raise Unavailable(f"{choice} answered HTTP {error.status_code}: {said}. Try again later.") from None
    except exceptions.AgentRunError as error:  # its message may hold the whole response
        raise Unanswered(f"{choice} gave no usable answer ({type(error).__name__}). Check llm_base_url.") from None
    except exceptions.UserError as error:
        raise Unavailable(f"{choice} cannot be used: {remark(error, choice.key)}. Check llm_model.") from None


def ask(choice: Choice, question: Question) -> Answer:
    options = ModelSettings(max_tokens=question.most_tokens, timeout=TIMEOUT)
    if question.schema and choice.base_url and _chats(choice):
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": question.schema}}
        options["extra_body"] = {"response_format": shape}
    request = ModelRequest.user_text_prompt(question.text, instructions=question.instructions)

    async def answered() -> ModelResponse:
        async with model(choice) as opened:
            return await model_request(opened, [request], model_settings=options)

    with explained(choice):
        response = asyncio.run(answered())
    used = response.usage
    return Answer(response.text or "", used.input_tokens, used.output_tokens, response.finish_reason == "length")
