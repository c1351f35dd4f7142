"""A scrolling pane for text of any length."""

import asyncio
from collections.abc import Callable, Iterable, Iterator

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.theme import Theme
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.worker import Worker, WorkerState

from eunoe.text import display
from eunoe.ui.tui import theme

Render = Callable[..., Iterable[RenderableType]]

_STYLES = Theme(
    {f"markdown.h{level}": f"bold {theme.ACCENT}" for level in range(1, 7)}
    | dict.fromkeys(("markdown.item.bullet", "markdown.item.number", "markdown.link"), theme.ACCENT)
    | dict.fromkeys(("markdown.block_quote", "markdown.link_url", "markdown.hr"), theme.QUIET)
    | {"markdown.code": theme.WARNING, "markdown.table.border": theme.FAINT, "markdown.table.header": "bold"}
)
_BATCH = 60  # lines: a screenful


class Reader(ScrollView, can_focus=True):
    """A scrolling pane for long text. It lays the text out in a thread, and draws only the visible lines."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines, self._laid_out_for = list[Strip](), 0
        self._shown: tuple[Render, tuple[object, ...]] = tuple, ()

    def show(self, render: Render = tuple, *arguments: object) -> None:
        """Show what `render(*arguments)` yields, from the top. Nothing happens if the same call is already shown."""
        if (render, arguments) != self._shown:
            self._shown = render, arguments
            self.scroll_to(y=0, animate=False, immediate=True)
            self._start_layout()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._laid_out_for:
            self._start_layout()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state == WorkerState.ERROR:  # the app says what went wrong
            self.app.post_message(Worker.StateChanged(event.worker, event.state))

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        strip = self.lines[at] if at < len(self.lines) else Strip([])
        return strip.crop_extend(0, self.size.width, None).apply_style(self.rich_style)

    def _start_layout(self) -> None:
        self._laid_out_for = self.scrollable_content_region.width
        if self._laid_out_for > 0:
            self.run_worker(self._lay_out, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

    async def _lay_out(self) -> None:
        console = Console(width=self._laid_out_for, theme=_STYLES, markup=False, emoji=False, highlight=False)
        render, arguments = self._shown
        pieces, lines, more = iter(render(*arguments)), list[Strip](), True
        while more:
            batch = await asyncio.to_thread(_next_lines, console, pieces)
            more = bool(batch)
            lines += batch
            if not more or len(lines) >= self.scroll_y + self.size.height:
                self.lines, self.virtual_size = lines, Size(self._laid_out_for, len(lines))
                self.refresh()


def _next_lines(console: Console, pieces: Iterator[RenderableType]) -> list[Strip]:
    lines = list[Strip]()
    while len(lines) < _BATCH and (piece := next(pieces, None)) is not None:
        for segments in console.render_lines(piece, pad=False):
            # Control characters are stripped last, since Markdown decodes entities and URLs into any character.
            lines.append(Strip([Segment(display.lines(each.text), each.style) for each in segments]))
    return lines
