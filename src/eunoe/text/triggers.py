"""Find triggers: phrases such as "remember this:" that mark what follows as worth saving, in prompts and documents."""

import re
from typing import NamedTuple

from eunoe.text import fences, terms

_ORDER = (
    r"(?:remember(?: this| that)?(?: for (?:later|next time|the future))?|recuerda(?: esto)?"
    r"|record[aá] esto|lembre-se(?: disso)?|souviens-toi(?: de ceci)?|retiens ceci|merke? dir(?: das)?"
    r"|ricorda(?: questo)?|запомни(?: это)?|请?记住(?:这个)?|覚えて(?:おいて)?)"
)
_LABELS = {
    **dict.fromkeys(("lesson learned", "lesson learnt", "lessons learned", "key insight", "key takeaway"), "discovery"),
    **dict.fromkeys(("decision", "we decided"), "decision"),
    "preference": "preference",
}
# In a prompt these are about the task at hand, and would fill the store with orders that have been carried out.
_DOCUMENT_LABELS = dict.fromkeys(("note", "important", "learning", "gotcha"), "discovery")
_VERBS = ("decided", "chose", "switched", "migrated", "adopted")
_DECIDED = r"we(?:['’]ve| have)? (?:decided|chose|chosen|switched (?:to|from)|migrated (?:to|from)|adopted)"
_LEARNED = r"(?:i|we)(?:['’]ve| have)? (?:learned|learnt|discovered|reali[sz]ed)"
_LEAD_IN = r"(?:(?:ok|okay|so|and|also|btw|fyi|please|can you|could you|today|yesterday|in the end),? ){0,3}"
# After one of these, an order still opens the prompt.
_COURTESY = r"(?i)thanks|thank you|great|good|por favor|gracias|s.il te pla[iî]t|merci|danke|per favore|пожалуйста"
_MAX_OFFSET = 500  # characters: how far into a prompt a trigger may stand
_SHORT = 600  # characters: a longer prompt probably has something pasted
_MIN_WORDS = 2  # after the phrase: "we decided that" alone points at something else


class Capture(NamedTuple):
    """The text that a trigger marks, and the memory type that the trigger implies."""

    text: str
    type: str | None  # None leaves it to the wording
    is_order: bool = False  # keeping it is all that was asked


def find_in_prompt(prompt: str, phrases: str = "") -> Capture | None:
    """Return the text that a trigger near a prompt's start marks for saving, or None. `phrases` adds triggers."""
    opening, custom = prompt[:_MAX_OFFSET].lower(), _parse_phrases(phrases)
    # Looking for plain words first spares most prompts the compiling of a pattern.
    if (":" in opening or "：" in opening) and (capture := _labelled(prompt, _LABELS, custom)):
        return capture
    if any(word in opening for word in (*_VERBS, *custom)):
        first = fences.typed_prose(prompt)[0]
        if len(prompt) > _SHORT:
            first = first.partition("\n")[0][:_MAX_OFFSET]
        return next(iter(_sentences(first, custom)), None)
    return None


def uncaptured_text(prompt: str, capture: Capture) -> str:
    """Return the sentences of a prompt that are no part of what its trigger captured."""
    first, *rest = _split(capture.text.lower())
    kept = set(rest)
    others = [each for each in _split(prompt) if each.lower() not in kept and not each.lower().endswith(first)]
    return "\n".join(each for each in others if not each.endswith((":", "：")))  # a label over what was captured


def _split(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?]) |\n", text) if each.strip()]


def find_in_document(text: str, phrases: str = "") -> list[Capture]:
    """Return the passages of a document that triggers such as "Decision:" mark, outside fences and quotations."""
    prose = re.sub(r"(?m)^[ \t]*>.*", "", fences.blank(text))
    found, custom, labels = list[Capture](), _parse_phrases(phrases), _LABELS | _DOCUMENT_LABELS
    label = rf"\**(?:{_any_label(labels, custom)})\** ?[:：]"
    marker = r"(?:[-*+•]|\d+[.)]) +(?:\[[ xX]\] +)?"
    heading, breaks = "", rf"(?i)\n(?:\s*\n|(?=[ \t]*+(?:{label}|{marker}|#{{1,6}} )))"
    for block in re.split(breaks, prose):
        flat = " ".join(block.split())
        item = re.match(marker, flat)
        flat = re.sub(r"^\*\*([^*]+?)(?:\*\*:|:\*\*)", r"\1:", flat[item.end() :] if item else flat.lstrip("# "))
        if re.fullmatch(label, flat, re.IGNORECASE):  # it stands over a list
            heading = flat
            continue
        heading = heading if item else ""
        capture = _labelled(flat, labels, custom) or (heading and _labelled(f"{heading} {flat}", labels, custom))
        found += [capture] if capture else _sentences(flat, custom, _LEARNED)
    return found


def is_rule(lesson: str) -> bool:
    """Return whether a text is an instruction, by words such as "always" or "never" outside its quotations."""
    from eunoe.text import authorship

    modal = "always never must prefer only avoid don should siempre nunca prefiero sempre toujours jamais immer nie"
    words = terms.words(authorship.unquoted(lesson).strip()[:300])
    return not set(modal.split()).isdisjoint(words) or words[:1] in (["use"], ["do"], ["no"], ["usa"])


def _parse_phrases(setting: str) -> list[str]:
    return [phrase for each in setting.lower().split(",") if (phrase := " ".join(each.rstrip(" :：").split()))]


def _any_label(labels: dict[str, str], custom: list[str]) -> str:
    return "|".join([_ORDER, *map(re.escape, [*labels, *custom])])


def _labelled(text: str, labels: dict[str, str], custom: list[str]) -> Capture | None:
    """Return the text that a label such as "decision:" or "remember this:" marks for saving, with its type; or None."""
    pattern = rf"(?i)(?:^|\n|[.!?,] ){_LEAD_IN}({_any_label(labels, custom)})[ \u00a0\u202f]?[:：]"
    if not (found := re.search(pattern, text[:_MAX_OFFSET])):
        return None
    from eunoe.text import authorship  # most prompts have no label

    before, after = text[: found.start()], text[found.end() :]
    opens = not before or bool(re.fullmatch(_COURTESY, before))
    if not opens and (len(text) > _SHORT or "\n" in before or any(sign in before for sign in '"“>`:')):
        return None
    if after.rstrip().endswith("?") and "\n" not in after and " you " not in found[0].lower():
        return None  # "remember: which port was it?"
    type = labels.get(found[1].lower())
    kept = after.strip() if opens and not type else _paragraph(after)
    if type == "preference" and (before.strip() or len(authorship.unquoted(kept).split()) < _MIN_WORDS):
        return None  # it would be a rule, and a pasted setting or mail has such lines too
    return Capture(kept, type, is_order=not type) if any(map(str.isalnum, kept)) else None


def _paragraph(after: str) -> str:
    """Return the paragraph that follows a label, with the lists and code that belong to it."""
    is_block = after.lstrip(" ").startswith("\n")  # the label stands on a line of its own, over all that follows
    kept, text, start = list[str](), after.strip(), 0
    edges = fences.typed_edges(text)[::-1]
    for separator in re.finditer(r"\n(?:[ \t]*+\n)+|\Z", text):
        while edges and edges[-1] <= start:
            edges.pop()
        paragraph, is_fenced = text[start : separator.start()], len(edges) % 2 == 1
        goes_on = is_block or is_fenced or re.match(r"[-*] |\d+[.)] ", paragraph)
        if kept and not (goes_on or kept[-1].endswith(":")):
            break
        kept.append(paragraph)
        start = separator.end()
    return "\n\n".join(kept)


def _sentences(text: str, custom: list[str], learned: str = "(?!)") -> list[Capture]:
    """Return the statements that open with a trigger such as "we decided". Questions and conditions are skipped."""
    own = "|".join(map(re.escape, custom)) or "(?!)"
    pattern, found = rf"(?i){_LEAD_IN}((?:({_DECIDED})|{learned}|{own})(?!\w)(.*))", []
    for sentence in re.split(r"(?<=[.!?])(?<!\.\w\.)(?<! vs\.)\s+|\n", text):
        if sentence.count('"') % 2 or sentence.rstrip().endswith((":", ">")):  # what follows is somebody else's
            break
        match = re.match(pattern, sentence.strip())
        if match and not match[3].endswith("?") and len(match[3].split()) >= _MIN_WORDS:
            found.append(Capture(match[1][0].upper() + match[1][1:], "decision" if match[2] else None))
    return found
