"""Anchoring what is no definition: a quoted piece of a file, a setting, a script, a dependency, a removal."""

import re

from eunoe.anchors import settings
from eunoe.anchors.mentions import Mention
from eunoe.anchors.records import Anchor
from eunoe.anchors.scope import Scope, is_test
from eunoe.anchors.source import Source
from eunoe.code import languages

_CONFIG = ("json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "tf", "css", "example", "")
_MOST_MANIFESTS = 30


def quote(scope: Scope, mention: Mention) -> Anchor | None:
    if len(re.sub(r"\W", "", mention.text)) < 3:
        return None
    wanted, holding = _holding(scope, mention)
    for source in holding if mention.kind == "name" else ():
        if setting := _setting(scope, mention, source, wanted):
            return setting
    return _text(scope, mention, wanted, holding) if holding else None


def script(scope: Scope, mention: Mention) -> Anchor | None:
    """`npm run build` is the key `build` of a package.json, and `make build` a target."""
    holding = [source for source in script_files(scope, mention) if source.find(script_key(mention))]
    return _text(scope, mention, script_key(mention), holding) if holding else None


def script_files(scope: Scope, mention: Mention) -> list[Source]:
    return scope.sources(scope.view.names.called(mention.value)[:_MOST_MANIFESTS])


def script_key(mention: Mention) -> str:
    return f"{mention.text.split()[-1]}:"


def dependency(scope: Scope, mention: Mention) -> Anchor | None:
    if (found := declared(scope, mention)) and settings.agree(mention.value, found[2]):
        return scope.anchor("dependency", mention, *found[:2], name=mention.text, was=mention.value)
    return None


def declared(scope: Scope, mention: Mention) -> tuple[str, int, str] | None:
    """The manifest nearest to the text that asks for a package, the line, and the version there."""

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return path not in scope.files, not path.startswith(scope.subfolder), path.count("/"), path

    for source in scope.sources(sorted(scope.view.names.manifests, key=distance)[:_MOST_MANIFESTS]):
        if found := settings.version(source, mention.text):
            return source.path, *found
    return None


def absence(scope: Scope, mention: Mention) -> Anchor | None:
    """What a text says was taken out of its one file, and truly is not there. Its return would be news."""
    if mention.kind != "name" or len(scope.files) != 1 or not mention.is_distinctive:
        return None
    (source,) = scope.files.values()
    is_absent = source.symbols and not source.find(mention.name)
    return scope.anchor("absence", mention, source.path, name=mention.name) if is_absent else None


def _holding(scope: Scope, mention: Mention) -> tuple[str, list[Source]]:
    """What is to be looked for, and the cited files that have it. With none cited, the one file in the repository."""
    is_short_enough = mention.kind == "name" and mention._replace(text=mention.name).is_distinctive
    for wanted in [mention.text, *[mention.name] * is_short_enough]:  # `client.retryMs` may be written `this.retryMs`
        if holding := [source for source in scope.files.values() if source.find(wanted)]:
            return wanted, holding
    if scope.files or not mention.is_distinctive:
        return mention.text, []
    holding = [each for each in scope.sources(scope.view.holders(mention.longest_word)) if each.find(mention.text)]
    holding = [each for each in holding if not is_test(each)] or holding
    return mention.text, holding if len(holding) == 1 else []


def _setting(scope: Scope, mention: Mention, source: Source, name: str) -> Anchor | None:
    """A key of a config file has one value. In code, the value must be a literal that the text gives too."""
    values, is_config = settings.values(source, name), languages.ending(source.path) in _CONFIG
    for line, value in values.items():
        is_said = settings.is_in(value, mention.value or scope.text)
        if (is_config and (is_said or len(values) == 1)) or (is_said and re.fullmatch(settings.LITERAL, value)):
            was = mention.value if scope.contradicts(mention, value) else value
            return scope.anchor("setting", mention, source.path, line, name=name, was=was)
    return None


def _text(scope: Scope, mention: Mention, wanted: str, holding: list[Source]) -> Anchor:
    first, others = holding[0], "\n".join(each.path for each in holding[1:])
    line = first.find(wanted)[0]
    was = first.code_lines[line - 1].strip()[:300]
    return scope.anchor("text", mention, first.path, line, name=wanted, was=was, others=others)
