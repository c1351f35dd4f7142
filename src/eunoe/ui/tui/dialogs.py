"""Modal dialogs. Escape always closes one with nothing done."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from eunoe.errors import Invalid
from eunoe.text.i18n import N_
from eunoe.ui.tui import theme
from eunoe.ui.tui.widgets import KeyBar, Row, Rows

Choices = Sequence[tuple[Hashable, Text | str]]  # values, with their labels


class Dialog(ModalScreen[None]):
    """The base of modal dialogs: a box over the screen, with a question, a body and the keys."""

    BINDINGS = [Binding("escape", "leave", N_("Cancel"), key_display="esc")]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        with Vertical(id="box"):
            yield Static(theme.lines(self.question, "bold"), id="question")
            yield from self.body()
            yield KeyBar()

    def body(self) -> Iterator[Widget]:
        yield from ()

    def action_leave(self) -> None:
        self.close()

    def close(self, then: Callable[[], object] = lambda: None) -> None:
        if self.is_active:  # a key that repeats must not answer twice
            self.dismiss()
            then()


class Confirm(Dialog):
    """A dialog that asks a yes-or-no question, and calls `then` on yes."""

    BINDINGS = [
        Binding("escape", "leave", show=False),
        Binding("y", "agree", N_("Yes")),
        Binding("n", "leave", N_("No")),
    ]

    def __init__(self, question: str, then: Callable[[], object], details: Text | Widget | None = None) -> None:
        super().__init__(question)
        self.then, self.details = then, details

    def body(self) -> Iterator[Widget]:
        if self.details is not None:
            yield self.details if isinstance(self.details, Widget) else VerticalScroll(Static(self.details))

    def action_agree(self) -> None:
        self.close(self.then)


class Choose(Dialog):
    """A dialog that offers a list of choices, and calls `then` with the chosen value."""

    BINDINGS = [Binding("enter", "choose", N_("Choose"), key_display="↵", priority=True)]

    def __init__(self, question: str, choices: Choices, current: Hashable, then: Callable[[Any], object]) -> None:
        super().__init__(question)
        self.choices, self.current, self.then = choices, current, then

    def body(self) -> Iterator[Widget]:
        yield Rows()

    def on_mount(self) -> None:
        rows = [Row((key,), theme.line(name) if isinstance(name, str) else name, key) for key, name in self.choices]
        self.query_one(Rows).show(rows, (self.current,))

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        value = self.query_one(Rows).current
        self.close(lambda: self.then(value))


class AskText(Dialog):
    """A dialog that asks for a line of text, and calls `then` with it unless `validate` raises `Invalid`."""

    BINDINGS = [Binding("enter", "submit", N_("Save"), key_display="↵", priority=True)]

    def __init__(self, question: str, text: str, validate: Callable[[str], Any], then: Callable[[str], object]) -> None:
        super().__init__(question)
        self.text, self.validate, self.then = text, validate, then

    def body(self) -> Iterator[Widget]:
        yield Input(self.text)
        yield Static(id="problem")

    def action_submit(self) -> None:
        value = self.query_one(Input).value
        try:
            self.validate(value)
        except Invalid as error:
            self.query_one("#problem", Static).update(theme.lines(str(error), theme.BAD))
        else:
            self.close(lambda: self.then(value))
