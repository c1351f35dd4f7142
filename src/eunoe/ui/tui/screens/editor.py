"""The form that creates or edits a memory, and its fields."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from eunoe.api import edit_forms, save
from eunoe.memories import kinds
from eunoe.memories.browse import Version
from eunoe.memories.read import Memory
from eunoe.text import display
from eunoe.text.i18n import N_, _, labels, ngettext
from eunoe.ui.tui import diffs, theme
from eunoe.ui.tui.base_app import BaseApp
from eunoe.ui.tui.dialogs import Choose, Confirm, Dialog
from eunoe.ui.tui.reader import Reader

# Each key costs Textual's editor time for every line that it holds. Up to these sizes that cannot be felt.
_PART_LINES, _PART_CHARACTERS = 800, 40_000
_LABELS = {
    "title": N_("Title"),
    "content": N_("Text, in Markdown"),
    "type": N_("Type"),
    "scope": N_("Scope"),
    "topic_key": N_("Topic key"),
}


class ChoiceField(Static, can_focus=True):
    """A form field whose value is chosen from a few terms, such as a memory's type."""

    BINDINGS = [Binding("enter,space", "choose", N_("Choose"), key_display="↵")]

    def __init__(self, label: str, terms: Sequence[str], value: str, id: str) -> None:
        super().__init__(id=id, classes="card")
        self.label, self.terms = label, terms
        self._set_value(value)

    def on_click(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        choices = [(each, labels.term(each)) for each in self.terms]
        self.app.push_screen(Choose(self.label, choices, self.value, self._set_value))

    def _set_value(self, value: str) -> None:
        self.value = value
        self.update(theme.line(f"{labels.term(value)} ▾"))


class LongText(TextArea):
    """A form field for text of any length. A very long text is edited a part at a time."""

    BINDINGS = [
        Binding("ctrl+p", "turn(-1)", N_("Previous part")),
        Binding("ctrl+n", "turn(1)", N_("Next part")),
    ]

    def __init__(self, value: str, id: str) -> None:
        self._parts, self._separators, self._at = list[str](), list[str](), 0
        lines = value.split("\n")
        for first in range(0, len(lines), _PART_LINES):
            text = "\n".join(lines[first : first + _PART_LINES])
            for start in range(0, len(text) or 1, _PART_CHARACTERS):
                self._parts.append(text[start : start + _PART_CHARACTERS])
                self._separators.append("\n" if first and not start else "")
        super().__init__(self._parts[0], id=id, highlight_cursor_line=False)
        self._show_part_number()

    @property
    def value(self) -> str:
        self._parts[self._at] = self.text
        return "".join(separator + part for separator, part in zip(self._separators, self._parts, strict=True))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or self._at != (0 if parameters == (-1,) else len(self._parts) - 1)

    def action_turn(self, step: int) -> None:
        self._parts[self._at] = self.text
        self._at += step
        self.load_text(self._parts[self._at])
        self._show_part_number()
        self.refresh_bindings()

    def _show_part_number(self) -> None:
        if len(self._parts) > 1:
            part = _("Part {number} of {total}").format(number=self._at + 1, total=len(self._parts))
            self.border_subtitle = Content(part)


class Editor(Dialog):
    """The form for a new or existing memory. It asks before discarding typed text or overwriting a newer change."""

    AUTO_FOCUS = "#title"
    BINDINGS = [
        Binding("ctrl+s", "save", N_("Save"), priority=True),
        Binding("tab", "app.focus_next", N_("Next field")),
        Binding("escape", "leave", N_("Cancel"), key_display="esc", priority=True),
    ]
    app: BaseApp
    is_saving = False

    def __init__(self, memory: Memory | None = None, start: Version | None = None) -> None:
        """Open the form on a memory, or empty. `start` is an earlier version whose text it starts from."""
        super().__init__(_("Edit #{id}").format(id=memory.id) if memory else _("New memory"))
        self.memory = memory
        # An editing widget would pass control characters on to the terminal.
        self.before = {name: display.lines(text) for name, text in edit_forms.form_fields(memory).items()}
        reverted = {"title": display.line(start.title), "content": display.lines(start.content)} if start else {}
        self.initial = self.before | reverted

    def body(self) -> Iterator[Widget]:
        given = self.initial
        types = [each for each in kinds.TYPES if each != kinds.SUMMARY or each == given["type"]]
        yield Input(given["title"], id="title", select_on_focus=False)
        yield Horizontal(
            ChoiceField(_(_LABELS["type"]), types, given["type"], "type"),
            ChoiceField(_(_LABELS["scope"]), kinds.SCOPES, given["scope"], "scope"),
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
    def changes(self) -> edit_forms.Fields:
        typed = {name: self.query_one(f"#{name}").value for name in _LABELS}  # type: ignore[attr-defined]
        return {name: value for name, value in typed.items() if value != self.before[name]}

    def confirm_discard(self, then: Callable[[], object]) -> None:
        """Call `then`, after a confirmation if there is unsaved text."""
        if self.changes:
            self.app.push_screen(Confirm(_("Discard what you have typed?"), then))
        else:
            then()

    def action_leave(self) -> None:
        self.confirm_discard(self.close)

    def action_save(self) -> None:
        if self.memory and not self.changes:
            self.close()
        elif not self.is_saving:
            self.is_saving = True
            self.app.start_job(partial(self._save, self.changes))

    async def _save(self, changes: edit_forms.Fields) -> None:
        memory, saving = self.memory, self.before | changes
        try:
            if memory:
                seen = edit_forms.digests(edit_forms.form_fields(memory))
                id, project = memory.id, memory.project
                outcome = await self.app.run_db(
                    lambda here: edit_forms.submit(here, id, changes, seen), "write", project
                )
            else:
                outcome = await self.app.run_db(lambda here: save.save(here, **saving), "write")
        finally:
            self.is_saving = False
        if isinstance(outcome, Memory):
            self._confirm_overwrite(outcome)
            return
        done = "same_key" if outcome.status == "revised" and not memory else outcome.status
        notes = [labels.confirmation(done, outcome.memory.id), *outcome.notes]
        if outcome.pairs:
            notes.append(_conflict_warning(len(outcome.pairs)))
        # Only the changed fields are taken over: the form still shows the others as they were when it opened.
        stored = {name: getattr(outcome.memory, name) for name in changes}
        self.memory, self.before = memory._replace(**stored) if memory else outcome.memory, saving
        if not self.changes:  # more may have been typed while the store was busy
            self.close()
        self.app.toast("\n".join(notes), "warning" if len(notes) > 1 else "information")

    def _confirm_overwrite(self, theirs: Memory) -> None:
        def overwrite() -> None:
            self.memory = theirs
            self.action_save()

        assert self.memory
        reader = Reader()
        reader.show(diffs.render, _as_version(self.memory), _as_version(theirs))
        question = _("#{id} was changed as below while you were editing. Save your text over that change?")
        self.app.push_screen(Confirm(question.format(id=theirs.id), overwrite, reader))


def _conflict_warning(count: int) -> str:
    return ngettext("It may conflict with {count} other memory.", "It may conflict with {count} other memories.", count)


def _as_version(memory: Memory) -> Version:
    content = f"{memory.content}\n[{memory.topic_key}]" if memory.topic_key else memory.content
    return Version(0, "edited", memory.origin, memory.updated_at, memory.type, memory.scope, memory.title, content)
