"""Which model the settings name, and whether it can be used. Nothing heavy is imported to find out."""

import os
import shutil
from typing import NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.settings import Settings
from eunoe.system import disk, extras

CLIENTS = ("claude", "codex")  # the user's own programs, signed in by themselves
PLAN = "chatgpt"  # after `eunoe login openai`
OWN_KEY = "EUNOE_LLM_API_KEY"
_PROVIDERS: dict[str, tuple[str, ...]] = {  # and the variables that hold their keys
    "anthropic": ("ANTHROPIC_API_KEY",),
    **dict.fromkeys(("openai", "openai-chat", "openai-responses"), ("OPENAI_API_KEY",)),
    "openrouter": ("OPENROUTER_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    PLAN: (),
}
_PACKAGES = {"anthropic": "anthropic", "google": "google.genai"}  # the other providers use OpenAI's
_ALIASES = {"gemini": "google", "google-gla": "google", "claude-code": "claude", "openai-chatgpt": PLAN}


class ModelChoice(NamedTuple):
    """A model, its provider and the server to reach it at."""

    provider: str
    model: str  # "" leaves it to `claude` or `codex`
    base_url: str = ""

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}".removesuffix(":")

    @property
    def key_variables(self) -> tuple[str, ...]:
        """The variables that may hold the key. A provider's own key never goes to a server that a setting names."""
        if self.provider == PLAN:
            return ()
        return (OWN_KEY,) if self.base_url else (*_PROVIDERS[self.provider], OWN_KEY)

    @property
    def key(self) -> str:
        return next(filter(None, (os.environ.get(name, "").strip() for name in self.key_variables)), "")


def parse(name: str) -> ModelChoice:
    """Parse a model's name, such as `provider:model` or `claude`. Raises `Invalid` for an unknown provider."""
    provider, _, model = (part.strip() for part in name.partition(":"))
    provider = _ALIASES.get(provider.lower(), provider.lower())
    if model.startswith("-") or not (provider in CLIENTS or (provider in _PROVIDERS and model)):
        forms = f"as provider:model, with one of {', '.join(_PROVIDERS)}; or as {' or '.join(CLIENTS)}"
        raise Invalid(f"Write a model {forms}. For a local server, write openai:NAME and set llm_base_url.")
    return ModelChoice(provider, model)


def main(chosen: Settings) -> ModelChoice:
    return _with_base_url(chosen.llm_model, chosen)


def auxiliary(chosen: Settings) -> ModelChoice:
    """Return the model for background work, which defaults to the main one."""
    return _with_base_url(chosen.llm_aux_model or chosen.llm_model, chosen)


def _with_base_url(name: str, chosen: Settings) -> ModelChoice:
    if not name:
        other = f"or give it {' or '.join(CLIENTS)} to use your own signed-in program"
        raise Invalid(f"No language model is chosen. Run `eunoe config set llm_model PROVIDER:MODEL`, {other}.")
    choice, both = parse(name), [parse(each) for each in (chosen.llm_model, chosen.llm_aux_model) if each]
    # If only one of the two models is OpenAI-compatible, `llm_base_url` is meant for that one.
    local = [each for each in both if each.provider.startswith("openai")] or both
    return choice._replace(base_url=chosen.llm_base_url) if choice in local and choice.provider != PLAN else choice


def require_ready(choice: ModelChoice) -> None:
    """Raise unless the model's program, or its libraries and its key or sign-in, are there. Makes no request."""
    if choice.provider in CLIENTS:
        if not shutil.which(choice.provider):
            raise Unavailable(f"`{choice.provider}` is not on PATH. Install it and sign in, or set another llm_model.")
        return
    require_libraries(str(choice), _PACKAGES.get(choice.provider, "openai"))
    if choice.provider == PLAN:
        from eunoe.llm import chatgpt_account

        chatgpt_account.require(disk.locate_home())
    elif not (choice.key or choice.base_url):
        variables = f"{choice.key_variables[0]} or {OWN_KEY}"
        raise Unavailable(f"{choice} needs a key. Set {variables} where you start Eunoe and your agents.")


def require_libraries(who: str, package: str) -> None:
    extras.require("llm", who, "pydantic_ai", package)
