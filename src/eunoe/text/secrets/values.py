"""Read a value out of a text, and tell what it looks like: a placeholder, code, a word or a random string."""

import re
from functools import lru_cache
from typing import NamedTuple

from eunoe.text.secrets.names import mentions_a_secret, word_set

MAX_EXAMINED = 200  # characters of a value that are looked at; the rest of a longer one goes with them
_QUOTES = "\"'`"
_CURLY_QUOTES = {"“": "”", "„": "“", "«": "»", "‘": "’", "「": "」"}

# What sentences, schemas and programs say of a password, as opposed to what it is.
_STATES = word_set(
    "string str text any bool boolean true false none null nil undefined number int bytes varchar password secret "
    "wrong right correct incorrect invalid valid empty blank set unset sent kept lost gone weak strong long short "
    "same different new old bad good fine ok safe unsafe secure insecure unknown known hidden shown present absent "
    "mandatory necessary plaintext public private sensitive random stale reset here there hash bcrypt yes no on off "
    "value input data object default auto unique simple complex easy clear wrong below above elsewhere inherit "
    "include omit read write todo tbd n/a char self pass fail error enough again what that this down ready "
    "obligatoria obligatorio opcional incorrecta correcta invalida inválida valida válida visible requerida "
    "obrigatória obrigatorio obrigatório incorreta obligatoire requis oublié incorrecte invalide facultatif "
    "erforderlich falsch ungültig abgelaufen vergessen leer pflichtfeld obbligatoria errata sbagliata scaduta "
    "obligatorie greșită incorectă obligatòria beharrezkoa okerra derrigorrezkoa verplicht vereist onjuist ongeldig "
    "verlopen vergeten wymagane nieprawidłowe błędne krävs obligatoriskt ogiltigt felaktigt"
)
_STATE_ENDINGS = ("ed", "ing", "ly", "ble", "al", "less", "ive", "ous", "ful", "ada", "ida")
_PLACEHOLDER = (
    r"\$\{[A-Za-z_][\w.]*(?:[}:\[]|$).*|\$\([a-zA-Z_<][\w./-]*(?:[) ].*)?|\$?\{\{(?:[ .\w$-]*|.*\}\}.*)|[#%]\{[\w.]+.*"
    r"|\$(?:[A-Z_]+\d?|[A-Z\d]+(?:_[A-Z\d]+)+|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+|[a-z_]+(?:->|\[['\"]).*)"
    r"|&(?:lt|#x3C);.*|%[A-Za-z_]+%|%l?[sduvq]|%\(\w+\)s|<[%?]=?(?: .*)?|\\\d|__[A-Z_]+__|@[a-zA-Z_.]+@"
    r"|<[^\W\d][\w .|/'-]*>|<\|.*\|>|\{[a-z_A-Z][\w.]*(?:[(\[!][\w.'\"]*[)\]]?)?\}|\[[A-Za-z _-]+\]|[<{\[][a-z_-]*"
    r"|(?i:(?:your|tu|su)[-_ ].*|x{3,}|.*[-_]x{4,}|[a-z_-]+[-_]here)|[\w-]*(?:\.\.\.|…)[\w-]*"
    r"|[\w-]{0,8}[*•]{3,}|\W{1,3}"
)
_OBJECTS = (
    "self|this|os|process|import|env|config|conf|cfg|settings|args|opts|options|params|props|req|request|ctx|var|local"
    "|data|module|form|body|secrets"
)
_CALLEE = (
    r"(?:_*+(?:[a-z]{3,}+|[A-Z][a-z]{2,}+|[A-Z]{3,}+)(?:[A-Z][a-z]++|_[A-Za-z]++)*+(?:\d{1,3}[a-z]*+)?|\w{1,2}(?=\.))"
    r"(?:(?:\??\.|::|->)\w++)*+"
)
_ARGUMENTS = (
    r"""\(|[(\[][a-z]?["'].*|<[A-Z][\w<>]*[>,][,;]?"""
    r"|[(\[][\w.=*()\[\]]*(?:[)\]](?:[.(\[][\w.()\[\]]*)?[,;:]?|,.*)"
)
_START_OF_CODE = (
    r"""[{\[]["'][\w$-]+["'][:,\]]|\(?(?:rf|fr)["']|f["'](?:\w*\{[a-z_]{3}|\w+$)"""  # JSON, or a template
    r"""|(?:[a-z_]{2,}+|[A-Z]+_[A-Z_]++)(?:\.[a-z_]{3,}+\w*+)+[(\[]|(?:Annotated|Optional|Union)\["""
    r"|\w{8,}+\((?:[a-z_]{4,}+[=.]|\d,$)|\w{3,}+\([a-z]+_\w+,$|(?:null|undefined|nil|None)[,;)}]"
)
_TECHNICAL_TERM = (
    r"(?i)(?:sha|argon|base|utf|aes|md|pbkdf|oauth|u?int|[hre]s|rfc|iso|tls|ed|rsa|x|ipv|scram-sha|erc|uuidv?|v)"
    r"-?\d[\d.]*[a-z]{0,2}(?:-[a-z\d]+)*|\d{4}-\d\d-\d\d[\dT:.+Z-]*"
    r"|\d+\+?-?(?:chars?|char\w+s|digits?|bits?|bytes?|[smhd]|ms|min|days?|fa|password)"
    r"(?:-[a-z]+)*"
)


class Value(NamedTuple):
    """A piece of a text that may be a secret, with its position."""

    start: int
    text: str
    is_quoted: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def line_before(text: str, position: int) -> str:
    """Return the part of the line that leads up to a position, at most its last 300 characters."""
    return text[max(0, position - 300) : position].rpartition("\n")[2]


def line_after(text: str, position: int) -> str:
    return text[position : position + 300].partition("\n")[0].rstrip()


def read(text: str, start: int) -> Value:
    """Return the string literal that starts here, or else the characters up to the next space."""
    return quoted(text, start) or bare(text, start)


def quoted(text: str, start: int) -> Value | None:
    """Return the content of the string literal that starts here, or None."""
    pattern = r"""(?:[bruLR@]|br|rb)?(?P<quote>"{3}|'{3}|\\?["'`]|[“„«‘「])"""
    if not (opening := re.compile(pattern).match(text, start)):
        return None
    closing = _CURLY_QUOTES.get(opening["quote"], opening["quote"])
    escape = "" if closing.startswith("\\") else r"\\.|"
    # A backslash escapes a quote in most formats, and in a shell's single quotes it does not.
    for inside in (rf"{escape}(?!{re.escape(closing)}).", rf"(?!{re.escape(closing)})."):
        literal = re.compile(rf"((?:{inside}){{0,4000}}+){re.escape(closing)}(?![A-Za-z0-9])")
        if found := literal.match(text, opening.end()):
            return Value(opening.end(), found[1], is_quoted=True)
    return None


def bare(text: str, start: int) -> Value:
    """Return the characters up to a space, the end of an enclosing string, or Chinese or Japanese text."""
    value = re.split(r"[\s\u2e80-\U0010ffff]", text[start : start + MAX_EXAMINED], maxsplit=1)[0]
    before = line_before(text, start)
    for quote in _QUOTES:
        if quote in value and before.count(quote) % 2:
            value = value.partition(quote)[0].removesuffix("\\").partition("\\n")[0]
    return Value(start, value)


def without_punctuation(value: Value) -> Value:
    """Return the value without what belongs to the sentence, list or markup around it."""
    if value.is_quoted:
        return value
    text = re.split(r"[,;&][A-Za-z_]{3,}+[=:]|;[A-Z][a-z]+$|</[a-z]+>", value.text, maxsplit=1)[0]
    text = text.rstrip(".,;").removesuffix("):")
    unopened = sum(map(text.count, ")]}")) - sum(map(text.count, "([{"))
    while unopened > 0 and text.endswith((")", "]", "}")):
        text = text[:-1].rstrip(".")
        unopened -= 1
    return Value(value.start, text)


def is_placeholder(value: str) -> bool:
    """Return whether the value only stands for a secret, as `${TOKEN}`, `<password>` and `xxx` do."""
    if not value.strip() or "REDACTED" in value:
        return True
    is_interpolated = re.search(r"\$\{[A-Za-z_][\w.]*\}|\{\{ ?[\w.]+ ?\}\}", value)
    return bool(is_interpolated or re.fullmatch(_PLACEHOLDER, value)) and not is_opaque(value.strip("$<>{}[]%"))


def is_location(value: str) -> bool:
    """Return whether the value is a path or an address: where a secret is kept, and not the secret."""
    return bool(
        re.match(r"<?[a-z][a-z+]+://|arn:aws|(?:file|env|vault|classpath):[\w/]|[A-Z]:\\\w{2}", value)
        or re.fullmatch(r"(?:~|\.\.?|\$[A-Z_]+)?(?:/[a-z.][a-z\d_.-]+)(?:/[\w.{}$:-]*)*", value)
        or re.fullmatch(r"/(?:Users|Library|Volumes)/\S*", value)
        or re.fullmatch(r"[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|p12|pfx|env|md|[jt]sx?|py|go|rs|csv)(?::\d+)?", value)
    )


def is_expression(value: str) -> bool:
    """Return whether the value is code beyond doubt: a call, a look-up, or a well-known attribute."""
    if re.fullmatch(rf"(?:{_OBJECTS})(?:\??\.[A-Za-z_]\w*+)+!?[,;]?", value) or re.match(_START_OF_CODE, value):
        return True
    return bool(re.fullmatch(rf"[&*!]?{_CALLEE}!?(?:{_ARGUMENTS})", value)) and not is_opaque(value)


def is_pattern(value: str) -> bool:
    """Return whether the value looks like a regular expression."""
    return bool(re.search(r"\[[^\]]*(?:a-z|A-Z|0-9|a-f)[^\]]*\]|\\[dwsS][+*{]", value))


def is_code(value: str) -> bool:
    """Return whether a value looks like code and not a literal: an identifier, an attribute, a call or a type."""
    if is_expression(value) or re.fullmatch(r"[\w.]*[a-z\d](?:Key|Token)|[a-z_]+\.[\w.]*(?:Secret|Password)", value):
        return True
    if is_opaque(value):
        return bool(re.fullmatch(r"[a-z_]{3,}(?:\.[A-Za-z_]\w*+)*\([\w.,=]*\)", value))
    return bool(
        re.match(r"[A-Za-z_][\w.?:]*+[(\[<](?:[A-Za-z_.\"']*$|(?!\d\d+\))[^@#%^]*[)\]>,])", value)
        or re.fullmatch(r"[&*$@]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+\d?)+!?", value)
        or re.fullmatch(r"[&*:@]?_*+(?:[A-Za-z]+\d?(?:_[A-Za-z]++\d{0,3})+|[A-Za-z][a-z]*+[A-Z][A-Za-z]*)!?", value)
        or (re.fullmatch(r"[&*]?(?:[A-Za-z_]+|[a-z_][A-Za-z_]*\d)", value) and mentions_a_secret(value))
    )


def is_technical_term(value: str) -> bool:
    return bool(re.fullmatch(_TECHNICAL_TERM, value))


def is_state(word: str) -> bool:
    """Return whether a word describes a password and is not one, as "expired" and "string" do."""
    lowered = word.lower()
    is_one_word = word.isalpha() and word[1:] in (lowered[1:], word[1:].upper())
    return lowered in _STATES or (is_one_word and lowered.endswith(_STATE_ENDINGS))


def is_mixed(value: str) -> bool:
    """Return whether the value has letters with digits or signs, as no word or number has."""
    return bool(re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+]\S|\w[@#$%^&+]", value))


def is_slug(value: str) -> bool:
    """Return whether the value is words and numbers with separators, such as `color-primary-500`."""
    return bool(re.fullmatch(r"[A-Za-z\d]+(?:[-_./:#+]+[A-Za-z\d]+)+", value)) and not is_opaque(value)


@lru_cache(16)  # most of the other tests ask it of the same value
def is_opaque(value: str) -> bool:
    """Return whether the value looks random: it often changes kind of character, or can hardly be pronounced."""
    if re.fullmatch(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z]{3})[A-Za-z\d+/]{30,}={0,2}", value[:MAX_EXAMINED]):  # base64
        return True
    changes = in_words = length = 0
    for piece in re.findall(r"[A-Za-z\d]+", value[:MAX_EXAMINED]):
        runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", piece)
        changes += max(0, len(runs) - 1)
        is_one_case = piece.isupper() or piece.islower()
        in_words += sum(len(run) for run in runs if _is_word(run) and (is_one_case or not run.isupper()))
        if not piece.isdigit():
            length += len(piece)
    if changes >= 4 and changes >= length / 2.6:
        return True
    signs = len(re.findall(r"[!@#$%^&*+=~|\\;?{}]", value))
    return in_words < length / 2 and (changes + signs >= 3 or length >= 16)


def _is_word(run: str) -> bool:
    if len(run) < 3 or re.search(r"(?i)^[a-f\d]+$|[^aeiouy]{5}|q[^ul]|[jqx]{2}", run):
        return False
    return bool(re.search(r"(?i)[aeiouy]", run))
