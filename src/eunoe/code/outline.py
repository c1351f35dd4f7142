"""Records of what a source file defines, imports and uses. Lines count from 1."""

from typing import NamedTuple


class Symbol(NamedTuple):
    """A definition in a source file."""

    name: str
    owner: str  # what it is defined in, with dots between; empty at the top of the file
    kind: str  # function, method, class, type, constant, variable or prototype
    start: int  # with the comments and decorators above it
    line: int  # of its name
    end: int
    is_inner: bool = False  # a member or a local; being in a namespace does not count

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def is_member(self) -> bool:
        return self.is_inner and self.kind not in ("class", "type")


class Import(NamedTuple):
    """One imported module, or one name taken from it."""

    module: str  # as written
    name: str  # what is taken from it: one name, `*`, or nothing for the module itself
    alias: str
    line: int


class Outline(NamedTuple):
    """All that parsing finds in one file."""

    symbols: list[Symbol]  # in order, each before those inside it
    imports: list[Import]
    uses: dict[str, list[int]]  # the lines on which a name is called, or named as a type
    has_errors: bool = False


def innermost(symbols: list[Symbol], line: int) -> Symbol | None:
    return next((symbol for symbol in reversed(symbols) if symbol.start <= line <= symbol.end), None)
