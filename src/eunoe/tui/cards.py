"""Rendering a memory for the terminal UI: as a row of a list, as a preview, and in full."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from eunoe.i18n import _, labels
from eunoe.memories.read import Memory
from eunoe.memories.sessions import Session
from eunoe.text import display, intake
from eunoe.tui import look
from eunoe.tui.widgets import Row

_PREVIEW_LENGTH = 4000  # characters of a memory that are shown beside a list


def kind(memory: Memory) -> Text:
    return look.line(labels.term(memory.type), look.TYPES.get(memory.type, look.QUIET))


def marks(memory: Memory) -> list[Text]:
    """Return labels such as "pinned" and "deleted", so that no state is shown by colour alone."""
    drifted = memory.state in ("changed", "gone", "elsewhere")
    found = [
        (memory.deleted_at, labels.term("deleted"), look.BAD),
        (memory.superseded_by, _("replaced"), look.BAD),
        (drifted, labels.state(memory.state), look.STATES.get(memory.state, "")),
        (memory.caveats and not memory.superseded_by, _("in doubt"), look.WARNING),
        (memory.pinned, _("pinned"), look.ACCENT),
        (memory.muted, _("not hinted"), f"italic {look.QUIET}"),
    ]
    return [look.line(word, style) for applies, word, style in found if applies]


def brief(memory: Memory) -> Text:
    """Render a memory on one line, with its badges first so that a long title cannot hide them."""
    return Text.assemble((f"#{memory.id} ", look.QUIET), look.dotted(*marks(memory), look.line(memory.title)))


def row(memory: Memory, *, with_project: bool = False, remark: Text | None = None) -> Row:
    home = memory.project if memory.scope == "project" else labels.term(memory.scope)
    facts = look.dotted(
        kind(memory),
        *marks(memory),
        home if with_project or memory.scope != "project" else None,
        memory.author and labels.writer(memory.origin, memory.author),
        labels.ago(memory.updated_at),
        remark or display.plain(memory.content[:200]),
    )
    title = Text.assemble((f"#{memory.id} ", look.QUIET), look.line(memory.title))
    return Row(memory.id, look.stacked(title, Text("  ") + facts), memory)


def session(each: Session) -> Text:
    asked = look.line(each.request) if each.request else look.line(each.id, limit=40)
    return look.dotted(labels.date(each.active_at, with_time=True), each.host, asked)


def head(memory: Memory) -> Text:
    """Render a memory's title, facts and warnings."""
    is_valid = memory.state in ("fresh", "moved")
    facts = look.dotted(
        f"#{memory.id}",
        kind(memory),
        *marks(memory),
        look.line(labels.state(memory.state), look.STATES[memory.state]) if is_valid else None,
        memory.project or labels.term(memory.scope),
        labels.writer(memory.origin, memory.author),
        labels.ago(memory.updated_at),
    )
    doubts = [f"{labels.term(each.kind)}: #{each.other_id} {each.other_title}" for each in memory.caveats[:5]]
    warnings = [look.line(f"! {each}", look.WARNING) for each in (*doubts, *memory.drift[:5])]
    return look.stacked(look.line(memory.title, "bold", intake.TITLE), facts, *warnings, Text())


def whole(memory: Memory) -> Iterator[RenderableType]:
    from eunoe.tui import markdown

    yield head(memory)
    yield from markdown.pieces(memory.content)
    provenance = [
        (_("Topic key"), memory.topic_key),
        (_("Created"), labels.date(memory.created_at, with_time=True)),
        (_("Review due"), memory.review_at and labels.date(memory.review_at)),
        (_("Agent"), memory.host),
        (_("Session"), memory.session),
        (_("Branch"), memory.branch),
    ]
    yield Text()
    yield look.dotted(*(f"{name}: {value}" for name, value in provenance if value))


def glimpse(memory: Memory) -> Iterator[RenderableType]:
    from eunoe.tui import markdown

    yield head(memory)
    yield from markdown.pieces(memory.content[:_PREVIEW_LENGTH])
    if len(memory.content) > _PREVIEW_LENGTH:
        yield look.lines("\n" + _("Open the memory to read the rest."), f"italic {look.QUIET}")
