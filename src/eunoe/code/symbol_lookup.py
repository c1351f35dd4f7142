"""Finding a definition by its name, and reading it."""

import re
from itertools import islice
from typing import NamedTuple

from eunoe.code import file_roles, outline, reply_limits, search_query, tokenizer
from eunoe.code.index import CodeFile, Index
from eunoe.code.outline import Symbol
from eunoe.errors import Invalid, NotFound

_IN_FULL = 3  # when more definitions share a name, none is likely to be the one wanted
_LONG = 150  # lines: a longer class is given as the list of its members
_MAX_LINE = 1000


class Located(NamedTuple):
    """A definition, with the file that it is in."""

    file: CodeFile
    symbol: Symbol


class Definition(NamedTuple):
    """A definition as it is shown: its source, or the list of its members."""

    path: str
    name: str
    kind: str
    start_line: int
    end_line: int
    source: str  # from `source_line` on; empty for one that is only listed
    source_line: int
    members: list[tuple[int, str]]  # the first line of each, in place of the source of what is long
    next_line: int | None  # where to go on, if it was cut


class Definitions(NamedTuple):
    """The definitions found for a name, which `eunoe code symbol` shows."""

    results: list[Definition]
    more: int
    file_bytes: int


def locate(index: Index, written: str, path: str = "") -> list[Located]:
    """Return the definitions that `add`, `Cart.add` or `cart.py:12` may mean, likeliest first, or raise `NotFound`."""
    if not (written := written.strip()) or len(written) > 1000:
        raise Invalid("Give the name of a function, class, type or constant, such as Cart.add.")
    if found := re.fullmatch(r"(.+\.\w+)::?([^/]+)", written):
        path, written = found.groups()
    within = index.under(path)
    if written.isdecimal():
        first_files = within[: reply_limits.MAX_MATCHES]
        at_line = {file: outline.innermost(index.symbols(file), int(written)) for file in first_files}
        if located := [Located(file, symbol) for file, symbol in at_line.items() if symbol]:
            return located
        raise NotFound(f"No definition is at line {written} of {path}. Ask for the file alone to list what it defines.")
    owner, name = search_query.split_name(written)
    files, key = sorted(set(index.files_with(name, "d")).intersection(within)), tokenizer.name_key(name)
    defined = (Located(file, each) for file in files for each in index.symbols(file))
    named = [each for each in defined if tokenizer.name_key(each.symbol.name) == key]
    owned = [each for each in named if search_query.matches_owner(owner, each.file.path, each.symbol.owner)]
    if not (located := [each for each in owned if each.symbol.name == name] or owned):
        raise NotFound(_not_found_message(written, named))
    owners = {each.symbol.owner.rpartition(".")[2] for each in located[:200]}
    known = {each: len(index.files_with(each, "u")) for each in owners if each}  # `Model.save` before the rest
    return sorted(located, key=lambda each: (_unlikeliness(each, owner), -known.get(each.symbol.owner, 0), each))


def read(index: Index, name: str, path: str = "", start_line: int = 0) -> Definitions:
    """Return the source of the definitions with a name, or of the file at that path. What is long is outlined."""
    if file := file_named(index, name):
        whole = Symbol(file.path, "", "file", 1, 1, len(index.lines(file)))
        return Definitions([_definition(index, Located(file, whole), start_line, reply_limits.MAX_BYTES)], 0, file.size)
    located = locate(index, name, path)
    located = [each for each in located if each.symbol.start <= start_line <= each.symbol.end] or located
    likeliest = [each for each in located if _unlikeliness(each, "") == _unlikeliness(located[0], "")]
    in_one_file = len({each.file for each in likeliest}) == 1  # overloads
    full = likeliest[: reply_limits.MAX_MATCHES // 2] if len(likeliest) <= _IN_FULL or in_one_file else []
    room = (reply_limits.MAX_BYTES - 300 * min(len(located), reply_limits.MAX_MATCHES)) // max(len(full), 1)
    shown = (_definition(index, each, start_line, room if each in full else 0) for each in located)
    results = reply_limits.truncate(islice(shown, reply_limits.MAX_MATCHES), reply_limits.MAX_BYTES + 3000)
    return Definitions(results, len(located) - len(results), sum(file.size for file in {each.file for each in full}))


def file_named(index: Index, written: str) -> CodeFile | None:
    """Return the indexed file that a text names, or None if it is not a path. Raises unless just one file matches."""
    is_path = bool(re.fullmatch(r"(?:[A-Za-z]:)?[^:]*/[^:]*", written.replace(":\\", ":/")))
    name = written.replace("\\", "/").rpartition("/")[2]
    if written in index.files and not index.files_with(written, "d"):  # a Makefile
        return index.files[written]
    known = [*index.files, *index.left_out] if "." in name else []
    if not is_path and not any(f"/{path}".endswith(f"/{name}") for path in known):
        return None
    if len(files := index.under(written)) > 1:
        listed = ", ".join(sorted(file.path for file in files)[:8])
        raise Invalid(f"{written[:200]!r} is any of {len(files):,} files. Name one: {listed}.")
    return files[0]


def _unlikeliness(located: Located, owner: str) -> tuple[float, bool, bool]:
    file, symbol = located
    lesser = symbol.kind in ("prototype", "variable")
    is_other = not f".{symbol.owner}".endswith(f".{owner}")
    return -file_roles.WEIGHTS[file.role], lesser, is_other if owner else symbol.is_member


def _not_found_message(written: str, named: list[Located]) -> str:
    if named:
        others = ", ".join(f"{each.symbol.full_name} ({each.file.path})" for each in named[:5])
        return f"There is no {written[:200]}; it may be inherited. With that name there are: {others}."
    advice = "It may be a library's, or made at run time. Search for it."
    return f"No definition of {written[:200]} is in the index. {advice}"


def _definition(index: Index, located: Located, start_line: int, room: int) -> Definition:
    file, symbol = located
    lines = index.lines(file)
    listed = Definition(file.path, symbol.full_name, symbol.kind, symbol.start, symbol.end, "", symbol.line, [], None)
    if not room:
        return listed._replace(members=[(symbol.line, reply_limits.clip(lines[symbol.line - 1].strip(), 120))])
    inside = [each for each in index.symbols(file) if symbol.start <= each.line <= symbol.end and each != symbol]
    if symbol.kind not in ("function", "method") and symbol.end - symbol.start > _LONG and inside and not start_line:
        hidden = {each.full_name for each in inside if each.kind in ("function", "method")}
        own = [] if symbol.kind == "file" else [symbol.line]
        firsts = dict.fromkeys(own + [each.line for each in inside if each.owner not in hidden])
        members = [f"{line} {reply_limits.clip(lines[line - 1].rstrip(), 120)}" for line in firsts]
        fitting = (each.partition(" ") for each in reply_limits.truncate(members, room))
        kept = [(int(line), text) for line, _, text in fitting]
        return listed._replace(members=kept, next_line=list(firsts)[len(kept)] if len(kept) < len(firsts) else None)
    start = min(max(start_line, symbol.start), symbol.end)
    source = reply_limits.truncate((reply_limits.clip(line, _MAX_LINE) for line in lines[start - 1 : symbol.end]), room)
    next_line = start + len(source) if start + len(source) <= symbol.end else None
    return listed._replace(source="\n".join(source), source_line=start, next_line=next_line)
