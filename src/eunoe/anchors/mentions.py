"""Extracting what a text may be citing, without looking at the code. Most mentions will match nothing."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import Literal, NamedTuple

from eunoe.anchors import mention_cues
from eunoe.anchors.mention_cues import Tense
from eunoe.text import fences

_MAX_MENTIONS = 300  # of one text
_MAX_REPEATED = 1500  # of one kind, counting each time that one is written
_MAX_LENGTH = 200

_PART = r"(?:[\w.@+$-]|\([\w.@-]+\)(?=/)|\[{1,2}[\w.-]+\]{1,2}|\{[\w.,/-]+\})++"
_PATH = rf"(?<![\w/\\.-])(?:[A-Za-z]:|~)?[\\/]?{_PART}(?:[\\/]{{1,2}}{_PART})*+[\\/]?"
_AT_LINE = r"(?::|#L|`?,? \(?(?:at )?(?:lines?|l[ií]neas?) )(\d{1,6})"
_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*+)*+"
_LOOKS_LIKE_CODE = r"[a-z][A-Z]|[A-Za-z]_|_[A-Za-z]|[A-Z]{2}[a-z]{2}|\w{2}(?:\.|::|#|->)\w{2}"
_IS_CALLED = r"\((?!e?s\))"  # and not "file(s)"
_IS_CODE = r" (?:function|method|class|component|hook|struct|constant)\b"
_IS_PLACED = r" in `?[\w./\\-]+\.[a-z]"
_VERSION = (
    r"(?<![\w@/.-])(?!(?i:version)\b)(@?[A-Za-z][\w./-]*+)`?"
    r"(?:[@:](?=\d+\.)|@|\s*[=~>]=\s*|\"?: \"|\s+(?:at |version |is pinned (?:to|at) )?)`?[v^~]?(\d+(?:\.\d+)*)"
)
_COMMIT = r"(?<![\w#/-])(?=\d*+[a-f])(?=[a-f]*+\d)[0-9a-f]{7,40}(?![\w-])"
_SCRIPT = (
    r"(?m)\b(?:npm|pnpm|yarn|bun) (?:run \w[\w:-]*+|\w++:\w[\w:-]*+)"
    r"|(?:(?<=`)|^\$? ?)make \w[\w-]*+(?=`|$| +#)|(?<=[Rr]un )make \w[\w-]*+"
)
_QUOTED = (
    r"(?<!`)`([^`\n]{2,})`"
    r"""|(?<![\w=(])"(\w[^"\n ]*+ [^"\n ]++ [^"\n]++)\""""
    r"|(?<![\w`/.-])([a-z]+-[\w.-]*\d)\b(?![/-])"
)
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"  # scripts whose words touch the code among them

_DONE = (
    r"fix(?:ed)?|added|implemented|removed|replaced|moved|changed|updated|refactored|migrated|renamed|created|wrapped"
    r"|split|separated|switched|disabled|enabled|adjusted|modified|integrated|resolved|restored|bumped|incremented"
    r"|(?:agreg|arregl|corr[ei]g|implement|añad|cambi|elimin|actualiz)(?:u?é|[óí]|ió|[ai]d[oa]s?)|corrigé|ajouté|behoben"
)
_FAULT = r"found|missing|mismatch|bug|broken|fails?|debt|leaks?|race|todo|detect\w+|fallo|falla|falta|deuda|fehler"


class Mention(NamedTuple):
    """A piece of a text that may refer to code."""

    kind: Literal["path", "name", "quote", "version", "commit", "script"]
    text: str
    start: int  # in the text
    tense: Tense
    value: str = ""  # the value that the text states; for a path, a line; for a script, the file that should have it
    is_marked: bool = False  # it stands in backticks, or is written as a call
    is_plain: bool = False  # it may be a mere word, and counts only as a definition or as a setting with its value
    is_hypothetical: bool = False  # its value is hypothetical

    @property
    def name(self) -> str:
        """The last part of a qualified name: `add` in `Cart.add`."""
        return re.split(r"\.|::|#|->", self.text)[-1]

    @property
    def longest_word(self) -> str:
        return str(max(re.findall(r"\w+", self.text), key=len, default=""))

    @property
    def is_distinctive(self) -> bool:
        """Whether the mention is long or code-like enough to search a whole repository for."""
        if self.kind == "quote":
            return len(self.text) > 9 and len(self.longest_word) > 3
        if self.is_plain:
            return len(self.text) > 3 and bool(self.value) and (self.text.isupper() or "-" in self.text)
        return len(self.text) > 3 and (self.is_marked or bool(re.search(r"[a-z][A-Z]|\w_\w|\w\W+\w", self.text)))


def find(text: str) -> list[Mention]:
    """Return the paths, names, quotes, versions, commits and scripts that a text mentions, each once."""
    text = re.sub(r"\w{2,12}://\S+", lambda url: " " * len(url[0]), text.replace("\xa0", " "))
    readings = dict.fromkeys([text, re.sub(_UNSPACED, " ", text)])
    kinds = (kind(each) for each in readings for kind in (_paths, _commits_scripts_and_versions, _quotes, _names))
    found: dict[tuple[str, str], Mention] = {}
    for mention in chain.from_iterable(islice(each, _MAX_REPEATED) for each in kinds):
        if 0 < len(mention.text) <= _MAX_LENGTH:  # a quotation of an unspaced script is blank in the second reading
            key = mention.kind, mention.text
            found[key] = _merge(found[key], mention) if key in found else mention
    return sorted(found.values(), key=lambda each: each.is_plain)[:_MAX_MENTIONS]


def describes_work(text: str) -> bool:
    """Return whether a text's first words say that something was done."""
    return bool(re.search(rf"(?i)\b(?:{_DONE})\b", re.sub(r"\d \w+", "", text[:200])))


def reports_a_fault(text: str) -> bool:
    """Return whether a text's first words report an unfixed bug, so that any change to what it names may be the fix."""
    return bool(re.search(rf"(?i)\b(?:{_FAULT})\b", text[:200])) and not describes_work(text)


def _merge(first: Mention, again: Mention) -> Mention:
    tenses, valued = (first.tense, again.tense), first if first.value else again
    return first._replace(
        tense="removed" if "removed" in tenses else "holds" if "holds" in tenses else "planned",
        value=valued.value,
        is_marked=first.is_marked or again.is_marked,
        is_plain=first.is_plain and again.is_plain,
        is_hypothetical=valued.is_hypothetical,
    )


def _paths(text: str) -> Iterator[Mention]:
    for found in re.finditer(_PATH, text):
        written = found[0].rstrip(".")
        if re.search(r"[\\/]|\.[A-Za-z]\w{0,9}$|^[A-Z]\w+file$", written):
            end, tense = found.start() + len(written), mention_cues.tense(text, *found.span())
            line = re.match(_AT_LINE, text[end : end + 30])
            braces = re.fullmatch(r"([^{]*)\{([^}]*)\}([^{]*)", written)  # `src/{a,b}.ts`
            for path in [braces[1] + each + braces[3] for each in braces[2].split(",")[:20]] if braces else [written]:
                yield Mention("path", path, found.start(), tense, line[1] if line else "")


def _commits_scripts_and_versions(text: str) -> Iterator[Mention]:
    for found in re.finditer(_COMMIT, text):
        yield Mention("commit", found[0], found.start(), mention_cues.tense(text, *found.span()))
    for found in re.finditer(_SCRIPT, text):
        command = found[0].strip("$ ")
        file = "Makefile" if command.startswith("make") else "package.json"
        yield Mention("script", command, found.start(), mention_cues.tense(text, *found.span()), file)
    for found in re.finditer(_VERSION, text):
        yield Mention("version", found[1], found.start(), mention_cues.tense(text, *found.span()), found[2])


def _quotes(text: str) -> Iterator[Mention]:
    """Yield code in backticks or fences, sentences in double quotes, and bare words such as `max-age-60`."""
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    for fence in fences.find(lines):
        tense = mention_cues.tense(text, offsets[fence.start], offsets[fence.start])
        for number in range(fence.start + 1, fence.code_stop):
            if code := re.match(r"[ \t]*+\+?[ \t]*+([^\s-].{15,})", lines[number]):
                yield Mention("quote", code[1].strip(), offsets[number], tense)
    for found in re.finditer(_QUOTED, text):
        quoted = found[found.lastindex or 0].strip()
        if not re.fullmatch(rf"{_NAME}(?:\(\))?", quoted):
            yield Mention(
                "quote", quoted, found.start(), mention_cues.tense(text, *found.span()), is_marked=bool(found[1])
            )


def _names(text: str) -> Iterator[Mention]:
    def blank(path: re.Match[str]) -> str:
        """Blank a path, so that its parts are not taken for names."""
        is_path = len(re.findall(r"[\\/]", path[0])) > 1 or re.search(r"[\\/][^\\/]*\.\w+\.*$", path[0])
        return " " * len(path[0]) if is_path else path[0]

    rest = re.sub(r"\(\*(\w+)\)\.", r"   \1.", re.sub(_PATH, blank, text))  # Go writes `(*Server).Start`
    for found in re.finditer(rf"(?<![\w$.-])(`?)({_NAME})(\(\))?(`?)", rest):
        if mention := _name(text, found):
            yield mention
    for found in re.finditer(r"(?<![\w$.-])(`?)([a-z][\w.]*+(?:-[a-z]\w*+)++)()(`?)", rest):  # a key: `line-length`
        if (mention := _name(text, found)) and mention.value:
            yield mention._replace(is_plain=True)


def _name(text: str, found: re.Match[str]) -> Mention | None:
    opening, name, brackets, closing = found.groups()
    start, after = found.start(2), text[found.end() : found.end() + 100]
    is_tag = text.endswith("<", 0, start) and name[0].isupper()
    is_marked = bool(brackets or (opening and closing) or is_tag or re.match(_IS_CALLED, after))
    is_plain = not (is_marked or re.search(_LOOKS_LIKE_CODE, name))
    value = mention_cues.stated_value(text, found.end())
    if is_plain and (len(name) < 4 or not (value or name.isupper() or re.match(f"{_IS_CODE}|{_IS_PLACED}", after))):
        return None
    tense, is_hypothetical = (
        mention_cues.tense(text, *found.span()),
        bool(value) and mention_cues.is_hypothetical(text, start),
    )
    return Mention("name", name, start, tense, value, is_marked, is_plain, is_hypothetical)
