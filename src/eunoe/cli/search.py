"""`eunoe search`: find memories and memory files."""

import click

from eunoe.api import search
from eunoe.cli.common import options, output, views
from eunoe.files.file_search import FileHit, beside_memories, by_pattern
from eunoe.retrieval.candidates import MOST_RESULTS
from eunoe.retrieval.scoring import ScoreBreakdown


@click.command(cls=options.FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@options.limit(10, MOST_RESULTS)
@click.option("--explain", is_flag=True, help="Show why each result ranks where it does.")
@click.option("--regex", is_flag=True, help="Take the query as a regular expression, and list the newest matches.")
@options.filtered
def search_command(query: tuple[str, ...], limit: int, explain: bool, regex: bool) -> None:
    """Find memories by a question, keywords or an identifier."""
    text = options.join_query(query)
    if regex:
        _answer_matches(text, limit)
        return
    here, only = options.here(), options.only()
    found, in_files = search.search(here, text, limit, only), beside_memories(here, text, only)
    results = []
    for hit in found.hits:
        match = {"snippet": hit.snippet, "age": hit.age, "score": round(hit.why.score, 4)}
        results.append(views.summary_json(hit.memory) | match | ({"why": hit.why} if explain else {}))
    data = output.omit(found, "hits") | {"results": results, "files": in_files}
    output.answer(data, lambda: _format_hits(found, in_files, explain))


def _answer_matches(pattern: str, limit: int) -> None:
    here, only = options.here(), options.only()
    found, in_files = search.by_pattern(here, pattern, limit, only), by_pattern(here, pattern, limit, only)
    results = [views.summary_json(memory) | {"snippet": snippet} for memory, snippet in found]
    parts = [f"{views.heading(memory, project=only.all_projects)}\n{views.indented(text)}" for memory, text in found]
    parts += views.file_hits(in_files)
    if limit in (len(found), len(in_files)):
        parts.append(output.dim("There may be more; raise --limit to see them."))
    data = {"confident": bool(found), "results": results, "files": in_files}
    output.answer(data, "\n\n".join(parts) or "Nothing found.")


def _format_hits(found: search.Found, in_files: list[FileHit], explain: bool) -> str:
    parts = []
    if not found.hits and not in_files:
        parts.append("Nothing found.")
    elif found.hits and not found.confident:
        parts.append(output.warn("Probably no memory answers this. These are only the nearest:"))
    for hit in found.hits:
        lines = [views.heading(hit.memory, project=options.only().all_projects), views.indented(hit.snippet)]
        parts.append(output.lines(*lines, output.dim(views.indented(_explanation(hit.why))) if explain else ""))
    parts += views.file_hits(in_files)
    notes = [f"Read {typed!r} as {spelled!r}." for typed, spelled in found.repaired.items() if explain]
    if found.elsewhere:
        notes.append(f"Other projects match: {', '.join(found.elsewhere)}. Add --all-projects.")
    return output.paragraphs(*parts, views.search_notes(notes, found.words_only, found.unembedded, "new passage"))


def _explanation(why: ScoreBreakdown) -> str:
    parts = {"words": why.words, "exact match": why.exact, "length": why.length, "near-copy": why.copy}
    total = f"{why.score:.3f} = {why.meaning:.3f} meaning{' (assumed from words)' if why.assumed else ''}"
    total += "".join(f" {'+' if part > 0 else '-'} {abs(part):.3f} {name}" for name, part in parts.items() if part)
    total += f". Words matched: {', '.join(why.matched) or 'none'}."
    return f"Placed ahead of the older #{why.leads}, which scored {total}" if why.leads else total
