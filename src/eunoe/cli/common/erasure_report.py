"""The reports of the commands that erase: beforehand, what would go and stay; afterwards, what did."""

import os
import shlex
from collections import Counter
from typing import Any, NamedTuple

from eunoe.api.erasure import erase
from eunoe.api.erasure.erase import ErasureResult, format_ids
from eunoe.api.erasure.messages import UNDATED, StoredMessage
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.cli.common import output
from eunoe.errors import EunoeError
from eunoe.files import file_paths
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace
from eunoe.system import clock
from eunoe.text import display

_MAX_FILES = 10
# The kinds of message that are shown under another name.
_LABELS = {"request": "prompt", "answer": "last answer", "turn": "history turn", "evidence": "reason"}
_LABELS["assistant"] = "assistant's note"


class ErasureReport(NamedTuple):
    """A report on a deletion or an erasure, both as JSON fields and as lines of text."""

    data: dict[str, Any]
    lines: list[str]


def before(here: Workspace, found: Occurrences, limit: int) -> ErasureReport:
    """Build an erasure's preview: the other copies that would go (listing `limit` messages), and what would stay."""
    from eunoe.sync import erasure_notices

    going = _distinct(found.erased_messages)
    lines = []
    if going:
        lines.append(f"{_format_counts(going)} with the same text:")
        lines += [output.dim(f"  {_excerpt(here, message)}") for message in going[:limit]]
        if len(going) > limit:
            lines.append(output.dim(f"  And {len(going) - limit:,} more; --show {len(going)} lists them all."))
    lines += _other_memories(found)
    lines += damaged_files([copy.path for copy in erase.uncleanable_copies(here.db, found)])
    lines += erasure_notices.describe_erased(here.db, found)
    staying = remaining(here, found)
    heading = "This goes:" if is_only_messages(found) else "This goes too:"
    return ErasureReport(
        _erased_json(found) | staying.data, _section(heading, lines) + _section("This stays:", staying.lines)
    )


def remaining(here: Workspace, found: Occurrences) -> ErasureReport:
    """Report where an erasure would leave copies of its text, and how to remove them. Call it before erasing."""
    from eunoe.sync import erasure_notices

    lines = []
    if found.also_in:
        step = "Erase that too, or edit the text out and run `eunoe delete ID --hard --earlier-versions`."
        lines.append(f"The same text is also in {format_ids(found.also_in)}. {step}")
    lines += erasure_notices.describe_kept(here.db, found)
    if commonplace := _distinct(found.commonplace):
        lines.append(f"Only a commonplace passage is shared by {_format_counts(commonplace)}.")
    if elsewhere := _distinct(found.out_of_bounds):
        why = "of another project or time, or left out by a filter; --all-projects without filters takes them"
        lines.append(f"The words are also in {_format_counts(elsewhere)} {why}.")
    files = _in_files(here, found)
    data = {"also_in": found.also_in, "messages_left": len(commonplace) + len(elsewhere)}
    return ErasureReport(data | files.data, [*map(output.warn, lines), *files.lines])


def after(here: Workspace, found: Occurrences, erased: ErasureResult, staying: ErasureReport) -> ErasureReport:
    """Build a finished erasure's report: the other copies that went, those yet to go, and the lines of `staying`."""
    from eunoe.sync import erasure_notices

    going = _distinct(found.erased_messages)
    gone = [f"{_format_counts(going)} with the same text"] if going else []
    lines = _section("Erased:" if is_only_messages(found) else "Erased too:", gone + _other_memories(found))
    lines += [*unfinished(erased), *map(output.warn, erasure_notices.on_git_remote(here.db)), *staying.lines]
    return ErasureReport(_erased_json(found) | erased._asdict() | staying.data, lines)


def is_only_messages(found: Occurrences) -> bool:
    """Return whether an erasure names no memory, session or project, so that only prompts and the like would go."""
    return not (any(found.targets) or found.edited)


def where(erased: ErasureResult) -> str:
    """Return the words to put after "Erased …": " on this machine" if a team may still have the text, or else ""."""
    return " on this machine" if erased.with_team else ""


def unfinished(erased: ErasureResult) -> list[str]:
    """Return warnings about the damaged files that an erasure removed, and the copies that it has yet to reach."""
    from eunoe.sync import erasure_notices

    lines = [f"Removed {display.line(path)}, which is damaged and could not be cleaned." for path in erased.discarded]
    if erased.pending:
        lines.append("Another program is reading the store, so a copy is still in its write-ahead log.")
        lines.append("Run `eunoe index` once that has finished, to empty the log.")
    if erased.with_team:
        lines += erasure_notices.TEAM_KEEPS
    return list(map(output.warn, lines))


def damaged_files(going: list[str]) -> list[str]:
    """Return a warning for each damaged file that an erasure would remove whole."""
    why = "It may hold the same text, and cannot be cleaned. To keep it, move it elsewhere first."
    return [output.warn(f"The damaged file {display.line(path)} goes too. {why}") for path in going]


def purge_command(path: str) -> str:
    """Return the shell command that erases a memory file's history."""
    return display.line(f"eunoe files purge {shlex.quote(path)}", 300)


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {line}" for line in lines)] if lines else []


def _erased_json(found: Occurrences) -> dict[str, Any]:
    erased = _distinct(found.erased_messages)
    listed = [{"kind": each.kind, "session": each.session, "said_at": each.at} for each in erased]
    return {"messages": listed, "cut_from": sorted(found.cut_memories + found.cut_summaries)}


def _other_memories(found: Occurrences) -> list[str]:
    lines = []
    if found.only_in_backups:
        lines.append(f"{display.count(found.only_in_backups, 'memory')} with the words that only a backup holds")
    if found.cut_memories:
        lines.append(f"The same passages in earlier versions of {format_ids(found.cut_memories)}")
    if found.cut_summaries:
        lines.append(f"The same passages in session summaries: {format_ids(found.cut_summaries)}")
    return lines


def _distinct(messages: list[StoredMessage]) -> list[StoredMessage]:
    """Return the messages without a session's `request`, its copy of a prompt, where that prompt is among them too."""
    prompts = {(each.session, each.text) for each in messages if each.kind == "prompt"}
    return [each for each in messages if each.kind != "request" or (each.session, each.text) not in prompts]


def _format_counts(messages: list[StoredMessage]) -> str:
    counts = Counter(_LABELS.get(each.kind, each.kind) for each in messages)
    return output.enumeration([display.count(count, kind) for kind, count in counts.items()])


def _excerpt(here: Workspace, message: StoredMessage) -> str:
    project = projects.get(here.db, message.project_id)
    age = "" if message.kind in UNDATED else clock.ago(message.at)
    facts = [_LABELS.get(message.kind, message.kind), project.name if project else "", age]
    return display.line(f"{' · '.join(filter(None, facts))}: {message.text[:500]}", 100)


def _in_files(here: Workspace, found: Occurrences) -> ErasureReport:
    """Report the memory files that have the erased text, and how to purge them. An erasure changes none of them."""
    if not os.path.isdir(file_paths.folder(here.home)):
        return ErasureReport({}, [])
    from eunoe.api.erasure import file_history

    try:
        now, earlier = file_history.find_text(here.home, found.is_in)
    except EunoeError as error:
        return ErasureReport({}, [output.warn(f"The memory files could not be searched for the same text. {error}")])
    steps = [(path, "has the same text. Take it out, then run") for path in now]
    steps += [(path, "has the same text in its history. Run") for path in earlier]
    lines = [f"The memory file {file_paths.label(path)} {step} `{purge_command(path)}`." for path, step in steps]
    if len(lines) > _MAX_FILES:
        lines[_MAX_FILES:] = [f"So do {len(lines) - _MAX_FILES:,} more."]
    return ErasureReport({"in_files": now, "in_file_history": earlier}, list(map(output.warn, lines)))
