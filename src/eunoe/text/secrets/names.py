"""Tell what a name such as `DB_PASSWORD`, `existingSecret` or `max_tokens` says about its value."""

import re
from functools import lru_cache
from typing import Literal

from eunoe.text.secrets.patterns import AMBIGUOUS_PASSWORD_WORDS, PASSWORD_WORDS, SHORT_PASSWORD_WORDS

# From the name that tells most to the one that tells least. The less it tells, the more the value's shape must.
Kind = Literal["password", "maybe_password", "secret", "token", "key", "pin"]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD_ENDINGS = tuple(re.sub("[ -]", "", word) for word in PASSWORD_WORDS)
_JOINED_PASSWORD = r"(?:db|pg|sql|ssh|ftp|smtp|mail|root|admin|user|store|key|require|redis|bind|wifi)(?:pass|pwd?)"
_JOINED_KEY = r"(?:api|access|secret|private|auth|app|master|license)key"
# Words after the one that names the kind that leave it a secret: DB_PASSWORD_PROD, client-key-data.
_QUALIFIERS = word_set(
    "prod production dev development staging stage test testing local live qa uat old new value val data base b "
    "plain plaintext raw str string admin root db bd confirm confirmation primary secondary hex"
)
# Words after it that make the value something about a secret: TOKEN_FILE, secretKeyRef.
_ATTRIBUTES = word_set(
    "file path dir id ids name names url uri header type prefix field arn ref label pattern regex length endpoint "
    "version format algorithm alias fingerprint template selector class method chars alphabet"
)
_SECRET_KEYS = word_set(
    "api access private secret auth signing sign encryption encrypt account master app application license licence "
    "client preshared shared hmac jwt aes service subscription consumer admin deploy webhook"
)
_PUBLIC_KEYS = word_set(
    "public pub publishable cache idempotency partition sort primary foreign topic object row routing storage site "
    "host dedup dedupe lock group project"
)
_SECRET_TOKENS = word_set("api access auth refresh bearer private secret bot personal admin root vault deploy")
_PUBLIC_TOKENS = word_set("page continuation design cancellation eos bos pad unk sep cls mask")
_OWN_SECRETS = word_set(
    "client jwt api app session cookie webhook signing shared consumer auth oauth token key hmac totp otp access "
    "refresh encryption master my the"
)
_NOT_PASSWORDS = word_set(
    "first second third last next render shadow test tests one single multi compiler build lint palabra palabras"
)
_ACTIONS = word_set(
    "forgot forgotten reset change enter show hide invalid wrong incorrect missing weak has is use using require "
    "requires need needs ask prompt no err error label allow with without"
)


def words(name: str) -> list[str]:
    """Split an identifier into its lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


@lru_cache(4096)
def kind(name: str) -> Kind | None:
    """Return the kind of secret that a name suggests, or None if it suggests none."""
    parts = words(name)
    while len(parts) > 1 and parts[-1] in _QUALIFIERS:
        parts.pop()
    if not parts or parts[-1] in _ATTRIBUTES or parts[:2] == ["public", "key"]:
        return None
    if "existing" in parts[:-1] and "secret" in parts:  # Helm's name of a Kubernetes Secret, or of a key in it
        return "key"
    if found := _kind_of_last(parts):
        return found
    earlier = [_kind_of_last(parts[:end]) for end in range(max(1, len(parts) - 2), len(parts))]
    if "password" in earlier and name.isupper():
        return "token"
    return "key" if {"password", "secret", "token"}.intersection(earlier) else None


def _kind_of_last(parts: list[str]) -> Kind | None:
    last = parts[-1]
    before = parts[-2] if len(parts) > 1 else ""
    if _is_password_word(last) or "".join(parts[-3:]).endswith(("motdepasse", "palavrapasse")):
        return "token" if before in _ACTIONS or last == "nopasswd" else "password"
    if last in AMBIGUOUS_PASSWORD_WORDS:
        if before in _NOT_PASSWORDS:
            return None
        return "password" if before and last == "pass" else "maybe_password"
    if last.endswith("secret") or last in ("psk", "pepper") or re.fullmatch(_JOINED_KEY, last):
        return "secret"
    if last.endswith("token"):
        if before in _PUBLIC_TOKENS:
            return None
        return "secret" if before in _SECRET_TOKENS else "token"
    if last == "key":
        if before in _PUBLIC_KEYS:
            return None
        return "secret" if before in _SECRET_KEYS else "key"
    if last in ("dockerconfigjson", "dockercfg"):
        return "key"
    if last in ("credential", "credentials", "auth", "salt") or (before, last) == ("sonar", "login"):
        return "token"
    return "pin" if last == "pin" else None


def means_password(word: str) -> bool:
    """Return whether this is the word "password" itself, in any language, as a label has it."""
    return word.lower() in (*PASSWORD_WORDS, *SHORT_PASSWORD_WORDS, *AMBIGUOUS_PASSWORD_WORDS, "pasahitza")


def _is_password_word(word: str) -> bool:
    if word in SHORT_PASSWORD_WORDS or word in ("masterauth", "pasahitza", "lösenordet"):
        return True
    return word.endswith(_PASSWORD_ENDINGS) or bool(re.fullmatch(rf"\w*{_JOINED_PASSWORD}", word))


def qualified(name: str, before: str) -> str:
    """Return a name with the word before it, if that implies a secret ("API key") or rules one out ("render pass")."""
    word = re.search(r"([^\W\d_]{1,20}) $", before[-21:])
    if not word or not name.isalpha() or kind(name) == "password":
        return name
    both = f"{word[1]} {name}"
    return both if kind(both) in (None, "secret") and kind(name) != "secret" else name


def may_name_a_resource(name: str) -> bool:
    """Return whether this key may hold the name of a Kubernetes Secret, as `tlsSecret` does."""
    parts = words(name.rpartition(".")[2])
    is_bare = parts in (["secret"], ["secret", "key"])
    return not name.isupper() and (is_bare or (parts[-1:] == ["secret"] and parts[-2] not in _OWN_SECRETS))


def mentions_a_secret(text: str) -> bool:
    """Return whether one of the text's words is `password`, `token` or the like."""
    return any(_kind_of_last([word]) for word in words(text)) or "de passe" in text
