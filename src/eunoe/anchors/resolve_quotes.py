"""Resolving quoted code, named settings and removed names to anchors."""

import re

from eunoe.anchors import config_values
from eunoe.anchors.mentions import Mention
from eunoe.anchors.resolve_context import ResolveContext
from eunoe.anchors.source_file import PROSE, SourceFile
from eunoe.anchors.storage import Anchor
from eunoe.code import file_roles, languages

_CONFIG = ("json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "tf", "css", "example", "")


def quote(context: ResolveContext, mention: Mention) -> Anchor | None:
    """Return an anchor to the setting that a mention names, or else to the first line that contains it; or None."""
    if len(re.sub(r"\W", "", mention.text)) < 3:
        return None
    # `client.retryMs` may be written `this.retryMs`.
    may_drop_owner = mention.kind == "name" and mention._replace(text=mention.name).is_distinctive
    for wanted in dict.fromkeys([mention.text, mention.name] if may_drop_owner else [mention.text]):
        files = _files_with(context, mention, wanted)
        for source in files if mention.kind == "name" else ():
            if setting := _setting(context, mention, source, wanted):
                return setting
        if not mention.is_plain and (quoting := [source for source in files if source.find(wanted)]):
            return text_anchor(context, mention, wanted, quoting)
    return None


def absence(context: ResolveContext, mention: Mention) -> Anchor | None:
    """Return an anchor for a name that the text says was removed from the one file it cites, to notice its return."""
    if mention.kind != "name" or len(context.files) != 1 or mention.is_plain or not mention.is_distinctive:
        return None
    (source,) = context.files.values()
    is_absent = source.symbols and not source.find(mention.name)
    return context.anchor("absence", mention, source.path, name=mention.name) if is_absent else None


def _files_with(context: ResolveContext, mention: Mention, wanted: str) -> list[SourceFile]:
    """Return the cited files that contain `wanted`; or with none cited, the repository's only such file."""

    def has_it(source: SourceFile) -> bool:
        if mention.kind != "name":
            return bool(source.find(wanted))
        is_prose = languages.extension(source.path) in PROSE  # which only speaks of the name
        return not is_prose and bool(source.find(wanted) or config_values.find_values(source, wanted))

    if context.files:
        return list(filter(has_it, context.files.values()))
    owner = mention.text.removesuffix(wanted)[:-1]
    files = [each for each in context.search(mention, mention.longest_word) if each.contains(owner) and has_it(each)]
    files = [each for each in files if file_roles.classify(each.path) != "test"] or files
    return files if len(files) == 1 else []


def _setting(context: ResolveContext, mention: Mention, source: SourceFile, name: str) -> Anchor | None:
    """Return an anchor to a config key with one value, or to an assignment of a value that the text states; or None."""
    values, is_config = config_values.find_values(source, name), languages.extension(source.path) in _CONFIG
    for line, value in values.items() if mention.value or not mention.is_plain else ():
        is_stated = config_values.occurs_in(value, mention.value or context.text)
        if (is_config and (is_stated or len(values) == 1)) or (
            is_stated and re.fullmatch(config_values.LITERAL, value)
        ):
            was = mention.value if context.contradicts(mention, value) else value
            return context.anchor("setting", mention, source.path, line, name=name, was=was)
    return None


def text_anchor(context: ResolveContext, mention: Mention, wanted: str, files: list[SourceFile]) -> Anchor:
    """Return an anchor to the first line that contains `wanted`, in the first of `files`."""
    first, others = files[0], "\n".join(each.path for each in files[1:])
    line = first.find(wanted)[0]
    was = first.code_lines[line - 1].strip()[:300]
    return context.anchor("text", mention, first.path, line, name=wanted, was=was, others=others)
