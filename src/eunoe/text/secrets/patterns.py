"""The patterns for where a secret can stand in a text. `detectors.py` decides on what they match.

Every hook loads this, so it compiles nothing. A pattern is compiled when a text has one of its cues, and bounds its
repeats, which keeps the cost linear in the length of the text.
"""

import re
from typing import NamedTuple


class SecretRule(NamedTuple):
    """A pattern, the cues that a text must hold before it is tried, and the detector for its matches."""

    detector: str  # a key of `detectors.DETECTORS`
    cues: tuple[str, ...]  # in lower case; the line of a match holds one of them
    pattern: str  # matches within one line, unless `is_multiline`; the detector may read on
    needs: tuple[str, ...] = ()  # if given, the match holds one of these too
    is_multiline: bool = False

    def may_lead_to_a_secret(self, found: re.Match[str]) -> bool:
        """Return whether a match is worth examining: False only if it captured a name with no word such as "pass"."""
        if self.cues is not _NAME_CUES or "name" not in found.re.groupindex:
            return True
        name = found["name"].lower()
        return name.endswith("pin") or any(cue in name for cue in self.cues)


# "Password" in the 13 languages of the interface, and in some others. These also end compounds: Datenbankpasswort.
PASSWORD_WORDS = (
    *("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord", "lösenord", "losenord"),
    *("contraseña", "contrasena", "contrasenya", "contrasinal", "pasahitz", "mot de passe", "palavra-passe"),
    *("passord", "adgangskode", "salasana", "jelszó", "şifre", "пароль", "密码", "密碼", "パスワード", "비밀번호"),
)
# These count only as whole words.
SHORT_PASSWORD_WORDS = ("pwd", "pw", "mdp", "senha", "hasło", "haslo", "hasła", "hasłem", "heslo", "parolă")
# These have other meanings too: a test's result, a table's key, a word.
AMBIGUOUS_PASSWORD_WORDS = ("pass", "clave", "parola")

_PASSWORD_CUES = ("pass", *(word for word in PASSWORD_WORDS if "pass" not in word), *SHORT_PASSWORD_WORDS)
_WORD_CUES = (*_PASSWORD_CUES, "clave", "parola", "secret", "token", "key")
_OTHER_NAME_CUES = ("credential", "auth", "psk", "salt", "pepper", "_pin", "pin:", "pin=", "sonar.login", "dockerc")
_NAME_CUES = (*_WORD_CUES, *_OTHER_NAME_CUES)
_NAME = r"(?P<name>\w[\w.-]{0,80}+)"
_START_OF_NAME = r"(?<!\w)(?<!\w[.-])"


def _token(cues: str, pattern: str) -> SecretRule:
    return SecretRule("token", tuple(cues.split()), rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{pattern})")


def _option(programs: str, option: str) -> SecretRule:
    """Return the secret rule for a program's option that takes a password. The match ends where the value starts."""
    names = programs.split("|")
    return SecretRule("argument", tuple(names), rf"\b(?:{programs})\w{{0,10}}(?= )[^\n|;]{{0,300}}? (?:{option})")


_BY_SHAPE = (
    SecretRule(
        "token",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,16000}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):.*))+)",
        is_multiline=True,
    ),
    SecretRule("encoded_key", ("ls0tls1crudjti",), r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{10,}+=*"),  # "-----BEGIN " in base64
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _token("glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w+\.\w+)?"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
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
    SecretRule("token", (":aa",), r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),  # a Telegram bot
    SecretRule(
        "token",  # a password's hash, as in /etc/shadow and .htpasswd
        ("$2a$", "$2b$", "$2y$", "$apr1$", "$5$", "$6$", "$y$", "$argon2"),
        r"\$(?:2[aby]|apr1|[56y]|argon2i?d?)\$(?=[\w./+=,$]{0,60}[\w./+]{22})[\w./+=,$]{25,}",
    ),
)

_IN_ADDRESSES = (
    SecretRule(
        "token", ("hooks.slack.com", "/api/webhooks/"), r"(?:slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,})"
    ),
    SecretRule("token", ("sig=", "signature="), r"(?i)[?&](?:sig|[\w-]{0,10}signature)=(?P<secret>[\w%+/=-]{20,})"),
    SecretRule(
        "password",
        ("://",),
        r"://(?!\[)[^\s:/@]{0,200}+(?:@[\w.-]{1,80}+)?:(?!(?:\d{2,5}|\$?\{+\w+\}+|\$[A-Z_]+)[/?][\w/.?=&-]*@)"
        r"(?P<secret>(?:(?![\"'`], ?[\"'`]|://)\S){1,200})@(?=[\w\[.$<{/-])",
        needs=("@",),
    ),
    SecretRule("opaque", ("://",), r"://(?P<secret>[\w-]{20,200}+)@", needs=("@",)),
    SecretRule(
        "password",  # Go's MySQL driver
        ("@tcp", "@unix(", "@/"),
        r"(?<![^\s\"'`=(])[\w.-]{1,64}+:(?!//)(?P<secret>\S{1,200}?)@(?:(?:tcp[46]?|unix)\(|(?<![\"'`:]@)/\w+(?![\w/]))",
    ),
    SecretRule(
        "password",
        ("jdbc:oracle", "sqlplus ", "expdp ", "impdp "),
        r"(?:jdbc:oracle:\w{1,8}:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w{1,64}/(?P<secret>[^\s@]{1,200})",
    ),
    SecretRule(
        "password",  # .pgpass
        (":543", ":6432:", ":*:"),
        r"(?m)(?:^|(?<=[\s\"'`]))[\w.*-]{1,99}+:(?:543\d|6432|\*):[\w*-]{1,64}+:[\w*.@-]{1,64}+:"
        r"(?P<secret>(?:(?![\"'`](?:\s|$))\S){1,200})",
    ),
)

_IN_HEADERS = (
    SecretRule("opaque", ("bearer ",), r"(?i)\bbearer (?P<secret>[\w.~+/=-]{12,})"),
    SecretRule(
        "opaque",
        ("authorization",),
        r"(?i)authorization[\"']?\]? ?[:=,] {0,3}[\"']?(?:(?:bearer|basic|token|api-?key|key|bot|ssws|ntlm) )?+"
        r"(?P<secret>[\w~+/=-][\w.~+/=-]{7,}+)(?![(\[])",
    ),
    SecretRule(
        "cookies", ("cookie",), r"(?i)cookie[\"']?:? [\"']?(?P<cookies>[\w.-]{1,80}=[^\n\"'`]{1,4000})", needs=("=",)
    ),
)

_IN_COMMANDS = (
    _option("curl", r"(?:-[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:]{0,99}:"),
    _option("mysql|mariadb", r"-p(?=\S)"),
    _option("sshpass", r"-p ?"),
    _option("redis-cli", r"-a "),
    _option("mongo", r"-p "),
    _option("sqlcmd|mosquitto_", r"-P "),
    _option("ldap", r"-w "),
    _option("smbclient", r"-U ?[^\s%]{1,99}%"),
    _option("htpasswd", r"-\w{0,4}b\w{0,4} \S{1,200} \S{1,99} "),
    _option("rabbitmqctl", r"(?:add_user|change_password) \S{1,99} "),
    _option("openssl", r"-pass\w{0,3} pass:|-k "),
    SecretRule("argument", (" login ",), r"\b\w{1,20} login(?= )[^\n|;]{0,200}? -p ", needs=(" -p ",)),
    SecretRule("argument", ("gh secret set",), r"gh secret set [^\n|;]{1,200}? (?:-b|--body)[ =]"),
    SecretRule("argument", ("-securestring",), r"(?i)ConvertTo-SecureString (?:-String )?(?=[\"'])"),
    SecretRule(
        "password",
        ("--password-stdin", "sudo -s", "chpasswd"),
        r"\becho (?:-n )?([\"']?)(?:\w{1,32}:(?=[^\n]{1,200}chpasswd))?(?P<secret>[^\n]{1,200}?)\1 ?\| ?"
        r"(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{1,200} --password-stdin)",
    ),
    SecretRule("opaque", ("vault login ",), r"vault login (?P<secret>\w[\w.-]{12,200})"),
    SecretRule(
        "option", _NAME_CUES, r"(?<![^\s\"'`\[])--?(?P<name>[A-Za-z][\w.-]{1,40}+)(?: |\", ?(?=\"))", needs=("--", " -")
    ),
    SecretRule(
        "password",
        ("identified ", "password '"),
        r"(?i)(?:(?:(?-i:IDENTIFIED)|(?<=['`] )identified)(?: with \w{1,40})? by|\buser \w{1,64} identified by"
        r"|\b(?-i:PASSWORD)|(?:with|encrypted|login) password) "
        r"'(?P<secret>[^'\n]{1,200})'",
    ),
    SecretRule("argument", ("identified by ",), r"IDENTIFIED BY (?!'|PASSWORD|RANDOM|VALUES)"),
)

_BY_NAME = (
    SecretRule(
        "assigned",
        _NAME_CUES,
        rf"{_START_OF_NAME}{_NAME}(?:\\?[\"'`]|\*\*)?(?:\[\d*\]|\])?"
        r"(?P<type>(?:: [\w&'\[\]?| ]{1,24}|[: ]string| \[\]byte)(?= = ?\S{0,14}[\"'`]))?"
        r"(?P<sign>[ \t]{0,40}+(?::=|=>|\?=|[:=：])(?:\*\*(?= ))?[ \t]{0,40}+)",
        needs=("=", ":", "："),
    ),
    SecretRule(
        "directive",  # a name and a value with only a space between them
        ("env ", "#define ", "requirepass ", "masterauth ", "configure set ", "config set ", "setenv ", "setx "),
        r"(?m)(?:^ {0,8}ENV |#define |\bconfig(?:ure)? set |\b[Ss]et(?:[Ee]nv|x) |^ {0,8}(?=requirepass|masterauth))"
        rf"{_NAME}[ \t]{{1,40}}+",
    ),
    SecretRule(
        "directive",  # .netrc
        ("machine ", "default login "),
        r"(?:\bmachine [\w.-]{1,200}|\bdefault)\s{1,20}login \S{1,200}\s{1,20}(?P<name>password) ",
        needs=("password ",),
        is_multiline=True,
    ),
    SecretRule("element", _NAME_CUES, rf"<(?:\w{{1,20}}:)?{_NAME}(?: [^<>\n]{{0,200}})?>", needs=("<",)),
    SecretRule(
        "entry",  # the name is itself a value: {"name": "DB_PASSWORD", "value": …}
        _NAME_CUES,
        rf"(?:(?:[Nn]ame|[Kk]ey)\\?[\"']? ?[:=>] ?|variable )\\?[\"']?{_NAME}\\?[\"']?",
        needs=("name", "key", "variable"),
    ),
    SecretRule(
        "call",  # setPassword("…"), put("password", "…"), env.PASSWORD || "…"
        _NAME_CUES,
        rf"{_START_OF_NAME}{_NAME}(?P<sign>\(|[\"'], ?|[\"']?[\])]? (?:\|\||\?[?:]|or|\{{) )(?=[bruL@]?[\"'])",
        needs=('("', "('", '| "', "| '", '? "', "? '", 'or "', "or '", '?: "'),
    ),
    SecretRule(
        "login_call",
        ("auth", "login(", "credential", "jwt."),
        r"(?:(?:\bauth ?= ?|(?:[Bb]asic|Digest)_?[Aa]uth|\.login|(?:Network|Password)Credentials?)\("
        r"|jwt\.(?:sign|verify|encode|decode)\()"
        r"[^\n,()]{1,99}, ?(?=[\"'])",
        needs=("(",),
    ),
    SecretRule("manifest", ("kind: secret",), r"kind: Secret\b"),
    SecretRule("table", _NAME_CUES, r"(?m)^ {0,8}\|[^\n]{1,2000}", needs=("|",)),
)


def _sentence_rule(words: tuple[str, ...], start: str = "") -> SecretRule:
    """Return a secret rule that matches any of these words for "password" in a sentence."""
    return SecretRule("after_name", words, rf"(?i){start}(?P<name>(?:{'|'.join(words)})(?:et|a)?)")


_IN_PROSE = (
    _sentence_rule(tuple(word for word in PASSWORD_WORDS if word.isascii())),
    _sentence_rule(tuple(word for word in PASSWORD_WORDS if not word.isascii())),
    _sentence_rule((*SHORT_PASSWORD_WORDS, "clave", "parola"), start=r"\b"),
    SecretRule("after_name", ("pin is", "pin code"), r"(?i)\b(?P<name>pin)\b"),
    SecretRule(
        "after_name",  # everyday words, so only with something ahead that could be random
        ("secret", "token", "key"),
        r"\b(?P<name>(?i:secret|token|key))\b(?=[^\n]{0,100}?(?:[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}))",
    ),
    SecretRule(
        "before_name",
        ("the password", "as password", "my password", "como contraseña", "como senha", "als passwort"),
        r"(?i) (?:(?:as|is|for) (?:the |my )?password|como (?:contraseña|senha)|als passwort)\b",
    ),
    SecretRule(
        "login_pair",  # "login: ada / …"
        ("login", "log in", "cred", "user", "usuario", "account", "admin"),
        r"(?i)(?:log ?in|cred\w{1,9}|user\w{0,4}|usuario|account)(?:\*\*)?(?::|:\*\*| with| as| are| is) "
        r"`?[\w.+@-]{2,80}+`? / ",
        needs=(" / ",),
    ),
    SecretRule("login_pair", ("cred",), r"(?i)\bcred(?:s|entials)(?::| are) `?[\w.+@-]{2,80}+[:/](?![/\s])"),
)

RULES = (*_BY_SHAPE, *_IN_ADDRESSES, *_IN_HEADERS, *_IN_COMMANDS, *_BY_NAME, *_IN_PROSE)
CUES = frozenset(cue for rule in RULES for cue in rule.cues)
