"""Tell from the text around `name = value` which format it stands in.

`password=newPassword` gives a password in an env file, and a variable in a call. The value alone cannot say which.
"""

import re
from typing import Literal

from eunoe.text.secrets import values
from eunoe.text.secrets.names import mentions_a_secret
from eunoe.text.secrets.values import Value

Format = Literal[
    "env",  # NAME=value in an env file or a shell: any word is the value
    "string",  # a string literal, an element's text, or name=value in properties, a connection string or a log
    "config",  # YAML or INI: a bare value, unless it describes one
    "free",  # code or prose: the value has to look like a secret
]
_SECTION_DISTANCE = 1500  # characters to look back for an INI file's [section]


def read_assignment(found: re.Match[str]) -> tuple[Value, Format]:
    """Return the value that follows a match of `name =`, and its format: env, string, config or free."""
    text, name, sign = found.string, found["name"], found["sign"]
    before = values.line_before(text, found.start("name"))
    start = _start_of_value(text, found.end())
    if sign == "= " and name.isupper() and not values.quoted(text, start):  # an empty variable, and the next word
        return values.without_punctuation(values.bare(text, start)), "free"
    is_env = sign == "=" and name.isupper()
    if literal := _literal(text, start):
        return literal, "env" if is_env else "string"
    value = values.bare(text, start)
    if sign == "=" and (separator := _separator(before)):
        # It is delimited as a string is, and no code stands in a connection string.
        return Value(start, value.text.partition(separator)[0].rstrip("."), is_quoted=separator == ";"), "string"
    if is_env and not _is_in_call(text, before, value):
        return _env_value(text, value, before), "env"
    if "\n" in text[found.end() : start]:  # on a line of its own, which only a YAML block says is a string
        return value, "config" if text[found.end()] in ">|" else "free"
    is_statement = _is_statement(found, value, before)
    is_whole_line = re.fullmatch(r"[ \t]*(?:[-#>] +)?[\"']?", before) and _ends_line(text, value)
    trimmed = values.without_punctuation(value)
    if sign == "=":
        if is_statement or _is_in_call(text, before, value):
            return trimmed, "free"
        return value if is_whole_line else trimmed, "string"
    if is_whole_line and not is_statement:
        return value, "config"
    is_label = sign.strip() in (":", "：") and _ends_line(text, value) and not values.is_code(value.text)
    return trimmed, "config" if is_label and trimmed == value else "free"


def _start_of_value(text: str, position: int) -> int:
    """Return where a value starts, past a YAML block's header, a wrapper such as `String::from(`, or a line break."""
    pattern = (
        r"(?:[>|][+-]?|(?<=:)(?:\r?\n```\w{0,9})?)\r?\n(?:[ \t]{1,40}+|(?=\S{1,200}\r?\n```))"
        r"(?=\S{1,200}+(?<![:,])\r?(?:\n|$))"
        r"|base64:|\$\{\w{1,80}:[-=]?(?=[^\s}$?]{1,200}\})"
        r"|(?:[\w:.\[\]]{0,20}(?:from|byte|Str|String)\(|(?:\(|(?<==)|(?<== ))\s{1,80}+)(?=[br]?[\"'])"
    )
    skipped = re.compile(pattern).match(text, position)
    return skipped.end() if skipped else position


def _literal(text: str, start: int) -> Value | None:
    """Return the string literal at `start`, or None. It is empty if the quote closes one, as in `input("Pass: ")`."""
    before = values.line_before(text, start)
    if re.search(r"\$\{\w+:[-=]?$", before):
        return Value(start, values.bare(text, start).text.partition("}")[0], is_quoted=True)
    quote = text[start : start + 1]
    is_in_string = quote in ('"', "'", "`") and before.count(quote) % 2
    if is_in_string and not re.compile(rf"{quote}[^\s{quote}+,)][^\s{quote}]{{0,200}}{quote}").match(text, start):
        return Value(start, "", is_quoted=True)
    literal = values.quoted(text, start)
    if literal and re.compile(r"[\"'`]{1,3}+[^\s,;.:)\]}/>\"'`\\*|<&?\u2e80-\U0010ffff]").match(text, literal.end):
        return None  # the quotes are characters of a longer value
    return literal


def _separator(before: str) -> str:
    """Return the `&` or `;` that ends a value, if `before` is part of a query or connection string; or else ""."""
    if before.endswith(("?", "&")) and re.search(r"\S\?$|=\S*&$", before):
        return "&"
    return ";" if before.endswith(";") and re.search(r"=[^;]*;$", before) else ""


def _is_in_call(text: str, before: str, value: Value) -> bool:
    """Return whether the value is a keyword argument, of a call that may have started on an earlier line."""
    if before.count("(") > before.count(")") and re.search(r"\w\((?:[^\"']*,)? ?$|, ?$", before):
        return True
    if not (before.isspace() or before.endswith(", ")) or not re.fullmatch(r"[\w.]+[,)]?", value.text):
        return False
    return value.text.endswith((",", ")")) or bool(re.compile(r"\s{1,80}\)").match(text, value.end))


def _env_value(text: str, value: Value, before: str) -> Value:
    if groups := re.compile(r"(?m)[a-z]{4}(?: [a-z]{4}){3}\r?$").match(text, value.start):  # Google's app passwords
        return Value(value.start, groups[0].rstrip())
    if re.fullmatch(r"\s*(?:export |- )?", before) and _ends_line(text, value):
        return value
    return values.without_punctuation(value) if re.search(r"[.,;)}\]]$|;\w{3,}=", value.text) else value


def _ends_line(text: str, value: Value) -> bool:
    return bool(re.fullmatch(r"(?:\s+#.*)?", values.line_after(text, value.end)))


def _is_statement(found: re.Match[str], value: Value, before: str) -> bool:
    """Return whether a bare value is more likely a program's than a configuration file's."""
    text, name, sign = found.string, found["name"], found["sign"]
    if name.startswith(("self.", "this.")) or sign.strip() in (":=", "=>") or re.fullmatch(r"\w+[,;]", value.text):
        return True
    is_code = values.is_code(values.without_punctuation(value).text)
    if sign == "=":
        return is_code and value.text.endswith((",", ";"))
    if sign.strip() == "=":
        above = text[max(0, found.start() - _SECTION_DISTANCE) : found.start()]
        if re.search(r"(?m)^\[[\w .:\"-]+\]\r?$", above):  # an INI file
            return False
        if "." in name and not before and not re.search(r"[(\[]", value.text):  # a Java properties file
            return is_code and mentions_a_secret(value.text)
        if name.isupper() and not before and re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+", value.text):  # a spaced env file
            return False
        return is_code or (before.isspace() and value.text.isalpha())
    if not is_code:
        return False
    closes_an_object = value.text.endswith((",", ";")) or re.compile(r"\s{0,80}[})]").match(text, value.end)
    is_type = re.fullmatch(r"[A-Z][A-Za-z]*(?:Str|String|Bytes|Type|Field)|[\w.]+[(\[<].*[)\]>]", value.text)
    is_attribute = "." in value.text and mentions_a_secret(value.text.rpartition(".")[2])
    return bool(closes_an_object or is_type or is_attribute or value.text.startswith(("*", "&")))
