"""Resolving a mentioned name to the one function, class or constant that it means."""

import re

from eunoe.anchors.mentions import Mention
from eunoe.anchors.resolve_context import ResolveContext
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.statuses import Kind
from eunoe.anchors.storage import Anchor
from eunoe.code import file_roles, search_query

_MAX_SOURCE = 20_000  # characters kept of a definition, to say later what changed


def resolve(context: ResolveContext, mention: Mention) -> Anchor | None:
    """Return the anchor for a mentioned name, if it has one definition in the cited files, or else in any file."""
    matches = _defining([*context.files.values(), *context.sources(context.ambiguous)], mention)
    if not matches and _may_be_elsewhere(context, mention):
        matches = _defining(context.search(mention, mention.name), mention)
        matches = [each for each in matches if file_roles.classify(each[0].path) != "test"] or matches
        matches = [each for each in matches if each[0].path.startswith(f"{context.subfolder}/")] or matches
    return make_anchor(context, mention, *matches[0]) if len(matches) == 1 else None


def make_anchor(context: ResolveContext, mention: Mention, source: SourceFile, full_name: str) -> Anchor:
    """Return the anchor for a definition, with its fingerprint, and add its file to the text's cited files."""
    context.files.setdefault(source.path, source)
    symbol, fingerprint, text, *_ = source.defined(full_name)
    # A long variable is a component or a schema that a call makes, and no value to quote.
    is_value = symbol.kind == "constant" or (symbol.kind == "variable" and text.count("\n") < 3)
    kind: Kind = "value" if is_value else "class" if symbol.kind == "class" else "symbol"
    made = context.anchor(kind, mention, source.path, symbol.line, name=full_name)
    is_default = symbol.kind == "variable" and symbol.owner  # a field, which is there to be given other values
    if is_value and not is_default and context.contradicts(mention, text):
        return made._replace(was=mention.value)
    duplicates = "\n".join(_duplicates(source, full_name))
    return made._replace(fingerprint=fingerprint, was=text[:_MAX_SOURCE], others=duplicates)


def _may_be_elsewhere(context: ResolveContext, mention: Mention) -> bool:
    """Return whether to search the repository for a name: the cited files lack it, or it is a constant or a call."""
    is_used = any(source.find(mention.name) for source in context.files.values())
    return not is_used or mention.name.isupper() or f"{mention.text}(" in context.text


def _defining(sources: list[SourceFile], mention: Mention) -> list[tuple[SourceFile, str]]:
    owner, name = search_query.split_name(mention.text)
    found = [
        (source, symbol)
        for source in {each.path: each for each in sources if each.contains(name)}.values()
        for symbol in source.symbols.values()
        if symbol.name == name and search_query.matches_owner(owner, source.path, symbol.owner)
    ]
    exact = [each for each in found if each[1].owner == owner]
    is_plain_word = not owner and re.fullmatch("[a-z]+", name)  # which may be a field of anything
    loose = [each for each in found if not is_plain_word or each[1].kind != "variable"]
    return [(source, symbol.full_name) for source, symbol in exact or loose]


def _duplicates(source: SourceFile, full_name: str) -> list[str]:
    """Return the names of the file's other definitions with the same fingerprint, lest one be taken for a rename."""
    own = source.defined(full_name)
    outline = own.symbol.kind, own.symbol.end - own.symbol.line
    alike = [name for name, each in source.symbols.items() if (each.kind, each.end - each.line) == outline]
    return [name for name in alike[:200] if name != full_name and source.defined(name).fingerprint == own.fingerprint]
