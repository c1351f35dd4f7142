"""The fields of a form that are not a line of text."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static, TextArea

from eunoe.i18n import N_, _, labels
from eunoe.tui import look
from eunoe.tui.dialogs import Choose

# Each key costs Textual's editor time for every line that it holds. Up to these sizes that cannot be felt.
_PART_LINES, _PART_CHARACTERS = 800, 40_000


class Choice(Static, can_focus=True):
    """Takes one of a few terms."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "choose", N_("Choose"), key_display="↵")]

    def __init__(self, label: str, terms: Sequence[str], value: str, id: str) -> None:
        super().__init__(id=id, classes="card")
        self.label, self.terms, self.value = label, terms, value

    def on_mount(self) -> None:
        self._take(self.value)

    def on_click(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        choices = [(each, labels.term(each)) for each in self.terms]
        self.app.push_screen(Choose(self.label, choices, self.value, self._take))

    def _take(self, value: str) -> None:
        self.value = value
        self.update(look.line(f"{labels.term(value)} ▾"))


class LongText(TextArea):
    """Takes text of any length. A very long one is edited a part at a time."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+p", "turn(-1)", N_("Previous part")),
        Binding("ctrl+n", "turn(1)", N_("Next part")),
    ]

    def __init__(self, value: str, id: str) -> None:
        self._parts, self._joints, self._at = list[str](), list[str](), 0
        lines = value.split("\n")
        for first in range(0, len(lines), _PART_LINES):
            text = "\n".join(lines[first : first + _PART_LINES])
            for start in range(0, len(text) or 1, _PART_CHARACTERS):
                self._parts.append(text[start : start + _PART_CHARACTERS])
                self._joints.append("\n" if first and not start else "")
        super().__init__(self._parts[0], id=id, highlight_cursor_line=False)

    @property
    def value(self) -> str:
        self._parts[self._at] = self.text
        return "".join(joint + part for joint, part in zip(self._joints, self._parts, strict=True))

    def on_mount(self) -> None:
        self._say_which()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or self._at != (0 if parameters == (-1,) else len(self._parts) - 1)

    def action_turn(self, step: int) -> None:
        self._parts[self._at] = self.text
        self._at += step
        self.load_text(self._parts[self._at])
        self._say_which()
        self.refresh_bindings()

    def _say_which(self) -> None:
        if len(self._parts) > 1:
            self.border_subtitle = Content(
                _("Part {number} of {total}").format(number=self._at + 1, total=len(self._parts))
            )
