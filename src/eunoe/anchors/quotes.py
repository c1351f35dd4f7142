"""Resolving the mentions that are not definitions: quotes, settings, scripts, dependencies and removals."""

import re

from eunoe.anchors import assignments
from eunoe.anchors.mentions import Mention
from eunoe.anchors.scope import Scope
from eunoe.anchors.source import PROSE, SourceFile
from eunoe.anchors.storage import Anchor
from eunoe.code import languages, roles

_CONFIG = ("json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "tf", "css", "example", "")
_MAX_MANIFESTS = 30


def quote(scope: Scope, mention: Mention) -> Anchor | None:
    """Return the anchor for a mention that is no definition: a setting of that name, or the line that contains it."""
    if len(re.sub(r"\W", "", mention.text)) < 3:
        return None
    # `client.retryMs` may be written `this.retryMs`.
    may_drop_owner = mention.kind == "name" and mention._replace(text=mention.name).is_distinctive
    for wanted in dict.fromkeys([mention.text, mention.name] if may_drop_owner else [mention.text]):
        files = _files_with(scope, mention, wanted)
        for source in files if mention.kind == "name" else ():
            if setting := _setting(scope, mention, source, wanted):
                return setting
        if not mention.is_plain and (quoting := [source for source in files if source.find(wanted)]):
            return _text(scope, mention, wanted, quoting)
    return None


def script(scope: Scope, mention: Mention) -> Anchor | None:
    """Anchor `npm run build` to the key `build` of a package.json, or `make build` to a target."""
    files = [source for source in script_files(scope, mention) if source.find(script_key(mention))]
    return _text(scope, mention, script_key(mention), files) if files else None


def script_files(scope: Scope, mention: Mention) -> list[SourceFile]:
    """Return the Makefiles or package.json files that could define a mentioned script."""
    return scope.sources(scope.view.names.named(mention.value)[:_MAX_MANIFESTS])


def script_key(mention: Mention) -> str:
    return f"{mention.text.split()[-1]}:"


def dependency(scope: Scope, mention: Mention) -> Anchor | None:
    """Anchor a package's version to the manifest that requires that version."""
    if (found := find_declaration(scope, mention)) and assignments.versions_agree(mention.value, found[2]):
        return scope.anchor("dependency", mention, *found[:2], name=mention.text, was=mention.value)
    return None


def find_declaration(scope: Scope, mention: Mention) -> tuple[str, int, str] | None:
    """Return the manifest, line and version that require a package: the nearest that agrees, or else any."""

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return path not in scope.files, not path.startswith(scope.subfolder), path.count("/"), path

    manifests = scope.sources(sorted(scope.view.names.manifests, key=distance)[:_MAX_MANIFESTS])
    versions = [(each.path, *found) for each in manifests if (found := assignments.find_version(each, mention.text))]
    return max(versions, key=lambda each: assignments.versions_agree(mention.value, each[2]), default=None)


def absence(scope: Scope, mention: Mention) -> Anchor | None:
    """Anchor a name that the text says was removed from the one file it cites, so that its return is a change."""
    if mention.kind != "name" or len(scope.files) != 1 or mention.is_plain or not mention.is_distinctive:
        return None
    (source,) = scope.files.values()
    is_absent = source.symbols and not source.find(mention.name)
    return scope.anchor("absence", mention, source.path, name=mention.name) if is_absent else None


def _files_with(scope: Scope, mention: Mention, wanted: str) -> list[SourceFile]:
    """Return the cited files that contain `wanted`; or with none cited, the repository's only such file."""

    def has_it(source: SourceFile) -> bool:
        if mention.kind != "name":
            return bool(source.find(wanted))
        is_prose = languages.extension(source.path) in PROSE  # which only speaks of the name
        return not is_prose and bool(source.find(wanted) or assignments.find_values(source, wanted))

    if scope.files:
        return list(filter(has_it, scope.files.values()))
    owner = mention.text.removesuffix(wanted)[:-1]
    files = [each for each in scope.search(mention, mention.longest_word) if each.contains(owner) and has_it(each)]
    files = [each for each in files if roles.classify(each.path) != "test"] or files
    return files if len(files) == 1 else []


def _setting(scope: Scope, mention: Mention, source: SourceFile, name: str) -> Anchor | None:
    """Anchor a config key that has one value, or an assignment in code of a literal that the text states."""
    values, is_config = assignments.find_values(source, name), languages.extension(source.path) in _CONFIG
    for line, value in values.items() if mention.value or not mention.is_plain else ():
        is_stated = assignments.occurs_in(value, mention.value or scope.text)
        if (is_config and (is_stated or len(values) == 1)) or (is_stated and re.fullmatch(assignments.LITERAL, value)):
            was = mention.value if scope.contradicts(mention, value) else value
            return scope.anchor("setting", mention, source.path, line, name=name, was=was)
    return None


def _text(scope: Scope, mention: Mention, wanted: str, files: list[SourceFile]) -> Anchor:
    first, others = files[0], "\n".join(each.path for each in files[1:])
    line = first.find(wanted)[0]
    was = first.code_lines[line - 1].strip()[:300]
    return scope.anchor("text", mention, first.path, line, name=wanted, was=was, others=others)
