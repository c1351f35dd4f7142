"""Whether an edit is made, waits for the user, or is refused. Nothing that a model says of an edit counts here."""

from typing import NamedTuple

from msgspec.structs import replace

from eunoe.errors import Invalid
from eunoe.files import paths
from eunoe.hosts.said import USER
from eunoe.memories import kinds, verdicts
from eunoe.memories.read import Memory
from eunoe.reflect import edits, wording
from eunoe.reflect.briefs import Brief
from eunoe.reflect.edits import Correct, Edit, File, Judge, Merge, New
from eunoe.settings import Settings

MEMORY = "memory"  # as the speaker of a quote
# Shares of a text's subject, set by hand: a paraphrase keeps well over the first, and a faithful rule over the second.
_SAID, _SAID_BY_USER, _KEPT_IN_MERGE = 0.25, 0.5, 0.5
_WHOSE = {"user": "your own", "import": "imported", "teammate": "a teammate's"}


class Ruling(NamedTuple):
    edit: Edit | None
    state: str  # applied (as it is to be), waiting or refused
    why: str = ""  # never a piece of the edit
    speaker: str = ""
    memories: tuple[Memory, ...] = ()
    is_baseless: bool = False  # it tells against the model, and not just against this edit


class _Baseless(Invalid):
    pass


class _Source(NamedTuple):
    speaker: str
    text: str  # of the turn or the memory
    own: str  # the user's own words in that turn, if the quote is among them


def rule_on(proposed: list[Edit | None], brief: Brief, chosen: Settings) -> list[Ruling]:
    rulings, seen = [], set()
    for place, edit in enumerate(proposed):
        if edit is None:
            rulings.append(Ruling(None, "refused", "It is not in the form of an edit.", is_baseless=True))
        elif (same := edits.stored(replace(edit, quote=""))) not in seen:
            too_many = Ruling(edit, "refused", f"One answer may make {edits.MOST} edits.")
            rulings.append(ruling := too_many if place >= edits.MOST else _rule(edit, brief, chosen))
            seen |= set() if ruling.state == "refused" else {same}
    return rulings


def _rule(edit: Edit, brief: Brief, chosen: Settings) -> Ruling:
    speaker = ""
    try:
        touched = _touched(edit, brief)
        source = _source(edit, brief, touched)
        speaker, edit = source.speaker, _within_its_evidence(edit, source)
        doubts = [_support(edit, brief, touched, source), _authority(edit, brief, touched, source)]
    except Invalid as error:
        return Ruling(edit, "refused", str(error), speaker, is_baseless=isinstance(error, _Baseless))
    why = next(filter(None, doubts), "reflect_apply is approve." * (chosen.reflect_apply == "approve"))
    return Ruling(edit, "waiting" if why else "applied", why, speaker, tuple(touched))


def _touched(edit: Edit, brief: Brief) -> list[Memory]:
    ids = [edit.id] if isinstance(edit, Correct) else list(dict.fromkeys(edit.ids)) if isinstance(edit, Merge) else []
    if isinstance(edit, Judge):
        if not (pair := brief.pairs.get(edit.pair)):
            raise _Baseless("The model was shown no such pair.")
        ids = [pair.from_id, pair.to_id]
    if not set(ids) <= set(brief.memories):
        raise _Baseless("The model was shown no such memory.")
    touched = [brief.memories[id] for id in ids]
    if isinstance(edit, Merge) and (len(ids) < 2 or len({(each.scope, each.project_id) for each in touched}) > 1):
        raise Invalid("A merge takes two or more memories of one scope.")
    if isinstance(edit, Merge) and brief.cut & set(ids):
        raise Invalid("The model saw only a part of one of these memories.")
    return touched


def _source(edit: Edit, brief: Brief, touched: list[Memory]) -> _Source:
    if not wording.is_quotable(edit.quote):
        raise _Baseless("Its quote is too short to show anything.")
    holders = [turn for turn in brief.turns if wording.holds(turn.text, edit.quote)]
    for turn in holders:
        if turn.speaker == USER and wording.holds(own := wording.own_words(turn.whole), edit.quote):
            return _Source(USER, turn.text, own)
    if holders:
        return _Source(holders[0].speaker, holders[0].text, "")
    if isinstance(edit, Merge | Judge) and any(wording.holds(_text(each), edit.quote) for each in touched):
        return _Source(MEMORY, edit.quote, "")
    raise _Baseless("Its quote is not in the conversation.")


def _within_its_evidence(edit: Edit, source: _Source) -> Edit:
    """What an agent saw is a fact about this project at most: it may have come from any tool or page."""
    if isinstance(edit, Judge):
        return replace(edit, verdict=verdicts.known(edit.verdict))
    if isinstance(edit, File):
        return replace(edit, path=paths.clean(edit.path))
    if not isinstance(edit, New):
        return edit
    type, scope = kinds.known_type(edit.type) or kinds.DEFAULT_TYPE, edit.scope.strip().lower()
    if type == kinds.SUMMARY or (type == "pattern" and not source.own):
        type = kinds.DEFAULT_TYPE
    return replace(edit, type=type, scope=scope if source.own and scope in kinds.SCOPES else "project")


def _support(edit: Edit, brief: Brief, touched: list[Memory], source: _Source) -> str:
    """A true quote must not carry an untrue text. Returns a doubt, if there is one."""
    claim, kept = _claim(edit), " ".join(map(_text, touched))
    known = " ".join([*(turn.text for turn in brief.turns), kept, _replaced(edit)])
    if not wording.has_literals_of(known, f"{_label(edit)} {claim}"):
        raise _Baseless("It has a name, a number or a command that nobody said.")
    if isinstance(edit, New | Merge) and not wording.subject(claim):
        raise _Baseless("Its text says nothing.")
    if isinstance(edit, Merge) and any(
        _share(each.content, f"{edit.title} {claim}") < _KEPT_IN_MERGE for each in touched
    ):
        raise Invalid("It leaves out much of one of these memories.")
    # Of a translation, only names, numbers and kindred words can be compared.
    is_translation = wording.is_translation(claim, source.text)
    evidence = wording.stems(wording.in_its_sentence(edit.quote, source.text) if is_translation else edit.quote)
    is_said = _share(claim, known) >= _SAID or (is_translation and len(wording.subject(claim) & evidence) > 1)
    if not is_said and (not isinstance(edit, Correct) or len(wording.subject(claim)) > 2):
        if not (is_translation or isinstance(edit, Correct)):
            raise _Baseless("Its text is not what was said.")
        return "Its words are not the conversation's."
    about = wording.subject(f"{claim} {_replaced(edit)} {kept}")
    return "" if about & evidence else "Its quote is about something else."


def _authority(edit: Edit, brief: Brief, touched: list[Memory], source: _Source) -> str:
    """Who may say this. Returns why the user must approve it, if so."""
    lost = _losers(edit, touched)
    is_rule = any(each.type in kinds.RULES for each in lost) or (isinstance(edit, New) and edit.type in kinds.RULES)
    is_rule |= isinstance(edit, File) and paths.is_pinned(edit.path)
    if is_rule and not source.own and source.speaker != MEMORY:
        raise Invalid("Only the user's own words can make or change a rule.")
    for memory in lost:
        if memory.pinned or memory.origin in _WHOSE:
            return f"#{memory.id} is {_WHOSE.get(memory.origin, 'pinned')}."
    if is_rule:
        return _doubt_of_rule(edit, brief, source) if source.own else "It changes a rule, on a memory's word alone."
    is_wide = any(not each.project_id for each in lost) or (isinstance(edit, File) and not paths.area(edit.path).kind)
    if is_wide and not source.own:
        return "It reaches every project, and the user did not say it."
    if isinstance(edit, Judge) and lost and source.speaker == MEMORY and lost[0].updated_at > _other(touched, lost):
        return "It puts the older memory over the newer, and nothing that was said does."
    return ""


def _doubt_of_rule(edit: Edit, brief: Brief, source: _Source) -> str:
    if not wording.holds(wording.surely_typed(source.own), edit.quote):
        return "Its quote is deep in a long prompt, and may have been pasted."
    if not wording.is_asserted(edit.quote, source.own):
        return "It is a rule, and the user only asked or cited that."
    own = " ".join([wording.surely_typed(source.own), _replaced(edit)])
    claim, whole = _claim(edit), f"{_label(edit)} {_claim(edit)}"
    if _replaced(edit) and not wording.stems(claim):
        return "It takes a rule away."
    others = " ".join(
        [*(turn.text for turn in brief.turns), *map(_text, brief.memories.values()), *brief.files.values()]
    )
    typed = " ".join(wording.surely_typed(wording.own_words(t.whole)) for t in brief.turns if t.speaker == USER)
    borrowed = (wording.subject(whole) & wording.stems(others)) - wording.stems(f"{own} {typed}")
    if _share(claim, own) < _SAID_BY_USER and wording.is_translation(claim, own):
        return "It is a rule, and a translation cannot be checked."
    if borrowed or _share(claim, own) < _SAID_BY_USER or not wording.has_literals_of(own, whole):
        return "It is a rule, and says more than the user did."
    keeps_sign = isinstance(edit, Judge) or (
        _replaced(edit) and wording.denies(_replaced(edit)) == wording.denies(claim)
    )
    if not keeps_sign and wording.denies(claim) != wording.denies(wording.in_its_sentence(edit.quote, source.own)):
        return "It is a rule, and only one of it and its quote says not."
    return ""


def _losers(edit: Edit, touched: list[Memory]) -> list[Memory]:
    """The memories whose text would no longer be seen."""
    if not isinstance(edit, Judge):
        return touched
    if edit.verdict == "supersedes" and edit.winner not in [each.id for each in touched]:
        raise Invalid("It does not say which of the two is right.")
    return [each for each in touched if edit.verdict == "supersedes" and each.id != edit.winner]


def _other(touched: list[Memory], lost: list[Memory]) -> float:
    return next(each.updated_at for each in touched if each not in lost)


def _share(claim: str, known: str) -> float:
    wanted = wording.subject(claim)
    return len(wanted & wording.stems(known)) / len(wanted) if wanted else 1


def _claim(edit: Edit) -> str:
    return edit.content if isinstance(edit, New | Merge) else "" if isinstance(edit, Judge) else edit.new


def _label(edit: Edit) -> str:
    return edit.description if isinstance(edit, File) else "" if isinstance(edit, Judge) else edit.title


def _replaced(edit: Edit) -> str:
    return edit.old if isinstance(edit, Correct | File) else ""


def _text(memory: Memory) -> str:
    return f"{memory.title}\n{memory.content}"
