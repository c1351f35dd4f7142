"""Takes secrets and `<private>` spans out of text, and leaves the rest as it was.

Each rule has words that must be present before its pattern is compiled or run, so clean text costs almost nothing.
Patterns bound their repeats, which keeps the cost linear in the length of the text.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

MARK = "[REDACTED]"


class Rule(NamedTuple):
    cues: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret` is replaced, or else the whole match
    applies: Callable[[re.Match[str]], bool] | None = None


def _token(cues: str, pattern: str) -> Rule:
    return Rule(tuple(cues.split()), rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{pattern})", _is_no_slug)


def _is_no_slug(found: re.Match[str]) -> bool:
    """`sk-learn-compatible-estimators` starts as a key does, but is made of words."""
    return not re.fullmatch(r"[a-z]{1,14}(?:[-_][a-z]{1,14}\d{0,2}){2,}", found[0])


def _is_placeholder(value: str) -> bool:
    return bool(
        re.match(r"\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|%\w+%$|%s$|[<{\[]|\.\.\.|…|[*•x]+$|(?i:your[-_ ])", value)
        or "REDACTED" in value
    )


def _is_code(value: str) -> bool:
    """A call, an attribute, a type, a path or the name of a variable: where a secret is kept, not the secret."""
    return bool(
        re.match(r"[A-Za-z_][A-Za-z_.?]*[(\[<]|[a-z]+://|~?\.{0,2}/[a-z.][\w.-]*/", value)
        or re.fullmatch(r"[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+!?|[A-Z]+(?:_[A-Z]+\d?)+|[a-z]+(?:[A-Z][a-z]+)+", value)
        or re.fullmatch(r"(?i)(?:sha|argon|base|utf|aes|md|pbkdf|oauth|u?int|[hr]s)-?\d+\w{0,3}", value)
    )


def _is_mixed(value: str) -> bool:
    """Letters with digits or signs, as no word or number is."""
    return bool(re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+]\S|\w[@#$%^&+]", value))


def _is_state(word: str) -> bool:
    """What sentences and schemas say of a password, as opposed to what it is."""
    states = (
        "string str text any bool boolean true false none null nil undefined number int bytes varchar password secret "
        "wrong right correct incorrect invalid valid empty blank set unset sent kept lost gone weak strong long short "
        "same different new old bad good fine ok safe unsafe secure insecure unknown known hidden shown present absent "
        "mandatory necessary plaintext public private sensitive random stale reset here there hash bcrypt yes no "
        "obligatoria opcional incorrecta correcta invalida valida visible"
    )
    word = word.lower()
    return word in states.split() or word.endswith(("ed", "ing", "ly", "ble", "al", "ada", "ida"))


def _is_assigned_secret(found: re.Match[str]) -> bool:
    name, value, quoted = found["name"], found["secret"], bool(found["quote"])
    if _is_placeholder(value) or (not quoted and _is_code(value)):
        return False
    # DB_PASSWORD=… in a shell or an .env file, or password=… in a connection string
    exported = found["sign"] == "=" and (name.isupper() or name.lower() in ("password", "pwd"))
    if re.search(r"(?i)pass|pwd|pw$|contrase|senha|clave|пароль|密码|パスワード", name):
        ends_line = found.string[found.end() : found.end() + 1] in ("", "\n")
        if " " in value:  # a label or a message, unless it is a phrase given to a variable
            return exported or "phrase" in name.lower() or (found["sign"].strip() == "=" and value.islower())
        if name.lower() == "clave":  # also the Spanish for a key in a table
            return _is_mixed(value) or value.isdigit()
        if quoted or exported:
            return value.lower() not in ("true", "false", "null", "none", "string", name.lower())
        return len(value) >= 4 and (_is_mixed(value) or (ends_line and value.isalnum() and not _is_state(value)))
    if " " in value or _is_code(value):
        return False
    if re.search(r"(?i)secret|token|credential|(api|access|private|auth|signing|encryption|account).?key", name):
        literal = exported or (quoted and "secret" in name.lower())
        return len(value) >= 8 and (literal or (_is_mixed(value) and not value.startswith("-")) or _is_random(value))
    return _is_random(value)


def _is_random(value: str) -> bool:
    """Long, and changing between kinds of character more often than names and phrases do."""
    runs = len(re.findall(r"[A-Z][a-z]+|[a-z]+|[A-Z]+|\d+", value))
    return len(value) >= 20 and runs >= len(value) / 3.5


def _is_told_password(found: re.Match[str]) -> bool:
    value = found["secret"]
    if _is_placeholder(value) or _is_code(value):
        return False
    if not re.match(r"(?i)pass|pw|contra|senha|clave|mot|kenn|пароль|密码|パス", found["name"]):
        return len(value) >= 12 and (_is_random(value) or (bool(found["verb"]) and _is_mixed(value)))
    if _is_mixed(value) or (value.isdigit() and bool(found["verb"])):
        return len(value) >= 5
    ends_sentence = re.match(r"[.!]?(?:\n|$)|\. ", found.string[found.end() : found.end() + 2])
    is_word = re.fullmatch(r"[\w-]{5,}", value) and not _is_state(value)
    return bool(found["verb"] and is_word and (found["quote"] or ends_sentence))


def _is_given(found: re.Match[str]) -> bool:
    return not _is_placeholder(found["secret"])


_PASSWORDS = ("pass", "pw", "contrase", "senha", "clave", "kennwort", "пароль", "密码", "パスワード")
_KEYS = ("secret", "token", "key", "credential")
_VALUE = (
    r"""(?P<quote>\\?["'`])?(?P<secret>(?(quote)[^\n]{1,4000}?(?=(?P=quote))"""
    r"""|[^\s"'`,;]{1,4000}?(?=[.)}\]]*(?:[\s"'`,;]|&\w+=|$))))"""
)

RULES = (
    Rule(
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,16000}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):.*))+)",
    ),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _token("glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w+\.\w+)?"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _token("sk- xai- pplx-", r"(?:sk|xai|pplx)-[\w-]{20,}"),
    _token("k_live_ k_test_ whsec_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9+/=]{20,}"),
    _token("xox xapp-", r"(?:xox[abeprs]|xapp)-[\w-]{10,}"),
    _token("aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("npm_ hf_ gsk_ r8_ sbp_", r"(?:npm|hf|gsk|r8|sbp)_[A-Za-z0-9]{30,}"),
    _token("pypi-ag", r"pypi-Ag[\w-]{30,}"),
    _token("sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    _token("shpat_ shpss_ _v1_ dapi", r"(?:shp(?:at|ss)_|do[opr]_v1_|dapi)[a-f0-9]{32,}"),
    _token("dckr_pat_ lin_api_ ntn_ sb_secret_", r"(?:dckr_pat|lin_api|ntn|sb_secret)_[\w-]{24,}"),
    _token("sntry glsa_ hvs. tskey- atatt", r"(?:sntry[su]_|glsa_|hvs\.|tskey-|ATATT)[\w=+/-]{24,}"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _token("eyj", r"eyJ[\w-]{8,2000}+\.[\w-]{8,}\.[\w-]*"),
    Rule((":aa",), r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),  # a Telegram bot
    Rule(("hooks.slack.com", "/api/webhooks/"), r"(?:slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    Rule(("sig=", "signature="), r"(?i)[?&](?:sig|[\w-]{0,10}signature)=(?P<secret>[\w%+/=-]{20,})"),
    Rule(("://",), r"://[^\s:/@]{0,200}:(?P<secret>(?!\d{1,5}[/?])[^\s\"'`]{1,200})@(?=[\w\[.-])", _is_given),
    Rule(
        ("authorization",),
        r"(?i)authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic|token) (?P<secret>[\w.~+/=-]{8,})",
        lambda found: not _is_code(found["secret"]) and not re.fullmatch("[a-z]+", found["secret"]),
    ),
    Rule(("bearer ",), r"(?i)\bbearer (?P<secret>[\w.~+/=-]{16,})", lambda found: _is_mixed(found["secret"])),
    Rule(("curl ",), r"\bcurl .{0,400}?(?<= )(?:-u ?|--user[ =])[\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']+)", _is_given),
    Rule(("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,10}} .{{0,200}}?(?<= )-p{_VALUE}", _is_given),
    Rule(("sshpass", "redis-cli"), rf"\b(?:sshpass -p ?|redis-cli .{{0,200}}?(?<= )-a ){_VALUE}", _is_given),
    Rule(("identified by", "password '"), r"\b(?:IDENTIFIED BY|PASSWORD) '(?P<secret>[^'\n]{1,200})'", _is_given),
    Rule(
        _PASSWORDS + _KEYS,
        r"(?P<name>(?<![A-Za-z0-9_])[A-Za-z0-9_]{0,40}?"
        r"(?i:pass(?:word|wd|wort|phrase)|(?<![a-z])(?:pass|pwd|pw)|contrase[nñ]a|senha|clave|пароль|密码|パスワード"
        r"|secret|token|credentials?|(?:api|access|private|auth|secret)[ -]key|key(?:_base)?))"
        rf"(?:\\?[\"'`]|\*\*)?(?P<sign>[ \t]{{0,8}}(?::=|=>|[:=：])(?:\*\*)?[ \t]{{0,8}})(?![=:>]){_VALUE}",
        _is_assigned_secret,
    ),
    Rule(
        _PASSWORDS + _KEYS,
        r"(?i)(?P<name>\b(?:password|passwd|passphrase|passwort|kennwort|pwd|pw|contrase[nñ]a|senha|clave|mot de passe"
        r"|пароль|secret|token|key)\b|密码|パスワード)"
        r"(?:(?P<verb>(?: [^\s,;]{1,40}(?<![.:])){0,4}?"
        r" (?:is now|is|was|to|es|era|é|est|ist|lautet|è|—):? |[是为は] ?)| )" + _VALUE,
        _is_told_password,
    ),
)


def redact(text: str) -> str:
    lowered = text.lower()
    if "<private" in lowered:
        text = _without_private(text)
    for rule in RULES:
        if any(cue in lowered for cue in rule.cues):
            text = _apply(rule, text)
    return text


def _apply(rule: Rule, text: str) -> str:
    pattern = re.compile(rule.pattern)
    group = "secret" if "secret" in pattern.groupindex else 0
    kept, done, position = [], 0, 0
    while found := pattern.search(text, position):
        if rule.applies is None or rule.applies(found):
            kept += [text[done : found.start(group)], MARK]
            done = position = found.end(group)
        else:  # a harmless value can hold the name of the next one
            position = found.end("name") if "name" in pattern.groupindex else found.end()
    return "".join([*kept, text[done:]])


def _without_private(text: str) -> str:
    """Spans may nest. One that is never closed runs to the end; a tag alone in backticks is only being talked about."""
    kept, done, depth = [], 0, 0
    for tag in re.finditer(r"(?i)`</?private>`|<(/?)private(?:\s[^<>]{0,100})?>", text):
        if tag[1] == "":
            if not depth:
                kept += [text[done : tag.start()], MARK]
            depth += 1
        elif tag[1] and depth:
            depth -= 1
            done = tag.end()
    return "".join([*kept, "" if depth else text[done:]])
