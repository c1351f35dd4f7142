"""Detect secrets in sentences, such as "the staging password is …", in the interface's 13 languages and some others."""

import re
from collections.abc import Iterator

from eunoe.text.secrets import classify, names, values
from eunoe.text.secrets.values import Value

_IS = names.word_set(
    "is was es era é és est était ist lautet war è e este jest är var da это je er será sera = -> → — – -"
)
_TO = names.word_set("to a para por en auf zu in la naar na till")  # "changed it to …"; in Polish, also "is"
_OF = names.word_set(
    "for of on to at in de del della dell di per para do da du des der pour für von vom zum zur pentru la van voor "
    "dla till för d'ordine d'accès для от"
)
_ADVERBS = names.word_set("now still just currently simply ahora agora maintenant jetzt ora acum ara nu teraz")
_CHANGED = names.word_set("set reset changed updated rotated")
_AMBIGUOUS = ("clave", "parola")  # these also mean a table's key, and a word
_SECRET_KEYS = r"(?i)(?:api|access|secret|private|signing|encryption|license|master)[ -]$"
_MAX_WORDS = 6  # between the name and the verb, as in "de la base de datos"


def after_name(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret that follows a matched word such as "password" in a sentence, as in "the password is …"."""
    text, name = found.string, found["name"].lower()
    following = text[found.end() : found.end() + 1]
    if following.isalnum() and following.isascii():
        return
    unspaced = re.compile(r" ?(?:是|为|為|は|[은는]|[:：](?=\S)(?<=[^\x00-\x7f].)) ?").match(text, found.end())
    for start, link in [(unspaced.end(), "is")] if unspaced else _candidates(text, found.end()):
        value = _read(text, start)
        if _is_secret(found, name, value, link):
            yield value
            return


def before_name(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret that comes before the word for it, as in "use … as the password"."""
    word = values.line_before(found.string, found.start()).rpartition(" ")[2]
    value = values.read(found.string, found.start() - len(word))
    if classify.looks_like_a_password(value.text) and not _is_term(value.text):
        yield value


def login_pair(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in "login: ada / …"."""
    value = _read(found.string, found.end())
    if classify.looks_like_a_password(value.text) and not _is_term(value.text):
        yield value


def _candidates(text: str, position: int) -> Iterator[tuple[int, str]]:
    """Yield where a secret may start after a word such as "password", and what links them, such as "is" or "to"."""
    words = [(position + word.start(), word[0]) for word in re.finditer(r"\S+", values.line_after(text, position))]
    if words and words[0][0] == position:  # punctuation attached to the name
        attached = words.pop(0)[1].strip("*`\"'")
        if attached == ":" and words:
            yield words[0][0], "label"
        if attached:
            return
    elif words:
        yield words[0][0], ""
    for index, (_, word) in enumerate(words[: _MAX_WORDS + 1]):
        plain, rest = word.lower().rstrip(":"), words[index + 1 :]
        while rest and rest[0][1].lower().rstrip(":") in _ADVERBS:
            rest = rest[1:]
        if not rest or word.endswith((".", ",", ";", "?", "!")) or (index == 0 and word == "="):
            return
        is_near = index == 0 or words[0][1].lower().rstrip(":") in _OF  # and not as in "the password policy is"
        if plain in _IS and (plain.isalpha() or is_near):
            yield rest[0][0], "is" if is_near else "far"
        elif word == ":" and index == 0:
            yield rest[0][0], "label"
        elif word.endswith(":"):
            yield rest[0][0], "is" if words[0][1].lower().rstrip(":") in _OF else "far"
        elif plain in _TO and (index == 0 or plain == "to" or words[index - 1][1].lower() in _CHANGED):
            yield rest[0][0], "to"


def _read(text: str, start: int) -> Value:
    if bold := re.compile(r"\*\*([^\s*]{1,200})\*\*").match(text, start):
        return Value(bold.start(1), bold[1])
    return values.without_punctuation(values.read(text, start))


def _is_secret(found: re.Match[str], name: str, value: Value, link: str) -> bool:
    text, before = value.text, values.line_before(found.string, found.start())
    after = values.line_after(found.string, value.end + value.is_quoted)
    ends_sentence = bool(re.match(r"[.!,;)]?$|[.,;] ", after))
    if values.is_placeholder(text) or values.is_location(text) or _is_setting(text):
        return False
    if link == "label" and " " not in name:
        return False  # `password: value` is an assignment, and is judged by its format
    if name == "pin":
        return link == "is" and bool(re.fullmatch(r"\d{4,8}", text))
    if name in ("secret", "token", "key"):
        return _is_key(name, text, link, before)
    around = found.string[max(0, found.start() - 9) : found.end() + 7]
    if name in _AMBIGUOUS and re.search(r"(?i)palabras? clave|parola chiave", around):  # a keyword
        return False
    if link == "far" and text.islower() and not values.is_opaque(text):
        return False
    if classify.looks_like_a_password(text):
        is_sure = link in ("is", "label") and name not in _AMBIGUOUS
        return not _is_term(text) or (is_sure and ends_sentence and not text.startswith("("))
    if link == "is" and name not in _AMBIGUOUS and re.fullmatch(r"[a-z]{4,}\d", text):  # not a variable here
        return not values.is_technical_term(text)
    if link in ("is", "label") and _is_irregular(text):
        return True
    if link in ("", "far") or len(text) < 4:
        return False
    if text.isdigit():
        return len(text) >= 6 or (ends_sentence and link != "to")
    if name in _AMBIGUOUS or values.is_expression(text) or values.is_technical_term(text):
        return False
    if link == "to" and _CHANGED.isdisjoint(before.lower().split()[-4:]):
        return False
    before = values.line_before(found.string, value.start)
    return link != "label" and _is_password_word(name, value, ends_sentence, before)


def _is_password_word(name: str, value: Value, ends_sentence: bool, before: str) -> bool:
    """Return whether a word of letters alone is a password, going by its place in the sentence."""
    text = value.text
    if len(text) < 5 or values.is_state(text):
        return False
    if value.is_quoted:
        is_code = before.endswith("`") and (" " in text or values.is_code(text))
        return not is_code and not (" " in text and names.mentions_a_secret(text))
    if re.fullmatch(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+){2,}", text):
        return True
    if re.fullmatch(r"[A-Za-z]+(?:[-.][A-Za-z]+){3,}", text):  # a passphrase
        return ends_sentence
    # A plain word can be told from a state, such as "expired", only in English.
    is_english = name in ("password", "passphrase") and before.endswith((" is ", " was ", " is now ", " is: "))
    return is_english and ends_sentence and text.isalpha()


def _is_key(name: str, text: str, link: str, before: str) -> bool:
    if values.is_code(text) or " " in text:
        return False
    if name == "key" and not re.search(_SECRET_KEYS, before):
        owner = before.split()[-1:]
        return link != "far" and bool(names.kind("_".join([*owner, name]))) and classify.looks_like_a_key(text)
    if link in ("is", "label") and len(text) >= 10 and not values.is_slug(text):
        return values.is_opaque(text) or (text.isalnum() and values.is_mixed(text))
    return classify.looks_like_a_key(text) and not re.fullmatch(r"(?i)[\da-f]{40}", text)  # a commit or a fingerprint


def _is_setting(text: str) -> bool:
    """Return whether the text is itself a setting, as in "the password ttl=30"."""
    setting = re.fullmatch(r"--[a-z][\w=-]+|[A-Za-z_.-]{3,}=[\w./-]+|[a-z]+=\"[\w-]+\"", text)
    return bool(setting) and (text.endswith('"') or not values.is_opaque(text))


def _is_irregular(text: str) -> bool:
    """Return whether the letters' case is that of no word and no identifier, as in `qCHAchwR`."""
    is_regular = re.fullmatch(r"[A-Z]+s?|(?:[a-z]{2,}|[A-Z]{2,5}(?=[A-Z]))?(?:[A-Z][a-z]+)*(?:[A-Z]{2,4})?", text)
    return len(text) >= 8 and text.isascii() and text.isalpha() and not is_regular


def _is_term(text: str) -> bool:
    """Return whether the text is a technical name, such as `SQLite3` or `auth-v2`, or a bracketed remark."""
    if values.is_opaque(text):
        return False
    is_versioned = re.fullmatch(r"[A-Z]{2,}[a-z]*\d{1,2}|[A-Z]+-\d+|[a-z]{2,}[A-Z]\w*\d|[A-Z][a-z]+\d", text)
    return bool(is_versioned or (values.is_slug(text) and text.islower()) or re.match(r"[(\[#]\w+\W*$", text))
