"""The amygdala: a model tags what the user has said since the last heartbeat, and code decides what is escalated."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

from eunoe import clock
from eunoe.assistant import state, wording
from eunoe.assistant.bus import Mail, cortex_of
from eunoe.assistant.parts import Parts
from eunoe.briefing import prompts
from eunoe.history.browse import Turn
from eunoe.hosts.said import USER
from eunoe.text import display

_URGENT, _SURE = 0.75, 0.5
_RECURS = 3  # heartbeats in a week that had the theme
_MOST_READ, _MOST_THEMES = 40, 30

Share = Annotated[float, Meta(ge=0, le=1)]


class Tag(msgspec.Struct):
    theme: str
    arousal: Share
    valence: Annotated[float, Meta(ge=-1, le=1)] = 0
    confidence: Share = 1


async def review(parts: Parts, chat: int, turns: list[Turn]) -> None:
    db, cursor = parts.db, f"tagged {chat}"
    fresh = [turn for turn in turns if turn.id > state.mark(db, cursor) and turn.created_at > clock.now() - clock.DAY]
    said = [turn for turn in fresh if turn.speaker == USER and not prompts.is_chatter(turn.text)][-_MOST_READ:]
    if not said:
        return
    state.set_mark(db, cursor, turns[-1].id)  # first: a model that fails is not paid again for the same messages
    known = db.column("SELECT DISTINCT text FROM tags WHERE chat = ? ORDER BY id DESC LIMIT ?", chat, _MOST_THEMES)
    lines = [f"{number}. {display.line(turn.text, 500)}" for number, turn in enumerate(said, 1)]
    answer = await parts.minds.consult("amygdala", wording.AMYGDALA, "\n".join([f"Known themes: {known}", *lines]))
    tags = sorted(_tags(answer), key=lambda tag: tag.arousal)
    strongest = {state.kept(display.line(tag.theme, 60).lower()): tag for tag in tags}
    with db.write():
        for theme, tag in strongest.items():
            sql = "SELECT count(*), total(escalated AND created_at > ?) FROM tags WHERE chat = ? AND text = ?"
            times, escalations = db.row(sql, clock.now() - clock.DAY, chat, theme)
            kind = "urgent" if tag.arousal >= _URGENT else "recurring" if times + 1 >= _RECURS else ""
            if escalates := bool(kind and not escalations):
                text = f"The user's concern about {theme} seems {kind}. Would a follow-up help?"
                parts.bus.post(Mail(cortex_of(chat), "amygdala", "user_notify", text, kind))
            feeling = {"valence": tag.valence, "arousal": tag.arousal, "confidence": tag.confidence}
            db.insert("tags", chat=chat, text=theme, escalated=escalates, created_at=clock.now(), **feeling)


def _tags(answer: str) -> list[Tag]:
    """One that is malformed costs no other."""
    tags = []
    for written in re.findall(r"\{[^{}]*\}", answer)[:_MOST_READ]:
        try:
            tags.append(msgspec.json.decode(written, type=Tag, strict=False))
        except msgspec.DecodeError:
            continue
    return [tag for tag in tags if tag.confidence >= _SURE and tag.theme.strip()]
