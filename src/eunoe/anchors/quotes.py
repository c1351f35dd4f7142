"""Anchoring what is no definition: a quoted piece of a file, a setting, a script, a dependency, a removal."""

import re

from eunoe.anchors import assignments
from eunoe.anchors.mentions import Mention
from eunoe.anchors.scope import Scope, is_test
from eunoe.anchors.source import PROSE, Source
from eunoe.anchors.stored import Anchor
from eunoe.code import languages

_CONFIG = ("json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "tf", "css", "example", "")
_MOST_MANIFESTS = 30


def quote(scope: Scope, mention: Mention) -> Anchor | None:
    if len(re.sub(r"\W", "", mention.text)) < 3:
        return None
    # `client.retryMs` may be written `this.retryMs`.
    is_short_enough = mention.kind == "name" and mention._replace(text=mention.name).is_distinctive
    for wanted in dict.fromkeys([mention.text, *[mention.name] * is_short_enough]):
        holding = _holding(scope, mention, wanted)
        for source in holding if mention.kind == "name" else ():
            if setting := _setting(scope, mention, source, wanted):
                return setting
        if not mention.is_plain and (quoting := [source for source in holding if source.find(wanted)]):
            return _text(scope, mention, wanted, quoting)
    return None


def script(scope: Scope, mention: Mention) -> Anchor | None:
    """`npm run build` is the key `build` of a package.json, and `make build` a target."""
    holding = [source for source in script_files(scope, mention) if source.find(script_key(mention))]
    return _text(scope, mention, script_key(mention), holding) if holding else None


def script_files(scope: Scope, mention: Mention) -> list[Source]:
    return scope.sources(scope.view.names.called(mention.value)[:_MOST_MANIFESTS])


def script_key(mention: Mention) -> str:
    return f"{mention.text.split()[-1]}:"


def dependency(scope: Scope, mention: Mention) -> Anchor | None:
    if (found := declared(scope, mention)) and assignments.agree(mention.value, found[2]):
        return scope.anchor("dependency", mention, *found[:2], name=mention.text, was=mention.value)
    return None


def declared(scope: Scope, mention: Mention) -> tuple[str, int, str] | None:
    """The manifest that asks for a package, the line, and the version there. The nearest that agrees, or else any."""

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return path not in scope.files, not path.startswith(scope.subfolder), path.count("/"), path

    manifests = scope.sources(sorted(scope.view.names.manifests, key=distance)[:_MOST_MANIFESTS])
    asking = [(each.path, *found) for each in manifests if (found := assignments.version(each, mention.text))]
    return max(asking, key=lambda each: assignments.agree(mention.value, each[2]), default=None)


def absence(scope: Scope, mention: Mention) -> Anchor | None:
    """What a text says was taken out of its one file, and truly is not there. Its return would be news."""
    if mention.kind != "name" or len(scope.files) != 1 or mention.is_plain or not mention.is_distinctive:
        return None
    (source,) = scope.files.values()
    is_absent = source.symbols and not source.find(mention.name)
    return scope.anchor("absence", mention, source.path, name=mention.name) if is_absent else None


def _holding(scope: Scope, mention: Mention, wanted: str) -> list[Source]:
    """The cited files that have something. With none cited, the one file in the repository."""

    def holds(source: Source) -> bool:
        if mention.kind != "name":
            return bool(source.find(wanted))
        is_prose = languages.ending(source.path) in PROSE  # which only speaks of the name
        return not is_prose and bool(source.find(wanted) or assignments.values(source, wanted))

    if scope.files:
        return list(filter(holds, scope.files.values()))
    owner = mention.text.removesuffix(wanted)[:-1]
    holding = [each for each in scope.holding(mention, mention.longest_word) if each.mentions(owner) and holds(each)]
    holding = [each for each in holding if not is_test(each)] or holding
    return holding if len(holding) == 1 else []


def _setting(scope: Scope, mention: Mention, source: Source, name: str) -> Anchor | None:
    """A key of a config file has one value. In code, the value must be a literal that the text gives too."""
    values, is_config = assignments.values(source, name), languages.ending(source.path) in _CONFIG
    for line, value in values.items() if mention.value or not mention.is_plain else ():
        is_said = assignments.is_in(value, mention.value or scope.text)
        if (is_config and (is_said or len(values) == 1)) or (is_said and re.fullmatch(assignments.LITERAL, value)):
            was = mention.value if scope.contradicts(mention, value) else value
            return scope.anchor("setting", mention, source.path, line, name=name, was=was)
    return None


def _text(scope: Scope, mention: Mention, wanted: str, holding: list[Source]) -> Anchor:
    first, others = holding[0], "\n".join(each.path for each in holding[1:])
    line = first.find(wanted)[0]
    was = first.code_lines[line - 1].strip()[:300]
    return scope.anchor("text", mention, first.path, line, name=wanted, was=was, others=others)
