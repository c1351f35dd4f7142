"""The detectors that `patterns.py` names. Each takes a pattern's match, and yields the secrets that it leads to."""

import base64
import re
from collections.abc import Iterator

from eunoe.text.secrets import classify, names, prose, surrounding_syntax, values
from eunoe.text.secrets.patterns import SecretRule
from eunoe.text.secrets.values import Value

_PLACEHOLDER_WORDS = names.word_set("password pass passwd pwd secret token contraseña")  # as in user:password@host
_AFTER_AN_OPTION = names.word_set(
    "flag flags option options argument arguments requires description is was and or to for with in on if when as "
    "instead the can will"
)
_ENTRY_DISTANCE = 400  # characters from an entry's name to its value
_MANIFEST_DISTANCE = 4000  # characters from `kind: Secret` to its data


def _token(found: re.Match[str]) -> Iterator[Value]:
    """Yield a matched API token or key, unless it is made of words, as `sk-learn-estimators` is."""
    value = _matched(found)
    if not re.fullmatch(r"[a-z]{1,14}(?:[-_][a-z]{1,14}\d{0,2}){2,}", value.text):
        yield value


def _encoded_key(found: re.Match[str]) -> Iterator[Value]:
    """Yield the matched base64 of a PEM file, as in a kubeconfig, if it holds a private key."""
    encoded = found[0].rstrip("=")
    if b"PRIV" in base64.b64decode(encoded[: len(encoded) // 4 * 4]):
        yield _matched(found)


def _password(found: re.Match[str]) -> Iterator[Value]:
    """Yield the matched password, as in `user:password@host`, unless it is a placeholder."""
    value = _matched(found)
    if not values.is_placeholder(value.text) and value.text.lower() not in _PLACEHOLDER_WORDS:
        yield value


def _opaque(found: re.Match[str]) -> Iterator[Value]:
    """Yield the matched value, as after `Bearer`, if it looks like a token and not like a word about one."""
    value = values.without_punctuation(_matched(found))
    text = value.text
    if values.is_placeholder(text) or values.is_code(text) or values.is_technical_term(text):
        return
    if (values.is_mixed(text) and not text.lower().startswith("x-")) or values.is_opaque(text) or text.endswith("="):
        yield value


def _cookies(found: re.Match[str]) -> Iterator[Value]:
    for cookie in re.finditer(r"(?<![^ ;])([\w.-]+)=([^\s;]{8,})", found["cookies"]):
        name, text = cookie.groups()
        is_session = re.search(r"(?i)sess|sid|token|auth|jwt|csrf", name) and classify.looks_like_a_password(text)
        if (is_session or classify.looks_like_a_key(text)) and not values.is_placeholder(text):
            yield Value(found.start("cookies") + cookie.start(2), text)


def _argument(found: re.Match[str]) -> Iterator[Value]:
    """Yield the password that follows a matched command-line option, as in `mysql -p`, unless it is a placeholder."""
    value = _shell_word(found)
    text = value.text
    is_other_argument = not value.is_quoted and re.fullmatch(r"--?[a-zA-Z][a-z-]*|[\d.]+(?::\d+)+|https|ssh", text)
    is_word = text.lower() in _PLACEHOLDER_WORDS | _AFTER_AN_OPTION
    if not (is_other_argument or is_word or values.is_placeholder(text) or values.is_location(text)):
        yield value


def _option(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in `--password value`."""
    name = found["name"]
    if not names.kind(name) or name.startswith(("no-", "ask-")):
        return
    for value in _argument(found):
        # As in `--secret id=a,src=b`.
        has_fields = re.fullmatch(r"[a-z]{2,8}=[\w,=./]*", value.text) and not values.is_opaque(value.text)
        if has_fields or _is_metavariable(value.text) or _is_in_sentence(found, value):
            return
        if classify.is_secret(name, value, "string" if value.is_quoted else "config"):
            yield value


def _is_metavariable(text: str) -> bool:
    """Return whether this is what a help text writes for an option's value, such as PASSWORD."""
    word = text.rstrip("]>,.")
    is_word = bool(re.fullmatch(r"[^\W\d]+(?:-[^\W\d]+)*", word)) and len(word) <= 14
    return is_word and (word.isupper() or names.means_password(word))


def _is_in_sentence(found: re.Match[str], value: Value) -> bool:
    """Return whether the word after a command-line option is prose and no value, as in "--password asks for one"."""
    words = value.text + values.line_after(found.string, value.end)
    return not value.is_quoted and bool(re.match(r"[^\W\d_A-Z]+(?:,? [^\W\d_]+\b){2}|\(-", words))


def _shell_word(found: re.Match[str]) -> Value:
    value = values.read(found.string, found.end())
    if not value.is_quoted and re.search(r"\w[.,;)]$", value.text):
        return values.without_punctuation(value)
    return value


def _assigned(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in `name = value`, in code, configuration or a shell."""
    if not names.kind(found["name"]) or re.fullmatch(r" +:", found["sign"]):  # the second is a symbol or a role
        return
    value, format = surrounding_syntax.read_assignment(found)
    is_other_operator = not value.is_quoted and re.match(r"[=:>](?:[\w.\"']*\W?$|=)|//", value.text)  # ==, ::
    if is_other_operator and (format == "free" or not values.is_opaque(value.text)):
        return
    is_help_text = found.string.endswith("--", 0, found.start()) and _is_metavariable(value.text)
    if is_help_text or _is_test_result(found, value):
        return
    name = names.qualified(found["name"], values.line_before(found.string, found.start()))
    if classify.is_secret(name, value, format):
        yield value


def _is_test_result(found: re.Match[str], value: Value) -> bool:
    """Return whether a match is a test runner's "PASS: name", and not a password that follows a "USER: name" line."""
    if found[0].rstrip() != "PASS:" or value.is_quoted:
        return False
    if re.match(r"(?i)test|example|benchmark|fuzz", value.text):
        return True
    above = found.string[max(0, found.start() - 100) : found.start()]
    follows_user = re.search(r"(?i)\b(?:user|username|login|email): ", above)
    has_the_shape = re.search(r"[!@$%^&*]|^[A-Z][a-z]+_?\d\d+$|^[A-Za-z\d+=]{16,}$", value.text)
    return not (follows_user or has_the_shape)


def _directive(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in a directive without an equals sign, such as `ENV DB_PASSWORD value`."""
    value = values.read(found.string, found.end())
    is_other = value.text.lower() in _AFTER_AN_OPTION or ("#define" in found[0] and not value.is_quoted)
    if not is_other and classify.is_secret(found["name"], value, "string" if value.is_quoted else "config"):
        yield value


def _element(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in `<password>value</password>`."""
    content = r"\s{0,80}+(?:<!\[CDATA\[)?([^<\n]{1,1000}?)(?:\]\]>)?\s{0,80}+</(?:\w{1,20}:)?([\w.-]{1,80})>"
    if names.kind(found["name"]) and (inside := re.compile(content).match(found.string, found.end())):
        value = Value(inside.start(1), inside[1], is_quoted=True)
        if inside[2] == found["name"] and classify.is_secret(found["name"], value, "string"):
            yield value


def _entry(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret of a record whose name and value are two fields, in JSON, YAML, XML or Terraform."""
    if names.kind(found["name"]) and (value := _value_of_entry(found)):
        format: surrounding_syntax.Format = "string" if value.is_quoted else "config"
        if classify.is_secret(found["name"], value, "env" if found["name"].isupper() else format):
            yield value


def _value_of_entry(found: re.Match[str]) -> Value | None:
    text = found.string
    as_element = r"(?:</\w{1,20}>\s{0,80}<(?:value|string))?>([^<\n]{1,200})</(?:value|string|entry)>"
    if element := re.compile(as_element).match(text, found.end()):
        return Value(element.start(1), element[1], is_quoted=True)
    field = (
        r"\b(?:value|(?:Parameter|Secret|String|[Dd]efault)?Value|default)\\?[\"']? {0,20}[:=] ?(?:[>|]-?\r?\n {1,40})?"
    )
    # The record ends at a closing bracket, at the next item of a list, at an empty line or at another name.
    same_record = r"(?:(?![}>]|\n\s{0,40}-|\n\r?\n|\b(?:name|key)[\"']? ?[:=])[\s\S])"
    if after := re.compile(rf"{same_record}{{0,{_ENTRY_DISTANCE}}}?{field}").match(text, found.end()):
        value = values.read(text, after.end())
        return value if not values.line_after(text, value.end) else values.without_punctuation(value)
    above = max(0, found.start() - _ENTRY_DISTANCE)
    first = re.compile(rf"(?:- |\{{\s{{0,40}}[\"']?){field}(?=[^\n{{}}]{{1,200}}?(?:,\s*[\"']?|\n +)$)")
    before = first.search(text, above, found.start())
    return values.without_punctuation(values.read(text, before.end())) if before else None


def _call(found: re.Match[str]) -> Iterator[Value]:
    """Yield a secret string that code passes to a function, or uses as a fallback."""
    name, sign = found["name"].rpartition(".")[2], found["sign"]
    if not names.kind(name) or not (value := values.quoted(found.string, found.end())):
        return
    if sign == "(":
        is_certain = bool(re.match(r"(?i)set|with", name))
        name = re.sub(r"(?i)^(?:set|with)_?", "", name)
    elif "," in sign:
        before = values.line_before(found.string, found.start())
        if not re.search(r"\w\([\"']$", before):  # a list of names
            return
        is_certain = bool(re.search(r"(?i)(?:define|put|setdefault|setProperty|[gs]etenv|environ\.get)\(.$", before))
    else:
        is_certain = name.isupper()
    has_the_shape = classify.looks_like_a_password(value.text) and not values.is_slug(value.text)
    if (is_certain or has_the_shape) and classify.is_secret(name, value, "string"):
        yield value


def _login_call(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret in `login("ada", "value")`."""
    value = values.quoted(found.string, found.end())
    if value and value.text.lower() not in _PLACEHOLDER_WORDS and classify.is_secret("password", value, "string"):
        yield value


def _manifest(found: re.Match[str]) -> Iterator[Value]:
    """Yield the values under a Kubernetes Secret's `data` or `stringData`, except flags and placeholders."""
    text = found.string
    low, high = max(0, found.start() - _MANIFEST_DISTANCE), found.start() + _MANIFEST_DISTANCE
    nearby, indent = text[low:high], values.line_before(text, found.start())
    if indent.strip() or ("data:" not in nearby and "stringData:" not in nearby):
        return
    above = re.split(r"\n---|kind: |```", text[low : found.start()])[-1]
    below = re.split(r"\n---|\n *kind: |```", text[found.start() : high])[0]
    heading = re.compile(rf"(?m)^{indent}(?:data|stringData):[ \r]*$")
    for data in heading.finditer(text, found.start() - len(above), found.start() + len(below)):
        position = data.end()
        while line := re.compile(rf"\n{indent} +(?:([\w.-]+): +)?([^\n]*)").match(text, position):
            position = line.end()
            value = values.read(text, line.start(2))
            is_flag = value.text in ("true", "false") or len(value.text) < 4
            if line[1] and not is_flag and not values.is_placeholder(value.text):
                yield value


def _table(found: re.Match[str]) -> Iterator[Value]:
    """Yield the secret cells of a Markdown table: those under or beside a name such as "Password"."""
    text, cells = found.string, _cells(found)
    if not (rule := re.compile(r"\n *\|[ :|-]*-[ :|-]*\r?(?=\n)").match(text, found.end())):
        # Beside a variable's name stands its value. Beside a field's, as often its type.
        if len(cells) > 1 and _is_secret_cell(cells[0], cells[1], "config" if cells[0].text.isupper() else "free"):
            yield cells[1]
        return
    columns = [index for index, cell in enumerate(cells) if _kind_of_cell(cell)]
    position = rule.end()
    while columns and (row := re.compile(r"\n *\|(?![ :]*--)[^\n]{1,2000}").match(text, position)):
        position, below = row.end(), _cells(row)
        for index in columns:
            if index < len(below) and _is_secret_cell(cells[index], below[index], "config"):
                yield below[index]


def _cells(row: re.Match[str]) -> list[Value]:
    cells = []
    for cell in re.compile(r"\|((?:\\\||[^|])+)").finditer(row.string, row.start(), row.end()):
        content = cell[1].strip()
        if marked := re.fullmatch(r"(\*\*|`)(.+)\1", content):
            content = marked[2]
        cells.append(Value(cell.start(1) + cell[1].find(content), content))
    return cells


def _kind_of_cell(cell: Value) -> names.Kind | None:
    kind = names.kind(cell.text) if len(cell.text) < 60 and len(cell.text.split()) <= 3 else None
    return None if kind == "maybe_password" else kind


def _is_secret_cell(name: Value, value: Value, format: surrounding_syntax.Format) -> bool:
    if not (kind := _kind_of_cell(name)) or " " in value.text:
        return False
    if kind != "password" or (value.text.isalpha() and value.text.istitle()):  # such as "Database"
        format = "free"
    return classify.is_secret(name.text, value, format)


def _matched(found: re.Match[str]) -> Value:
    group = "secret" if "secret" in found.re.groupindex else 0
    return Value(found.start(group), found[group])


_BY_PLACE = (_token, _encoded_key, _password, _opaque, _cookies, _argument, _login_call, _manifest)
_BY_NAME = (_option, _assigned, _directive, _element, _entry, _call, _table)
_IN_PROSE = (prose.after_name, prose.before_name, prose.login_pair)
DETECTORS = {detector.__name__.lstrip("_"): detector for detector in (*_BY_PLACE, *_BY_NAME, *_IN_PROSE)}


def find_secrets(rule: SecretRule, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the span of each secret that one rule's matches between two positions lead to."""
    compiled, position = re.compile(rule.pattern), start
    while position < end and (found := compiled.search(text, position, end)):
        position = found.end()
        for value in DETECTORS[rule.detector](found):
            stop, is_in_match = value.end, found.start() <= value.start < found.end()
            is_cut = len(value.text) >= values.MAX_EXAMINED - 5 and not value.is_quoted and not is_in_match
            if is_cut and (rest := re.compile(r"[^\s\"'`]*").match(text, stop)):
                stop = rest.end()
            yield value.start, stop
            if is_cut:  # or each name inside a long value would have it read again
                position = max(position, stop)
