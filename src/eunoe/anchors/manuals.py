"""Finding stale claims in a manual: a Markdown file such as AGENTS.md."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from eunoe.anchors import dependency_versions, mentions, resolve_commands, resolver
from eunoe.anchors.checker import Checker
from eunoe.anchors.git_history import BlobWords, CommitView
from eunoe.anchors.mentions import Mention
from eunoe.anchors.resolve_context import ResolveContext
from eunoe.anchors.statuses import AnchorStatus, State
from eunoe.anchors.storage import Origin
from eunoe.anchors.working_tree import WorkingTree
from eunoe.code import languages
from eunoe.errors import Unavailable
from eunoe.system.progress import Progress
from eunoe.text import fences

_STARTS_BLOCK = r"\s*(?:[-*+] |\d+[.)] |#{1,6} |\|)"

Problem = tuple[State, str, str] | None  # with a path and the evidence


class Claim(NamedTuple):
    """Something that a manual cites, with its state."""

    line: int  # of the manual
    cites: str
    state: State
    path: str
    evidence: str


def check(tree: WorkingTree, text: str, path: str | None, progress: Progress) -> list[Claim]:
    """Return what a Markdown text cites in the code, each with its state, such as `fresh` or `gone`.

    Each block is anchored as of the commit that last touched it. `path` is the text's own, if in the repository.
    """
    blame = _blame(tree, path) if path and tree.git("ls-files", "--", path) and tree.has_commits else ""
    written = re.findall(r"(?m)^(\w{40,64}) \d+ \d+.*\n(?:\S.*\n)*?committer-time (\d+)", blame)  # for each line
    blocks, claims = [(first, block, mentions.find(block)) for first, block in _blocks(text)], []
    words = {word for *_, mentioned in blocks for word in resolver.words_to_find(mentioned)}
    tree.expect(words)
    at_commit = cache(partial(CommitView, tree, words=BlobWords(tree, words)))
    for done, (first, block, mentioned) in enumerate(blocks):
        progress("Checking", done, len(blocks))
        own = written[first - 1 : first + block.count("\n")]
        is_committed = own and all(commit.strip("0") for commit, _ in own)
        view = at_commit(max(own, key=lambda each: int(each[1]))[0]) if is_committed else tree
        for mention, status in _check_block(
            ResolveContext(block, view, tree, posixpath.dirname(path or "")), mentioned
        ):
            line = first + block.count("\n", 0, mention.start)
            claims.append(Claim(line, status.cites, status.state, status.path, status.evidence))
    return sorted(dict.fromkeys(claims), key=lambda claim: claim.line)


def _blame(tree: WorkingTree, path: str) -> str:
    try:
        return tree.git("blame", "-w", "--line-porcelain", "--", path)
    except Unavailable:  # many set `blame.ignoreRevsFile` for all repositories, and git dies in one without that file
        return tree.git("blame", "-w", "--line-porcelain", "--no-ignore-revs-file", "--", path)


def _check_block(then: ResolveContext, mentioned: list[Mention]) -> Iterator[tuple[Mention, AnchorStatus]]:
    tree, anchored = then.tree, resolver.resolve(then, mentioned)
    checker = Checker(tree, then.text, list(anchored), Origin(0, tree.branch, tree.root), is_manual=True)
    yield from ((mention, checker.check(anchor)) for anchor, mention in anchored.items())
    # A manual speaks of the present, so what matched nothing even when it was written may be stale too.
    now, matched = (
        ResolveContext(then.text, tree, tree, then.subfolder),
        {mention.text for mention in anchored.values()},
    )
    now.files = {each.path: each for each in now.sources(list(then.files))}
    for mention in mentioned:
        find = _FINDERS.get(mention.kind) if mention.tense == "holds" and mention.text not in matched else None
        if find and (found := find(now, mention)):
            yield mention, AnchorStatus(mention.text, "text", found[0], found[1], 0, found[2])


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Yield a Markdown text's paragraphs, items, rows and fenced blocks, each with its first line's number."""
    text = re.sub(r"(?s)(?<!`)<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text)
    first, block, lines = 1, list[str](), text.split("\n")
    fenced = fences.by_line(lines)
    for number, line in enumerate([*lines, ""]):
        is_in_fence = number in fenced and number > fenced[number].start
        is_apart = not line.strip() or number in fenced or re.match(_STARTS_BLOCK, line)
        if block and not is_in_fence and (is_apart or block[0].startswith("#")):
            yield first, "\n".join(block)
            block = []
        if line.strip() or is_in_fence:
            first = first if block else number + 1
            block.append(line)


def _missing_path(context: ResolveContext, mention: Mention) -> Problem:
    names, exists = context.tree.names, context.tree.exists
    is_link = context.text[: mention.start].endswith("](")
    is_found = names.resolve(mention.text, exists, context.subfolder)
    if is_found or not (path := resolver.missing_path(context, mention, is_link=is_link)):
        return None
    namesakes = list(filter(exists, names.named(posixpath.basename(path))))
    return "gone", path, f"{path} does not exist" + (f" (there is {namesakes[0]})" if len(namesakes) == 1 else "")


def _missing_script(context: ResolveContext, mention: Mention) -> Problem:
    files = resolve_commands.script_files(context, mention)
    if not any(context.subfolder.startswith(posixpath.dirname(each.path)) for each in files):
        return None  # they are all some other part's
    indirect = ["include", "%:"] if mention.value == "Makefile" else []  # either may supply the target
    if any(source.find(key) for source in files for key in [resolve_commands.script_key(mention), *indirect]):
        return None
    return "gone", files[0].path, f"`{mention.text}` is not in {files[0].path}"


def _wrong_version(context: ResolveContext, mention: Mention) -> Problem:
    is_bound = re.match(r"[^\n]{0,60}?\d[\d.x]*`?(?:\+| or | and )|[^\n\d]{0,60}>", context.text[mention.start :])
    is_version = "." in mention.value or not mention.text.islower()  # and not "click 3 times"
    if is_bound or not is_version or not (found := dependency_versions.find_declaration(context, mention)):
        return None
    path, line, version = found
    is_least = any(">=" in each.lines[line - 1] for each in context.sources([path]))
    stated, required = ([float(part) for part in each.split(".")] for each in (mention.value, version))
    if dependency_versions.versions_agree(mention.value, version) or (is_least and stated > required):
        return None
    return "changed", path, f"{mention.text} is {version}, not {mention.value} ({path}:{line})"


def _missing_name(context: ResolveContext, mention: Mention) -> Problem:
    """Return a `gone` finding if a name is not in the file that the text says it is in, or else None."""
    files = [source for path, source in context.files.items() if languages.detect(path)]
    is_placed = re.search(rf"{re.escape(mention.text)}(?:\(\))?`? \(?(?:in|from|of) \S+[./]", context.text)
    if len(files) != 1 or not (mention.is_marked and is_placed) or files[0].contains(mention.name):
        return None
    return "gone", files[0].path, f"`{mention.text}` is not in {files[0].path}"


_FINDERS = {"path": _missing_path, "script": _missing_script, "version": _wrong_version, "name": _missing_name}
