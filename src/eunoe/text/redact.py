"""Takes secrets and `<private>` spans out of text, and leaves the rest as it was.

Each rule has words that must be present before its pattern is compiled or run, so clean text costs almost nothing.
Patterns bound their repeats, which keeps the cost linear in the length of the text.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from eunoe.text import secrets

MARK = "[REDACTED]"


class Rule(NamedTuple):
    cues: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret` is replaced, or else the whole match
    judge: Callable[[re.Match[str]], str | None] | None = None  # how much of that is a secret, if any


def _token(cues: str, pattern: str) -> Rule:
    return Rule(tuple(cues.split()), rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{pattern})", secrets.token)


_NAMES = (
    "pass",
    "pw",
    "contrase",
    "senha",
    "clave",
    "kennwort",
    "пароль",
    "密码",
    "パスワード",
    "secret",
    "token",
    "key",
    "credential",
)
_JUDGED = 200  # characters of a value; the rest of a longer one goes with it
_VALUE = (
    r"""(?P<quote>\\?["'`])?"""
    rf"""(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){{1,{_JUDGED}}}+|[^\s"'`]{{1,{_JUDGED}}}+))"""
)
_SIGN = (
    r"""(?:\\?["'`]|\*\*)?\]?(?:: ?(?:str|string|String|&str|SecretStr)(?= ?=))?"""
    r"""(?P<sign>[ \t]{0,40}+(?::=|=>|[:=：])(?:\*\*)?[ \t]{0,40}+(?![=:>])"""
    r"""|\n[ \t]{0,40}+value: |(?<=[A-Z]["']), ?(?=["'])|>(?=[^<\s]{1,200}+</))"""  # Kubernetes, define(), XML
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
    _token("eunoe_", r"eunoe_[0-9a-f]{64}"),  # of a team server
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
    Rule(("://",), r"://[^\s:/@]{0,200}+:(?P<secret>(?!\d{1,5}[/?])[^\s\"'`]{1,200})@(?=[\w\[.-])", secrets.given),
    Rule(("://",), r"://(?P<secret>[\w-]{20,200}+)@", secrets.bearer),
    Rule(("bearer ",), r"(?i)\bbearer (?P<secret>[\w.~+/=-]{12,})", secrets.bearer),
    Rule(
        ("authorization",),
        r"(?i)authorization[\"']? ?[:=] {0,3}[\"']?(?:bearer|basic|token) (?P<secret>[\w.~+/=-]{8,})",
        secrets.bearer,
    ),
    Rule(
        ("curl ",), r"\bcurl .{0,400}?(?<= )(?:-u ?|--user[ =])[\"']?[^\s:]{1,99}:(?P<secret>[^\s\"']+)", secrets.given
    ),
    Rule(("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,10}} .{{0,200}}?(?<= )-p{_VALUE}", secrets.given),
    Rule(("sshpass", "redis-cli"), rf"\b(?:sshpass -p ?|redis-cli .{{0,200}}?(?<= )-a ){_VALUE}", secrets.given),
    Rule((" login ", "mongo"), rf"\b(?:\w+ login|mongo\w*) .{{0,200}}?(?<= )-p (?!-){_VALUE}", secrets.given),
    Rule(("--password ",), rf"(?<= )--password (?!-|(?:flag|option|argument|is|and|or|to)\b){_VALUE}", secrets.given),
    Rule(("env ",), rf"(?m)^ENV \w{{0,40}}(?:PASSWORD|SECRET|TOKEN|API_KEY) {_VALUE}", secrets.given),
    Rule(("identified by", "password '"), r"\b(?:IDENTIFIED BY|PASSWORD) '(?P<secret>[^'\n]{1,200})'", secrets.given),
    Rule(
        _NAMES,
        r"(?P<name>(?<![A-Za-z0-9_])[A-Za-z0-9_]{0,40}?"
        r"(?i:pass(?:word|wd|wort|phrase)|(?<![a-z])(?:pass|pwd|pw)|contrase[nñ]a|senha|clave|пароль|密码|パスワード"
        r"|secret|token|credentials?|(?:api|access|private|auth|secret)[ -]key|key(?:_base)?))"
        rf"(?P<suffix>(?:_[A-Za-z0-9]{{1,12}}){{0,2}}){_SIGN}{_VALUE}",
        secrets.assigned,
    ),
    Rule(
        _NAMES,
        r"(?i)(?P<name>\b(?:password|passwd|passphrase|passwort|kennwort|pwd|pw|contrase[nñ]a|senha|clave|mot de passe"
        r"|пароль|secret|token|key)\b|密码|パスワード)"
        r"(?:(?P<verb>(?: (?:for|of|on|de|del|do|da|du|para|pour|für|для|от)(?: [^\s,;]{1,40}+(?<![.:])){1,4}?)?"
        rf" (?:is now|is|was|to|es|era|é|est|ist|lautet|è|—):? |[是为は] ?)| ){_VALUE}",
        secrets.told,
    ),
)
CUES = sorted({cue for rule in RULES for cue in rule.cues})


def redact(text: str) -> str:
    lowered = text.lower()
    if "<private" in lowered:
        text = _without_private(text)
    present = set(filter(lowered.__contains__, CUES))
    for rule in RULES if present else ():
        if not present.isdisjoint(rule.cues):
            text = _apply(rule, text)
    return text


def find(rule: Rule, text: str) -> Iterator[tuple[int, int]]:
    """Where the secrets of one kind are, in order."""
    pattern = re.compile(rule.pattern)
    group = "secret" if "secret" in pattern.groupindex else 0
    position = 0
    while found := pattern.search(text, position):
        if secret := rule.judge(found) if rule.judge else found[group]:
            position = found.start(group) + len(secret)
            if len(secret) >= _JUDGED - 5 and (rest := re.compile(r"[^\s\"'`]*").match(text, found.end(group))):
                position = rest.end()
            yield found.start(group), position
        else:  # a harmless value can hold the name of the next one
            position = found.end("name") if "name" in pattern.groupindex else found.end()


def _apply(rule: Rule, text: str) -> str:
    kept, done = [], 0
    for start, end in find(rule, text):
        kept += [text[done:start], MARK]
        done = end
    return "".join([*kept, text[done:]])


def _without_private(text: str) -> str:
    """Spans may nest, and one that is never closed runs to the end.

    A tag alone in backticks is only being talked about, and an unclosed `<Private>` is a component or a type.
    """
    kept, done, depth, last_close = [], 0, 0, text.lower().rfind("</private>")
    for tag in re.finditer(r"(?i)`</?private>`|<(/?)private>", text):
        if tag[1] == "" and (tag[0] != "<Private>" or tag.start() < last_close):
            if not depth:
                kept += [text[done : tag.start()], MARK]
            depth += 1
        elif tag[1] and depth:
            depth -= 1
            done = tag.end()
    return "".join([*kept, "" if depth else text[done:]])
