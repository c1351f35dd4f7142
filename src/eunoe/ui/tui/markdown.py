"""Rendering stored Markdown in the terminal. Nothing is hidden, since an agent reads all of it, and no link is live."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from eunoe.text import display, fences, markdown_tables
from eunoe.ui.tui import theme
from eunoe.ui.tui.theme import SURFACE

# Characters. A piece ends between blocks once it has the first number, and anywhere at the second.
_PIECE, _MAX_PIECE = 1500, 4000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(["image", "reference"])


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme="nord", word_wrap=True, padding=(0, 1), background_color=SURFACE)


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(markdown.Markdown):
    elements = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.markup, self.parsed = text, [] if markdown_tables.are_oversized(text) else _PARSER.parse(text)
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":  # memories are written a fact to a line
                token.type = "hardbreak"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Yield the rendered Markdown, or its plain source if rendering would lose words, as deep nesting does."""
        parts = Group(*super().__rich_console__(console, options))  # type: ignore[arg-type]
        drawn = list(console.render(parts, options))
        languages = "".join(token.info.partition(" ")[0] for token in self.parsed if token.type == "fence")
        is_whole = _count_letters(languages + "".join(each.text for each in drawn)) >= _count_letters(self.markup)
        yield from drawn if is_whole else [theme.lines(self.markup)]


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def render(text: str) -> Iterator[RenderableType]:
    """Split Markdown into rendered pieces, each small enough to be laid out quickly."""
    lines, piece, size = list(_split_long_lines(text)), list[str](), 0
    fenced = fences.by_line(lines)
    for number, line in enumerate(lines):
        is_in_fence = number in fenced and number > fenced[number].start
        between_blocks = not (is_in_fence or lines[number - 1].strip() or line[:1].isspace())
        if size > (_PIECE if between_blocks else _MAX_PIECE):
            yield _Markdown("\n".join(piece))
            if between_blocks:
                yield Text()
            piece, size = [lines[fenced[number].start].strip()[:40]] if is_in_fence else [], 0
        piece.append(line)
        size += len(line) + 1
    yield _Markdown("\n".join(piece))


def _split_long_lines(text: str) -> Iterator[str]:
    for line in display.lines(text).split("\n"):
        yield from re.findall(rf".{{1,{_MAX_PIECE}}}(?: |$)|.{{{_MAX_PIECE}}}", line) or [""]
