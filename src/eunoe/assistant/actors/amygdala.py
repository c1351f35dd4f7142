"""The amygdala: a model tags what the user has said since the last heartbeat, and code decides what is escalated."""

import re
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from eunoe.assistant import state
from eunoe.assistant.bus import Mail, cortex_name
from eunoe.assistant.loop import system_prompts
from eunoe.assistant.services import Services
from eunoe.history.browse import Turn
from eunoe.hosts.said import USER
from eunoe.system import clock
from eunoe.text import display, prompt_kinds

_URGENT, _MIN_CONFIDENCE = 0.75, 0.5  # the least arousal that is escalated, and the least confidence that counts
_RECURS = 3  # heartbeats in a week with a theme, from which it counts as recurring
_MAX_READ, _MAX_THEMES = 40, 30

_Fraction = Annotated[float, Meta(ge=0, le=1)]


class _Tag(msgspec.Struct):
    theme: str
    arousal: _Fraction
    valence: Annotated[float, Meta(ge=-1, le=1)] = 0
    confidence: _Fraction = 1


async def review(services: Services, chat: int, turns: list[Turn]) -> None:
    """Have a model tag the user's new messages by theme, store the tags, and tell the cortex of pressing themes."""
    db, cursor = services.db, f"tagged {chat}"
    last, oldest = state.get_mark(db, cursor), clock.now() - clock.DAY
    fresh = [turn for turn in turns if turn.id > last and turn.created_at > oldest]
    messages = [turn for turn in fresh if turn.speaker == USER and not prompt_kinds.is_chatter(turn.text)][-_MAX_READ:]
    if not messages:
        return
    state.set_mark(db, cursor, turns[-1].id)  # first: a model that fails is not paid again for the same messages
    known = db.column("SELECT DISTINCT text FROM tags WHERE chat = ? ORDER BY id DESC LIMIT ?", chat, _MAX_THEMES)
    lines = [f"{number}. {display.line(turn.text, 500)}" for number, turn in enumerate(messages, 1)]
    text = "\n".join([f"Known themes: {known}", *lines])
    answer = await services.models.ask_auxiliary("amygdala", system_prompts.AMYGDALA, text)
    tags = sorted(_parse_tags(answer), key=lambda tag: tag.arousal)
    strongest = {state.redact(display.line(tag.theme, 60).lower()): tag for tag in tags}
    with db.write():
        for theme, tag in strongest.items():
            sql = "SELECT count(*), total(escalated AND created_at > ?) FROM tags WHERE chat = ? AND text = ?"
            times, escalations = db.row(sql, clock.now() - clock.DAY, chat, theme)
            kind = "urgent" if tag.arousal >= _URGENT else "recurring" if times + 1 >= _RECURS else ""
            escalates = bool(kind and not escalations)
            if escalates:
                text = f"The user's concern about {theme} seems {kind}. Would a follow-up help?"
                services.bus.post(Mail(cortex_name(chat), "amygdala", "user_notify", text, kind))
            feeling = {"valence": tag.valence, "arousal": tag.arousal, "confidence": tag.confidence}
            db.insert("tags", chat=chat, text=theme, escalated=escalates, created_at=clock.now(), **feeling)


def _parse_tags(answer: str) -> list[_Tag]:
    """Parse the confident tags in a model's answer, skipping malformed ones."""
    tags = []
    for written in re.findall(r"\{[^{}]*\}", answer)[:_MAX_READ]:
        with suppress(msgspec.DecodeError):
            tags.append(msgspec.json.decode(written, type=_Tag, strict=False))
    return [tag for tag in tags if tag.confidence >= _MIN_CONFIDENCE and tag.theme.strip()]
