"""Stores the ChatGPT sign-in in the home. Whoever changes it must hold the lock from `locked`."""

import os

import msgspec

from eunoe.errors import Busy, Unavailable
from eunoe.system import disk, locks

FILE = "chatgpt.json"
SIGN_IN = "Run `eunoe login openai`."
_PLAN_SCOPE = "chatgpt.tokens.use.direct"
_LOCK_TIMEOUT = 60  # seconds: longer than a renewal may take


class Tokens(msgspec.Struct, frozen=True):
    """The OAuth tokens of a ChatGPT sign-in."""

    access_token: str
    refresh_token: str  # good for one use
    id_token: str | None = None
    scope: str = ""

    def __repr__(self) -> str:
        return "Tokens(…)"


class Account(msgspec.Struct, frozen=True):
    """The stored ChatGPT sign-in: its tokens, and two ids that OpenAI wants kept after signing out."""

    host_id: str = ""
    client_id: str = ""
    email: str = ""
    tokens: Tokens | None = None

    @property
    def may_use_plan(self) -> bool:
        return bool(self.tokens and _PLAN_SCOPE in self.tokens.scope.split())


def load(home: str) -> Account:
    """Read the stored ChatGPT sign-in, or return an empty one if the file is missing or damaged."""
    try:
        return msgspec.json.decode(disk.read(os.path.join(home, FILE)), type=Account)
    except msgspec.DecodeError:
        return Account()


def save(home: str, account: Account) -> None:
    disk.write(os.path.join(home, FILE), msgspec.json.encode(account).decode(), durable=True)


def require(home: str) -> Tokens:
    """Return the tokens, or raise unless the user has signed in and allowed the use of their plan."""
    account = load(home)
    if not account.tokens:
        raise Unavailable(f"Eunoe is not signed in to ChatGPT. {SIGN_IN}")
    if not account.may_use_plan:
        raise Unavailable("Eunoe was not allowed to use your ChatGPT plan. Run `eunoe login openai`, and allow it.")
    return account.tokens


def locked(home: str) -> locks.Lock:
    busy = Busy("Another process of Eunoe's is renewing the ChatGPT sign-in. Try again in a minute.")
    return locks.Lock(os.path.join(home, "chatgpt.lock"), _LOCK_TIMEOUT, busy, pause=0.05)
