"""Checks that the assistant can start, before anything slow is imported."""

from eunoe.assistant import config
from eunoe.assistant.config import Config
from eunoe.errors import Busy, Invalid
from eunoe.llm import choice
from eunoe.llm.choice import ModelChoice
from eunoe.settings import Settings, opt_out
from eunoe.system import extras, locks


def choose_models(chosen: Settings) -> tuple[ModelChoice, ModelChoice]:
    """Return the main and the auxiliary model, or raise if one is unusable. The main replaces `claude` or `codex`."""
    extras.require("assistant", "The assistant", "pydantic_ai", "aiohttp")
    if not chosen.llm_model:
        raise Invalid("The assistant has no language model. Run `eunoe assistant setup`, or set EUNOE_LLM_MODEL.")
    main, aux = choice.main(chosen), choice.auxiliary(chosen)
    if main.provider in choice.CLIENTS:
        step = "Choose a model behind an API with `eunoe assistant setup`, or set EUNOE_LLM_MODEL=PROVIDER:MODEL."
        raise Invalid(f"`{main.provider}` cannot run the assistant's tools. {step}")
    aux = main if aux.provider in choice.CLIENTS else aux
    choice.require_ready(main)
    choice.require_ready(aux)
    return main, aux


def require_telegram(home: str, chosen: Config) -> None:
    extras.require("assistant", "The assistant", "telegramify_markdown")
    step = f"Run `eunoe assistant setup`, or set it in {config.env_file(home)}."
    if not chosen.token:
        raise Invalid(f"{config.TOKEN} is not set. {step} `eunoe assistant chat` needs no bot.")
    if not chosen.allowed:
        raise Invalid(f"{config.ALLOWED} is empty, and without it anyone could use your bot and your memory. {step}")


def instance_lock(home: str) -> locks.Lock:
    """Return the lock that allows one running assistant for each home. Raises if Eunoe is switched off there."""
    if reason := opt_out.off_reason(home, str(config.folder(home))):
        raise Invalid(f"Eunoe is switched off here by {reason}, so the assistant has no memory. Switch it on first.")
    busy = Busy("The assistant is already running on this home. Stop that one first, or write to it there.")
    return locks.Lock(str(config.folder(home) / "lock"), 0, busy)
