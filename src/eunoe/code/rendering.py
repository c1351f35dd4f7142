"""Rendering the code tools' results as text. A line of code starts with its number, so none passes for Eunoe's."""

from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from eunoe.code.codebase import CodeAnswer, Result
from eunoe.text import display

if TYPE_CHECKING:  # a search should not load the others
    from eunoe.code.architecture import RepoMap
    from eunoe.code.impact import Dependent, Impact
    from eunoe.code.search import CodeResults
    from eunoe.code.status import IndexStatus
    from eunoe.code.symbol_lookup import Definitions


class Style(NamedTuple):
    """How a surface spells its options, and sets off a heading or an aside."""

    option: Callable[[str], str] = str
    heading: Callable[[str], str] = str
    aside: Callable[[str], str] = str


def reply(answer: CodeAnswer[Result], render: Callable[[Result, Style], list[str]], style: Style, stats: bool) -> str:
    """Return an answer's text from `render`, with a note of unindexed files and, with `stats`, its size in bytes."""
    lines = render(answer.result, style)
    if answer.not_covered:
        lines.append(style.aside(answer.not_covered))
    if stats:
        own, whole = len("\n".join(render(answer.result, Style())).encode()), getattr(answer.result, "file_bytes", 0)
        lines.append(style.aside(f"This reply: {display.size(own)}. The whole files: {display.size(whole)}."))
    return "\n".join(lines)


def search_results(answer: "CodeResults", style: Style) -> list[str]:
    lines = [] if answer.results else ["Nothing found."]
    for hit in answer.results:
        heading = f"{hit.path}:{hit.start_line}-{hit.end_line}"
        if hit.symbol and hit.symbol_lines:
            is_whole = hit.start_line <= hit.symbol_lines[0] and hit.symbol_lines[1] <= hit.end_line
            heading += f" {hit.symbol}" if is_whole else " in {} ({}-{})".format(hit.symbol, *hit.symbol_lines)
        lines += [style.heading(display.source_line(heading)), *_numbered(hit.start_line, hit.snippet, style)]
        if hit.also:
            lines.append(style.aside(display.source_line(f"also {', '.join(hit.also)}")))
    if answer.unknown:
        lines.append(style.aside(f"In no file: {', '.join(answer.unknown)}."))
    if answer.more:
        how = f"give {style.option('offset')} {answer.next_offset}, or narrow with {style.option('path')}"
        lines.append(style.aside(f"Weaker matches in {display.count(answer.more, 'more file')}: {how}."))
    return lines


def definitions(answer: "Definitions", style: Style) -> list[str]:
    lines, start_option = [], style.option("start_line")
    for each in answer.results:
        name = "" if each.kind == "file" else f" {each.kind} {each.name}"
        lines.append(style.heading(display.source_line(f"{each.path}:{each.start_line}-{each.end_line}{name}")))
        lines += _numbered(each.source_line, each.source, style) if each.source else []
        lines += [f"{style.aside(str(line))} {display.source_line(text)}" for line, text in each.members]
        if each.next_line:
            lines.append(style.aside(f"Cut here: give {start_option} {each.next_line} for the rest."))
        elif each.members[1:]:
            advice = f"Ask for a member, or give {start_option} {each.start_line} to read it."
            lines.append(style.aside(f"This is its outline. {advice}"))
    if answer.more or (answer.results[1:] and not all(each.source for each in answer.results)):
        more = f"{answer.more:,} more have that name. " if answer.more else ""
        lines.append(style.aside(f"{more}To read one, name its class or give {style.option('path')}."))
    return lines


def impact(answer: "Impact", style: Style) -> list[str]:
    counts = ", ".join(f"{answer.counts[key]:,} {key}" for key in ("sure", "likely", "guess") if key in answer.counts)
    where = "" if answer.target == answer.path else f" ({answer.path})"
    heading = display.source_line(f"Files that depend on {answer.target}{where}: {counts or 'none found'}.")
    lines = [style.heading(heading), *(_dependent_line(each, style) for each in answer.dependents)]
    lines.append(style.heading(f"Test files that reach it: {answer.counts['tests'] or 'none found'}."))
    lines += [_dependent_line(each, style) for each in answer.tests]
    asides = ["Calls made by reflection, configuration or templates are not seen."]
    if answer.next_offset:
        asides.insert(0, f"There are more: give {style.option('offset')} {answer.next_offset}.")
    if not answer.is_complete:
        asides.append(f"Too many users to follow them all: lower {style.option('depth')}, or ask about one.")
    if answer.namesakes:
        asides.append(display.source_line(f"That name is also defined at {', '.join(answer.namesakes)}."))
    return [*lines, style.aside(" ".join(asides))]


def architecture(answer: "RepoMap", style: Style) -> list[str]:
    languages = ", ".join(f"{name} {files:,}" for name, files in answer.languages.items())
    head = f"{answer.root}: {display.count(answer.files, 'file')}"
    head = display.source_line(f"{head} ({languages})" if languages else head)
    most_used = [f"- {each.name} {each.path}:{each.line} ({each.users})" for each in answer.most_used]
    sections = {
        "Entry points:": [f"- {each}" for each in answer.entry_points],
        "Folders, less those listed apart (largest files → folders imported):": [
            f"- {each.path} {display.count(each.files, 'file')}"
            + (f" ({', '.join(each.largest)})" if each.role == "source" else f", {each.role}")
            + (" → " if each.imports else "")
            + ", ".join(f"{folder or './'} {count}" for folder, count in each.imports.items())
            for each in answer.folders
        ],
        "Most used (by how many files):": most_used,
    }
    tail = f"For more, raise {style.option('budget')} or give a {style.option('path')}."
    room = answer.budget - 150 - len(f"{head}\n{tail}\n".encode())
    while any(sections.values()) and len("\n".join(chain(sections, *sections.values())).encode()) > room:
        max(sections.values(), key=len).pop()
    listed = ([style.heading(name), *map(display.source_line, lines)] for name, lines in sections.items() if lines)
    return [head, *chain(*listed), style.aside(tail)]


def status(answer: "IndexStatus", style: Style) -> list[str]:
    files, symbols = display.count(answer.files, "file"), display.count(answer.symbols, "definition")
    totals = f"{files}, {display.size(answer.bytes)}, {symbols}"
    lines = [style.heading(display.source_line(f"{answer.root}: {totals}."))]
    if answer.files:
        lines.append(", ".join(f"{name} {files:,}" for name, files in answer.languages.items()) + ".")
    parsed = display.count(answer.parsed, "file")
    lines.append(f"Parsed {parsed} just now." if answer.parsed else "Nothing needed parsing.")
    groups = {f"Left out, {reason}": group for reason, group in answer.left_out.items()}
    for label, (number, examples) in (groups | {"Indexed as far as they parse": answer.with_syntax_errors}).items():
        more = f" and {number - len(examples):,} more" if number > len(examples) else ""
        if number:
            lines.append(style.aside(display.source_line(f"{label}: {', '.join(examples)}{more}")))
    return lines


def not_indexed(root: str) -> str:
    return display.source_line(f"{root} has no index yet. The first question makes one.")


def _numbered(start: int, source: str, style: Style) -> list[str]:
    lines = enumerate(source.split("\n"), start)
    return [f"{style.aside(str(number))} {display.source_line(line)}".rstrip() for number, line in lines]


def _dependent_line(each: "Dependent", style: Style) -> str:
    facts = f"[{each.sureness}, through {each.via}]" if each.via else f"[{each.sureness}]"
    place = f"{each.path} {', '.join(each.symbols)}" if each.symbols else f"{each.path}:{each.line}"
    return f"- {display.source_line(place)} {style.aside(display.source_line(facts))}"
