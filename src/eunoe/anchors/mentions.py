"""What a text may be citing. Nothing here looks at the code: most mentions will match nothing, and are dropped."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_MOST = 300  # of one text
_LONGEST = 200

_PART = r"(?:[\w.@+$-]|\([\w.@-]+\)(?=/)|\[{1,2}[\w.-]+\]{1,2}|\{[\w.,/-]+\})++"
_PATH = rf"(?<![\w/\\.:-])(?:[A-Za-z]:|~)?[\\/]?{_PART}(?:[\\/]{{1,2}}{_PART})*+[\\/]?"
_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*+)*+"
_LOOKS_LIKE_CODE = r"[a-z][A-Z]|[A-Za-z]_|_[A-Za-z]|[A-Z]{2}[a-z]{2}|\w{2}(?:\.|::|#|->)\w{2}|\(\)$"
_VALUE = r"""-?\d[\d_]*(?:\.\d+)*(?![\w-])|(?i:true|false|none|null)\b|"[^"\n]{1,80}"|'[^'\n]{1,80}'"""
_IS = r"(?:\s*[:=]\s*|\s+\(|,?\s+(?:is(?: now| set to)?|(?:set|defaults) to|equals|es|é|est|ist)\s+)"
_VERSION = r"(?<![\w@/.-])(@?[A-Za-z][\w./-]*+)`?(?:@|\s*[=~>]=\s*|\"?: \"|\s+(?:at |version )?)`?[v^~]?(\d+(?:\.\d+)*)"

# What comes before, or after, something that a text says is gone or is only to come.
_REMOVED = (
    r"remov(?:ed|e|ing)|delet(?:ed|e|ing)|dropp(?:ed|ing)|drop|replac(?:ed|e|ing)|renam(?:ed|e|ing)|no (?:longer|more)"
    r"|instead of|formerly|previously|used to|the old|got rid of|(?:moved|migrated|switched|changed)(?: \S+){0,3} from"
    r"|elimin[aeé]\w*|borr[aeé]\w*|quit[aeé]\w*|reemplaz\w+|reemplacé|removi\w*|ya no|en (?:vez|lugar) de|supprim\w+"
    r"|remplac\w+|entfernt|statt"
)
_PLANNED = r"will|plan(?:s|ned|ning)?|todo|going to|should|propos\w+|next steps?|pendiente|vamos a|hay que"
_WAS_REMOVED = (
    r"\W{0,3}\s*(?:\w+ ){0,2}?(?:(?:was|were|is|are|has been|have been|will be|fue|se|wurde) (?:now )?|\()"
    r"(?:removed|deleted|dropped|replaced|renamed|gone|elimin|borr|entfernt)|\W{0,3}\s*(?:no longer exists?|→|->\s)"
)
_CLAUSE_ENDS = r"[.;!?]\s|\n|→|\s(?:with|by|to|in|for|from|and (?:added|now)|but|because|so|con|por|en|de|par|durch)\s"

_DONE = (
    r"fix(?:ed)?|added|implemented|removed|replaced|moved|changed|updated|refactored|migrated|renamed|created|wrapped"
    r"|split|separated|switched|disabled|enabled|adjusted|modified|integrated|resolved|restored|bumped|incremented"
    r"|(?:agreg|arregl|corr[ei]g|implement|añad|cambi|elimin|actualiz)(?:u?é|[óí]|ió|[ai]d[oa]s?)|corrigé|ajouté|behoben"
)
_FAULT = r"found|missing|mismatch|bug|broken|fails?|debt|leaks?|race|todo|detect\w+|fallo|falla|falta|deuda|fehler"

Tense = Literal["holds", "removed", "planned"]


class Mention(NamedTuple):
    kind: Literal["path", "name", "quote", "version", "commit", "script"]
    text: str
    start: int  # in the text
    tense: Tense
    value: str = ""  # that the text gives it; for a path, a line; for a script, the file that should have it
    is_marked: bool = False  # it stands in backticks, or is written as a call

    @property
    def name(self) -> str:
        """The last part of `Cart.add`."""
        return re.split(r"\.|::|#|->", self.text)[-1]

    @property
    def longest_word(self) -> str:
        return str(max(re.findall(r"\w+", self.text), key=len, default=""))

    @property
    def is_distinctive(self) -> bool:
        """Enough to look for in a whole repository."""
        if self.kind == "quote":
            return len(self.text) > 9 and len(self.longest_word) > 3
        return len(self.text) > 3 and (self.is_marked or bool(re.search(r"[a-z][A-Z]|\w_\w|\w\W+\w", self.text)))


def find(text: str) -> list[Mention]:
    """Each once. One that the text anywhere calls removed is removed; a plan counts only if nothing else is said."""
    found: dict[tuple[str, str], Mention] = {}
    for mention in _all(re.sub(r"\w{2,12}://\S+", lambda url: " " * len(url[0]), text)):
        key = mention.kind, mention.text
        if not (first := found.get(key)):
            found |= {key: mention} if len(found) < _MOST and len(mention.text) <= _LONGEST else {}
            continue
        tenses = (first.tense, mention.tense)
        found[key] = first._replace(
            tense="removed" if "removed" in tenses else "holds" if "holds" in tenses else "planned",
            value=first.value or mention.value,
            is_marked=first.is_marked or mention.is_marked,
        )
    return list(found.values())


def tells_of_work(text: str) -> bool:
    """Its title or first words say that something was done."""
    return bool(re.search(rf"(?i)\b(?:{_DONE})\b", re.sub(r"\d \w+", "", text[:200])))


def reports_a_fault(text: str) -> bool:
    """One that was left as it is, so that any change to what it names may be the fix."""
    return bool(re.search(rf"(?i)\b(?:{_FAULT})\b", text[:200])) and not tells_of_work(text)


def _all(text: str) -> Iterator[Mention]:
    rest = list(text)  # with paths blanked, so that their parts are not taken for names
    for found in re.finditer(_PATH, text):
        written = found[0].rstrip(".")
        if re.search(r"[\\/]|\.[A-Za-z]\w{0,9}$|^[A-Z]\w+file$", written):
            lines = re.match(
                r"(?::|#L|`?,? \(?(?:at )?(?:lines?|l[ií]neas?) )(\d{1,6})", text[found.start() + len(written) :][:30]
            )
            tense = _tense(text, *found.span())
            yield from (
                Mention("path", each, found.start(), tense, lines[1] if lines else "") for each in _expand(written)
            )
            if re.search(r"[\\/].*(?:[\\/]|\.\w+$)", written):
                rest[found.start() : found.end()] = " " * len(found[0])
    for found in re.finditer(_VERSION, text):
        yield Mention("version", found[1], found.start(), _tense(text, *found.span()), found[2])
    for found in re.finditer(r"(?<![\w#/-])(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}(?![\w-])", text):
        yield Mention("commit", found[0], found.start(), _tense(text, *found.span()))
    for found in re.finditer(
        r"(?m)\b(?:npm|pnpm|yarn|bun) run \w[\w:-]*+|(?:(?<=`)|^\$? ?)make \w[\w-]*+(?=`|$| +#)", text
    ):
        holder = "package.json" if " run " in found[0] else "Makefile"
        yield Mention("script", found[0].strip("$ "), found.start(), _tense(text, *found.span()), holder)
    yield from _quotes(text)
    for found in re.finditer(rf"(?<![\w$.-])(`?)({_NAME})(\(\))?(`?)", "".join(rest)):
        is_marked = bool(found[3] or (found[1] and found[4]))
        if is_marked or re.search(_LOOKS_LIKE_CODE, found[2]) or (found[1] and text.startswith("(", found.end())):
            stated = re.match(rf"{_IS}[`*]*({_VALUE})", text[found.end() : found.end() + 120])
            tense = _tense(text, *found.span())
            yield Mention("name", found[2], found.start(2), tense, stated[1] if stated else "", is_marked)


def _quotes(text: str) -> Iterator[Mention]:
    """Code in backticks or fences, a sentence in double quotes, and a bare word such as `max-age-60`."""
    for block in re.finditer(r"(?ms)^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", text):
        for line in re.finditer(r"(?m)^[ \t]*\+?[ \t]*([^\s-][^\n]{15,})", block[1]):
            yield Mention("quote", line[1].strip(), block.start(1) + line.start(), _tense(text, block.start(), 0))
    pattern = (
        r"""(?<!`)`([^`\n]{2,})`|(?<![\w=(])"(\w[^"\n]*? [^"\n]+? [^"\n]+)"|(?<![\w`/.-])([a-z]+-[\w.-]*\d)\b(?![/-])"""
    )
    for found in re.finditer(pattern, text):
        if not re.fullmatch(rf"{_NAME}(?:\(\))?", quoted := found[found.lastindex or 0].strip()):
            yield Mention("quote", quoted, found.start(), _tense(text, *found.span()), is_marked=bool(found[1]))


def _expand(path: str) -> list[str]:
    """`src/{a,b}.ts`."""
    if braces := re.fullmatch(r"([^{]*)\{([^}]*)\}([^{]*)", path):
        return [braces[1] + each + braces[3] for each in braces[2].split(",")[:20]]
    return [path]


def _tense(text: str, start: int, end: int) -> Tense:
    before = text[max(0, start - 200) : start]
    clause = re.split(_CLAUSE_ENDS, re.sub(r"`[^`\n]*`", "x", before), flags=re.IGNORECASE)[-1]
    if re.search(r"\d (?:removed|drop(?:ped|s)|renamed|replaced)\b", clause):  # a library's release did, not its writer
        return "holds"
    if re.search(r"(?i)\bchanged $", clause.rstrip("`x")) and re.match(r"[^`\n]{0,99}`? to\b", text[end - 1 :]):
        return "removed"
    is_source = re.search(rf"(?i)\b(?:{_REMOVED})\W*$", before[-60:])  # "switched from", where the clause has ended
    if (
        is_source
        or re.search(rf"(?i)\b(?:{_REMOVED})\b", clause)
        or re.match(f"(?i){_WAS_REMOVED}", text[end : end + 60])
    ):
        return "removed"
    return "planned" if re.search(rf"(?i)\b(?:{_PLANNED})\b", re.split(r"[.!?]\s|\n", before)[-1]) else "holds"
