"""The pydantic-ai provider for a ChatGPT plan, which uses and renews the stored sign-in."""

import asyncio
import os

import anyio
import msgspec
from pydantic_ai.providers import openai_chatgpt
from pydantic_ai.providers.openai_chatgpt import OpenAIChatGPTCredentials

from eunoe.errors import Unavailable
from eunoe.llm import chatgpt_account
from eunoe.llm.answers import error_detail
from eunoe.llm.chatgpt_account import SIGN_IN, Tokens


def to_tokens(given: OpenAIChatGPTCredentials) -> Tokens:
    return Tokens(given.access_token, given.refresh_token, given.id_token, given.scope)


class _StoredCredentials:
    def __init__(self, home: str) -> None:
        self._home = home

    async def load(self) -> OpenAIChatGPTCredentials:
        stored = msgspec.structs.asdict(chatgpt_account.require(self._home))
        return OpenAIChatGPTCredentials(client_id=chatgpt_account.load(self._home).client_id, **stored)

    async def save(self, credentials: OpenAIChatGPTCredentials) -> None:
        chatgpt_account.save(
            self._home, msgspec.structs.replace(chatgpt_account.load(self._home), tokens=to_tokens(credentials))
        )


class Provider(openai_chatgpt.OpenAIChatGPTProvider):
    """The ChatGPT provider, renewing under a lock between processes: a refresh token used twice ends the sign-in."""

    def __init__(self, home: str) -> None:
        super().__init__(credential_source=_StoredCredentials(home))
        self._home = home
        self.client.max_retries = 0

    async def _load_if_needed(self) -> None:
        chatgpt_account.require(self._home)  # signing out also stops an assistant that is running
        await super()._load_if_needed()

    async def _refresh_locked(self) -> None:
        # An interruption must not come between spending the old token and saving the new.
        renewal = asyncio.create_task(self._renew())
        try:
            await asyncio.shield(renewal)
        except asyncio.CancelledError:
            with anyio.CancelScope(shield=True):  # an agent's run cancels again at every wait
                await asyncio.gather(asyncio.shield(renewal), return_exceptions=True)
            raise

    async def _renew(self) -> None:
        lock = await asyncio.to_thread(chatgpt_account.locked(self._home).wait)
        try:
            await super()._refresh_locked()
            if self._is_stale():  # it took over what another process saved, long ago
                await super()._refresh_locked()
        except openai_chatgpt.CredentialsRefreshError as error:
            detail = error_detail(error.message.replace(self.credentials.refresh_token, "…").partition(" failed ")[2])
            message = f"The ChatGPT sign-in could not be renewed, {detail or 'for no reason given'}. {SIGN_IN}"
            raise Unavailable(message) from None
        finally:
            os.close(lock)
