"""Answers as compact text. A line of code starts with its number, so none can pass for one of Eunoe's."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from eunoe.code.codebase import Answer
from eunoe.text import display

if TYPE_CHECKING:  # a search should not load the others
    from eunoe.code.architecture import Map
    from eunoe.code.impact import Impact, Reached
    from eunoe.code.search import Found
    from eunoe.code.status import Status
    from eunoe.code.symbols import Definitions

Result = TypeVar("Result")


class Voice(NamedTuple):
    """How a surface spells its options, and sets off a heading or an aside."""

    option: Callable[[str], str] = str
    heading: Callable[[str], str] = str
    aside: Callable[[str], str] = str


def text(answer: Answer[Result], render: Callable[[Result, Voice], list[str]], voice: Voice, *, stats: bool) -> str:
    reply = "\n".join(render(answer.result, voice) + [voice.aside(answer.not_covered)] * bool(answer.not_covered))
    if not stats:
        return reply
    own, whole = len("\n".join(render(answer.result, Voice())).encode()), getattr(answer.result, "file_bytes", 0)
    return f"{reply}\n{voice.aside(f'This reply: {display.size(own)}. The whole files: {display.size(whole)}.')}"


def found(answer: "Found", voice: Voice) -> list[str]:
    lines = [] if answer.results else ["Nothing found."]
    for hit in answer.results:
        heading = f"{hit.path}:{hit.start_line}-{hit.end_line}"
        if hit.symbol and hit.symbol_lines:
            is_whole = hit.start_line <= hit.symbol_lines[0] and hit.symbol_lines[1] <= hit.end_line
            heading += f" {hit.symbol}" if is_whole else " in {} ({}-{})".format(hit.symbol, *hit.symbol_lines)
        lines += [voice.heading(display.code(heading)), *_numbered(hit.start_line, hit.snippet, voice)]
        lines += [voice.aside(display.code(f"also {', '.join(hit.also)}"))] * bool(hit.also)
    if answer.unknown:
        lines.append(voice.aside(f"In no file: {', '.join(answer.unknown)}."))
    if answer.more:
        how = f"give {voice.option('offset')} {answer.next_offset}, or narrow with {voice.option('path')}"
        lines.append(voice.aside(f"Weaker matches in {display.count(answer.more, 'more file')}: {how}."))
    return lines


def definitions(answer: "Definitions", voice: Voice) -> list[str]:
    lines, again = [], voice.option("start_line")
    for each in answer.results:
        name = "" if each.kind == "file" else f" {each.kind} {each.name}"
        lines.append(voice.heading(display.code(f"{each.path}:{each.start_line}-{each.end_line}{name}")))
        lines += _numbered(each.source_line, each.source, voice) if each.source else []
        lines += [f"{voice.aside(str(line))} {display.code(text)}" for line, text in each.members]
        if each.next_line:
            lines.append(voice.aside(f"Cut here: give {again} {each.next_line} for the rest."))
        elif each.members[1:]:
            lines.append(
                voice.aside(f"This is its outline. Ask for a member, or give {again} {each.start_line} to read it.")
            )
    if answer.more or (answer.results[1:] and not all(each.source for each in answer.results)):
        more = f"{answer.more:,} more have that name. " * bool(answer.more)
        lines.append(voice.aside(f"{more}To read one, name its class or give {voice.option('path')}."))
    return lines


def impact(answer: "Impact", voice: Voice) -> list[str]:
    counts = ", ".join(
        f"{answer.counts[each]:,} {each}" for each in ("sure", "likely", "guess") if each in answer.counts
    )
    where = "" if answer.target == answer.path else f" ({answer.path})"
    lines = [voice.heading(display.code(f"Files that depend on {answer.target}{where}: {counts or 'none found'}."))]
    lines += [_reached(each, voice) for each in answer.dependents]
    lines.append(voice.heading(f"Test files that reach it: {answer.counts['tests'] or 'none found'}."))
    lines += [_reached(each, voice) for each in answer.tests]
    asides = ["Calls made by reflection, configuration or templates are not seen."]
    if answer.next_offset:
        asides.insert(0, f"There are more: give {voice.option('offset')} {answer.next_offset}.")
    if not answer.is_complete:
        asides.append(f"Too many users to follow them all: lower {voice.option('depth')}, or ask about one.")
    if answer.namesakes:
        asides.append(display.code(f"That name is also defined at {', '.join(answer.namesakes)}."))
    return [*lines, voice.aside(" ".join(asides))]


def architecture(answer: "Map", voice: Voice) -> list[str]:
    spoken = ", ".join(f"{name} {files:,}" for name, files in answer.languages.items())
    head = display.code(f"{answer.root}: {display.count(answer.files, 'file')}" + f" ({spoken})" * bool(spoken))
    sections = {
        "Entry points:": [f"- {each}" for each in answer.entry_points],
        "Folders, less those listed apart (largest files → folders imported):": [
            f"- {each.path} {display.count(each.files, 'file')}"
            + (f" ({', '.join(each.largest)})" if each.role == "source" else f", {each.role}")
            + " → " * bool(each.imports)
            + ", ".join(f"{folder or './'} {count}" for folder, count in each.imports.items())
            for each in answer.folders
        ],
        "Most used (by how many files):": [
            f"- {each.name} {each.path}:{each.line} ({each.users})" for each in answer.most_used
        ],
    }
    tail = f"For more, raise {voice.option('budget')} or give a {voice.option('path')}."

    def size() -> int:
        return len(
            "\n".join([head, *sections, *(line for lines in sections.values() for line in lines), tail]).encode()
        )

    while size() > answer.budget - 150 and any(sections.values()):
        max(sections.values(), key=len).pop()
    listed = [
        each for name, lines in sections.items() if lines for each in (voice.heading(name), *map(display.code, lines))
    ]
    return [head, *listed, voice.aside(tail)]


def status(answer: "Status", voice: Voice) -> list[str]:
    files, symbols = display.count(answer.files, "file"), display.count(answer.symbols, "definition")
    totals = f"{files}, {display.size(answer.bytes)}, {symbols}"
    lines = [voice.heading(display.code(f"{answer.root}: {totals}."))]
    lines += [", ".join(f"{name} {files:,}" for name, files in answer.languages.items()) + "."] * bool(answer.files)
    lines.append(
        f"Parsed {display.count(answer.parsed, 'file')} just now." if answer.parsed else "Nothing needed parsing."
    )
    groups = {f"Left out, {reason}": group for reason, group in answer.left_out.items()}
    for label, (number, examples) in (groups | {"Indexed as far as they parse": answer.with_syntax_errors}).items():
        more = f" and {number - len(examples):,} more" * (number > len(examples))
        lines += [voice.aside(display.code(f"{label}: {', '.join(examples)}{more}"))] * bool(number)
    return lines


def not_indexed(root: str) -> str:
    return display.code(f"{root} has no index yet. The first question makes one.")


def _numbered(start: int, source: str, voice: Voice) -> list[str]:
    lines = enumerate(source.split("\n"), start)
    return [f"{voice.aside(str(number))} {display.code(line)}".rstrip() for number, line in lines]


def _reached(each: "Reached", voice: Voice) -> str:
    facts = [each.sureness, *[f"through {each.via}"] * bool(each.via)]
    place = f"{each.path} {', '.join(each.symbols)}" if each.symbols else f"{each.path}:{each.line}"
    return f"- {display.code(place)} {voice.aside(display.code('[' + ', '.join(facts) + ']'))}"
