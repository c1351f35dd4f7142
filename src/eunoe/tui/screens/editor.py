"""Writing a memory, or changing one. Nothing typed is lost unasked, and neither is a change that was made meanwhile."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from eunoe.actions import amend, save
from eunoe.actions.amend import Fields
from eunoe.i18n import N_, _, labels, ngettext
from eunoe.memories import kinds
from eunoe.memories.browse import Version
from eunoe.memories.read import Memory
from eunoe.text import display
from eunoe.tui import diffs
from eunoe.tui.dialogs import Confirm, Dialog
from eunoe.tui.fields import Choice, LongText
from eunoe.tui.reader import Reader

if TYPE_CHECKING:
    from eunoe.tui.app import Eunoe

_LABELS = {
    "title": N_("Title"),
    "content": N_("Text, in Markdown"),
    "type": N_("Type"),
    "scope": N_("Scope"),
    "topic_key": N_("Topic key"),
}


class Editor(Dialog):
    AUTO_FOCUS = "#title"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", N_("Save"), priority=True),
        Binding("tab", "app.focus_next", N_("Next field")),
        Binding("escape", "leave", N_("Cancel"), key_display="esc", priority=True),
    ]
    app: "Eunoe"
    is_saving = False

    def __init__(self, memory: Memory | None = None, start: Version | None = None) -> None:
        """`start` is an earlier version, whose text the form opens with."""
        super().__init__(_("Edit #{id}").format(id=memory.id) if memory else _("New memory"))
        self.memory, self.before = memory, _fields(memory)
        self.opening = self.before | (
            {"title": display.line(start.title), "content": display.lines(start.content)} if start else {}
        )

    def body(self) -> Iterator[Widget]:
        given = self.opening
        types = [each for each in kinds.TYPES if each != kinds.SUMMARY or each == given["type"]]
        yield Input(given["title"], id="title", select_on_focus=False)
        yield Horizontal(
            Choice(_(_LABELS["type"]), types, given["type"], "type"),
            Choice(_(_LABELS["scope"]), kinds.SCOPES, given["scope"], "scope"),
            Input(given["topic_key"], id="topic_key", select_on_focus=False),
            id="labels",
        )
        yield LongText(given["content"], "content")

    def on_mount(self) -> None:
        for name, label in _LABELS.items():
            self.query_one(f"#{name}").border_title = Content(_(label))

    def on_input_submitted(self) -> None:
        self.set_focus(self.query_one(LongText))

    @property
    def changes(self) -> Fields:
        fields: list[Input | Choice | LongText] = [*self.query(Input), *self.query(Choice), *self.query(LongText)]
        now = {each.id or "": each.value for each in fields}
        return {name: value for name, value in now.items() if value != self.before[name]}

    def leave(self, then: Callable[[], object]) -> None:
        if self.changes:
            self.app.push_screen(Confirm(_("Discard what you have typed?"), then))
        else:
            then()

    def action_leave(self) -> None:
        self.leave(super().action_leave)

    def action_save(self) -> None:
        if self.memory and not self.changes:
            super().action_leave()
        elif not self.is_saving:
            self.is_saving = True
            self.app.start(partial(self._save, self.changes))

    async def _save(self, changes: Fields) -> None:
        memory, saving = self.memory, self.before | changes
        try:
            if memory:
                seen = amend.digests(amend.fields(memory))
                outcome = await self.app.ask(
                    lambda here: amend.amend(here, memory.id, changes, seen), "write", memory.project
                )
            else:
                outcome = await self.app.ask(lambda here: save.save(here, **saving), "write")
        finally:
            self.is_saving = False
        if isinstance(outcome, Memory):
            self._ask_about(outcome)
            return
        done = "same_key" if outcome.status == "revised" and not memory else outcome.status
        said = [labels.done(done, outcome.memory.id), *outcome.notes]
        if outcome.pairs:
            said.append(
                ngettext(
                    "It may conflict with {count} other memory.",
                    "It may conflict with {count} other memories.",
                    len(outcome.pairs),
                )
            )
        # Of a field that was left alone, the form still has the text that it opened with.
        stored = {name: getattr(outcome.memory, name) for name in changes}
        self.memory, self.before = memory._replace(**stored) if memory else outcome.memory, saving
        if not self.changes:  # more may have been typed while the store was busy
            self.answer(lambda: None)
        self.app.say("\n".join(said), "warning" if len(said) > 1 else "information")

    def _ask_about(self, theirs: Memory) -> None:
        def overwrite() -> None:
            self.memory = theirs
            self.action_save()

        assert self.memory
        reader = Reader()
        reader.show(diffs.pieces, _as_version(self.memory), _as_version(theirs))
        question = _("#{id} was changed as below while you were editing. Save your text over that change?")
        self.app.push_screen(Confirm(question.format(id=theirs.id), overwrite, reader))


def _fields(memory: Memory | None) -> Fields:
    """Without control characters, which an editing widget would pass to the terminal."""
    return {name: display.lines(text) for name, text in amend.fields(memory).items()}


def _as_version(memory: Memory) -> Version:
    content = memory.content + f"\n[{memory.topic_key}]" * bool(memory.topic_key)
    return Version(0, "edited", memory.origin, memory.updated_at, memory.type, memory.scope, memory.title, content)
