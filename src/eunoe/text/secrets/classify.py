"""Decide whether a value is a secret, from its name, its shape and the format that it stands in."""

import re

from eunoe.text.secrets import names, values
from eunoe.text.secrets.surrounding_syntax import Format
from eunoe.text.secrets.values import Value

_MESSAGE_WORDS = names.word_set(
    "must cannot can't required invalid valid incorrect please your too should least enter characters chars wrong "
    "missing optional match blank empty"
)
_YAML_TAGS = names.word_set("!vault !secret !env !ENV !Ref !Sub !GetAtt !ImportValue !!str !!binary")
_EXAMPLE_WORDS = names.word_set("test fake dummy example mock sample placeholder not")
_KINDS_OF_RESOURCE = names.word_set("tls ssl ca cert pull registry password credential credentials config env")
_RESOURCE_WORDS = names.word_set("tls cert certs creds credentials password auth secret secrets v pull registry")


def is_secret(name: str, value: Value, format: Format) -> bool:
    """Return whether a value assigned to a name is a secret. The vaguer the name, the more random it must look."""
    text, kind = value.text[: values.MAX_EXAMINED], names.kind(name)
    if not kind or values.is_placeholder(text) or values.is_location(text) or values.is_pattern(text):
        return False
    if not value.is_quoted and (values.is_expression(text) or text in _YAML_TAGS):
        return False
    if kind == "pin":
        return bool(re.fullmatch(r"\d{4,8}", text))
    if kind == "password" or (kind == "maybe_password" and _is_pass_literal(name, text, format)):
        return _is_password(name, text, format)
    if kind == "maybe_password":
        return bool(re.fullmatch(r"\d{5,}", text)) or looks_like_a_password(text)
    if " " in text:
        is_phrase = kind == "secret" and not _is_message(text) and not text.startswith(("Bearer ", "Basic "))
        return format in ("env", "string") and (is_phrase or (format == "env" and values.is_opaque(text)))
    if kind == "key":
        return looks_like_a_key(text)
    if format == "free" and values.is_code(text):
        return False
    if kind == "secret" and names.may_name_a_resource(name) and _is_resource_name(name, text):
        return False
    if kind == "secret" or format == "env" or _is_constant(name, text, format):
        is_long_enough = format != "free" or (len(text) >= 8 and looks_like_a_password(text))
        return is_long_enough and _is_given_secret(name, text, format)
    return _looks_like_a_token(text)


def looks_like_a_password(text: str) -> bool:
    """Return whether a value has a password's shape, and not that of a word, a number or code."""
    if len(text) < 5 or " " in text or values.is_placeholder(text) or values.is_location(text):
        return False
    if values.is_code(text) or values.is_technical_term(text) or re.fullmatch(r"[\w.+-]+@[\w-]+\.[a-z.]+", text):
        return False
    return values.is_mixed(text) or values.is_opaque(text)


def looks_like_a_key(text: str) -> bool:
    """Return whether a value is long and random enough to be a key, and not an identifier."""
    return len(text) >= 20 and values.is_opaque(text) and not (values.is_code(text) or values.is_technical_term(text))


def _is_constant(name: str, text: str, format: Format) -> bool:
    """Return whether a config sets an upper-case name, as in `GITHUB_TOKEN: value`. `TOKEN` alone may be a parser's."""
    return name.isupper() and "_" in name and format == "config" and not re.fullmatch(r"[a-z-]+", text)


def _is_password(name: str, text: str, format: Format) -> bool:
    if format == "env":
        return text.lower() not in ("true", "false", "null", "none", "yes", "no", "0", "1", "string")
    if format == "string":
        if " " in text.strip():
            return not _is_message(text) and ("phrase" in name.lower() or name.isupper() or not _is_sentence(text))
        is_label = names.means_password(text.strip(" :")) or _repeats_name(name, text)
        return not (is_label or text.lower() in ("true", "false", "null", "none", "string", "required"))
    if format == "config":
        is_description = _repeats_name(name, text) or values.is_state(text) or values.is_technical_term(text)
        return len(text) >= 3 and not is_description
    return looks_like_a_password(text) or bool(re.fullmatch(r"\d{6,}", text))


def _is_given_secret(name: str, text: str, format: Format) -> bool:
    if len(text) < 6 or values.is_state(text) or values.is_technical_term(text) or re.fullmatch(r"\d{1,7}", text):
        return False
    if _repeats_name(name, text) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[Xx](?:-[A-Za-z]+)+", text):
        return False  # the name of a variable or a header
    if not _EXAMPLE_WORDS.isdisjoint(names.words(text)) and not values.is_mixed(text):
        return False
    if names.words(name)[-1] in ("auth", "credentials"):  # AUTH=keycloak chooses a method
        return values.is_mixed(text) or ":" in text
    is_plain_word = text.isalpha() and text[1:].islower()
    return not (format == "config" and is_plain_word and (text.istitle() or name.istitle()))  # a type, or a remark


def _looks_like_a_token(text: str) -> bool:
    if len(text) < 8 or values.is_technical_term(text) or text.startswith("-"):
        return False
    if values.is_opaque(text):
        return True
    is_one_case = text.islower() or text.isupper()
    is_class_name = re.fullmatch(r"[A-Z]+\d+(?:[A-Z][a-z]+)+", text)  # S3Client
    is_a_name = is_class_name or (values.is_slug(text) and is_one_case) or values.is_code(text)
    return values.is_mixed(text) and bool(re.search(r"\d", text)) and not is_a_name


def _is_resource_name(name: str, text: str) -> bool:
    if not re.fullmatch(r"[a-z][a-z\d]*(?:[-.][a-z\d]+)*", text) or values.is_opaque(text):
        return False
    if not _KINDS_OF_RESOURCE.isdisjoint(names.words(name.rpartition(".")[2])):
        return "-" in text or text.isalpha()
    parts = names.words(text)
    return len(parts) > 1 and not _RESOURCE_WORDS.isdisjoint(parts) and not {"super", "key", "very"} & set(parts)


def _repeats_name(name: str, text: str) -> bool:
    """Return whether the value only repeats its name, as in `GRANT_REFRESH_TOKEN = "refresh_token"`."""
    return bool(re.fullmatch(r"[A-Za-z_.-]+", text)) and set(names.words(text)) <= set(names.words(name))


def _is_message(text: str) -> bool:
    words = text.lower().split()
    if any(values.is_opaque(word) and len(word) > 4 for word in text.split()):
        return False
    is_about_one = names.mentions_a_secret(text) and words[0] not in ("my", "super")
    return is_about_one or not _MESSAGE_WORDS.isdisjoint(words) or text.rstrip().endswith((".", "?", ":"))


def _is_sentence(text: str) -> bool:
    first, *rest = text.split()
    return first.istitle() and first.isalpha() and rest[0].islower()


def _is_pass_literal(name: str, text: str, format: Format) -> bool:
    """Return whether `pass` is given a password, as in `pass: "value"`, and not a count, as in `PASS=12`."""
    is_literal = format in ("env", "string") and " " not in text
    return name.lower().endswith("pass") and is_literal and not re.fullmatch(r"\d{1,4}|ok|OK", text)
