"""Reading the words around a mention for cues: that it was removed, is only planned, or has some value."""

import re
from typing import Literal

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
    r"(?:removed|deleted|dropped|replaced|renamed|gone|elimin|borr|entfernt)|\W{0,3}\s*no longer exists?"
)
_CLAUSE_ENDS = (
    r"(?i)[.;!?]\s|\n|→|[-=]>\s|,\s(?:use|keep|call|we|it|now|then)\b"
    r"|\s(?:with|by|to|in|for|from|and (?:added|now)|but|because|so|after|before|when|if|unless|until|via|using"
    r"|con|por|en|de|par|durch)\s"
)
_FORBIDS = r"(?:never|not|n['’]t|nunca|no|jamais|pas|nicht|nie)\s"

_NUMBER = r"-?\d[\d_]*+(?:\.\d+)*+(?![\w-]|\s*[*×]|,\d{3})"
_VALUE = rf"""{_NUMBER}|(?i:true|false|none|null)\b|"[^"\n]{{1,80}}"|'[^'\n]{{1,80}}'"""
_IS = (
    r"""["']?\s*[:=]\s*|\s+\((?=[^\s)]+\))"""
    r"|(?: in \S+)?,?\s+(?:is(?: now| set to)?|(?:set|defaults) to|equals|es|é|est|ist)\s+"
)
_HYPOTHETICAL = r"(?i)\b(?:if|when|unless|with|without|set|pass|export|overrid\w+|tests?|si|cuando|con|wenn)\b"

Tense = Literal["holds", "removed", "planned"]


def tense(text: str, start: int, end: int) -> Tense:
    """Return whether the text says that the mention at `start:end` holds now, was removed or is planned."""
    before, after = text[max(0, start - 200) : start], text[end : end + 100]
    if _is_removed(before, after):
        return "removed"
    return "planned" if re.search(rf"(?i)\b(?:{_PLANNED})\b", _last_sentence(before)) else "holds"


def stated_value(text: str, end: int) -> str:
    """Return the value that a text states for the name ending at `end`, such as 30 in "TIMEOUT is 30"; or ""."""
    stated = re.match(rf"\**(?:{_IS})[`*]*({_VALUE})", text[end : end + 160])
    return stated[1] if stated else ""


def is_hypothetical(text: str, start: int) -> bool:
    """Return whether a mention is hypothetical, as in "when `DEBUG` is true", and so claims no value."""
    return bool(re.search(_HYPOTHETICAL, _last_sentence(text[max(0, start - 200) : start])))


def _is_removed(before: str, after: str) -> bool:
    clause = re.split(_CLAUSE_ENDS, re.sub(r"`[^`\n]*`", "x", before))[-1]
    if re.search(r"\d (?:removed|drop(?:ped|s)|renamed|replaced)\b", clause):  # a library's release did, not its writer
        return False
    becomes = r"\W{0,3}\s*(?:→|->\s)|`? to\b" if re.search(r"(?i)\bchanged `?$", clause) else r"\W{0,3}\s*(?:→|->\s)"
    if successor := re.match(becomes, after):  # another name takes its place, but another value does not
        return not re.match(rf"\s*`?(?:{_VALUE})", after[successor.end() :])
    if re.match(f"(?i){_WAS_REMOVED}", after[:60]):
        return True
    if re.search(r", `?$", clause) and re.match(r" (?:is|now|[a-z]{3,}s)\b", after):  # it starts a clause of its own
        return False
    cue = rf"(?i)(?:\b|(?=n['’]t))({_FORBIDS})??\b(?:{_REMOVED})\b"
    last = re.search(rf"{cue}\W*$", before[-60:]) or re.search(cue, clause)  # "switched from" has ended its clause
    return bool(last and not last[1])


def _last_sentence(before: str) -> str:
    return str(re.split(r"[.!?]\s|\n", before)[-1])
