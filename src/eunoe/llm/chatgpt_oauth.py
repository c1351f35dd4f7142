"""Signing in to ChatGPT and out again. Import this only after `choice.require_libraries`."""

import asyncio
import base64
import json
import secrets
import socket
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from urllib.parse import parse_qsl

import httpx2
import msgspec
from pydantic_ai.exceptions import ModelAPIError, UserError
from pydantic_ai.providers.openai_chatgpt import OpenAIChatGPTCredentials, OpenAIChatGPTOAuthFlow

from eunoe.errors import Invalid, Unavailable
from eunoe.llm import chatgpt_account, chatgpt_provider
from eunoe.llm.answers import error_detail
from eunoe.llm.chatgpt_account import SIGN_IN, Account
from eunoe.text import display

TIMEOUT = 600.0  # seconds
USUAL_PORT = 1455
_REVOKE_URL = "https://auth.openai.com/api/accounts/oauth/revoke"
_Print = Callable[[str], None]


async def sign_in(home: str, show: _Print, pasted: AsyncIterator[str], note: _Print, *, is_new: bool) -> Account:
    """Sign in to ChatGPT through the browser, or with a redirect URL that is `pasted`, and save the account."""
    with chatgpt_account.locked(home):
        before = chatgpt_account.load(home)
        if not before.host_id:
            before = msgspec.structs.replace(before, host_id=uuid.uuid4().urn)
            chatgpt_account.save(home, before)
    client_id, redirect = None if is_new else before.client_id or None, f"http://127.0.0.1:{_free_port()}/auth/callback"
    flow = OpenAIChatGPTOAuthFlow(app_name="Eunoe", host_id=before.host_id, client_id=client_id, redirect_uri=redirect)
    tasks = [asyncio.create_task(way) for way in (flow.exchange_code_from_callback(), _from_paste(flow, pasted, note))]
    try:
        was_declined = before.tokens and not before.may_use_plan
        show(flow.authorization_url(extra_params={"prompt": "consent"} if was_declined else None))
        done, _ = await asyncio.wait(tasks, timeout=TIMEOUT, return_when=asyncio.FIRST_COMPLETED)
        if not done:
            raise Unavailable(f"The sign-in was not finished in ten minutes. {SIGN_IN}")
        given = done.pop().result()
    except (UserError, ModelAPIError) as error:
        detail = error_detail(error)
        raise Unavailable(f"The sign-in failed: {detail}. {SIGN_IN} For another account, add --new.") from None
    except httpx2.HTTPError:
        raise Unavailable("OpenAI cannot be reached. Check the network, and sign in again.") from None
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    after = Account(before.host_id, given.client_id, _email(given), chatgpt_provider.to_tokens(given))
    with chatgpt_account.locked(home):
        chatgpt_account.save(home, after)
    return after


async def _from_paste(flow: OpenAIChatGPTOAuthFlow, urls: AsyncIterator[str], note: _Print) -> OpenAIChatGPTCredentials:
    """Exchange the code in the first pasted URL of this sign-in for credentials. Without one, wait for ever."""
    async for line in urls:
        if not line.strip():
            continue
        given = dict(parse_qsl(line.strip().strip("\"'<>").partition("?")[2].partition("#")[0]))
        is_ours = secrets.compare_digest(given.get("state", "").encode(errors="replace"), flow.state.encode())
        if is_ours and "code" in given:
            return await flow.exchange_code(given["code"], client_id=given.get("client_id"))
        if is_ours and "error" in given:
            raise Invalid(f"The sign-in was refused: {display.line(given['error'], 80)}. {SIGN_IN}")
        note(f"That is not this sign-in's address. Paste all of the one that starts {flow.redirect_uri}")
    return await asyncio.Future()  # nothing more can be pasted, and the browser may yet come back


def sign_out(home: str) -> bool:
    """Delete the stored ChatGPT tokens, ask OpenAI to revoke them, and return whether it did."""
    with chatgpt_account.locked(home):
        before = chatgpt_account.load(home)
        chatgpt_account.save(home, Account(before.host_id, before.client_id))
    if before.tokens:
        form = {"token": before.tokens.refresh_token, "token_type_hint": "refresh_token", "client_id": before.client_id}
        with suppress(httpx2.HTTPError):
            return httpx2.post(_REVOKE_URL, data=form, timeout=15).is_success
    return False


def _free_port() -> int:
    """Return a free port, if possible the usual one, which is what a user would forward over SSH."""
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", USUAL_PORT))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _email(given: OpenAIChatGPTCredentials) -> str:
    """Return the email address in the id token, which the OAuth flow has already verified."""
    claims = json.loads(base64.urlsafe_b64decode((given.id_token or "").split(".")[1] + "==="))
    return display.line(str(claims.get("email") or ""), 100)
