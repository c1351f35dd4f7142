"""Finding a dependency's version in a manifest such as package.json, and anchoring a mention of it there."""

import re
from itertools import pairwise

from eunoe.anchors.mentions import Mention
from eunoe.anchors.resolve_context import ResolveContext
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.storage import Anchor

_MANIFEST = (
    r"package\.json|composer\.json|pyproject\.toml|requirements[\w.-]*\.(?:txt|in)|pipfile|setup\.(?:py|cfg)"
    r"|cargo\.toml|go\.mod|gemfile|build\.gradle(?:\.kts)?|libs\.versions\.toml|.*\.csproj|\.tool-versions"
    r"|pom\.xml|dockerfile"
)
_UP_TO_VERSION = (
    r"""(?:\[[\w, ]+\])?(?! ::)[\s"':=,{<>~^!]+"""
    r"""(?:(?:\w+ = [^{}]*, )?version\s*=\s*"|from: "|/artifactId>\s*<version>)?[v~^>= ]*"""
)
_MAX_MANIFESTS = 30


def resolve(context: ResolveContext, mention: Mention) -> Anchor | None:
    """Return an anchor from a package's mentioned version to the manifest that requires that version, or None."""
    if (found := find_declaration(context, mention)) and versions_agree(mention.value, found[2]):
        return context.anchor("dependency", mention, *found[:2], name=mention.text, was=mention.value)
    return None


def find_declaration(context: ResolveContext, mention: Mention) -> tuple[str, int, str] | None:
    """Return the path, line and version where a manifest requires a mentioned package, preferring that version."""

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return path not in context.files, not path.startswith(context.subfolder), path.count("/"), path

    manifests = context.sources(sorted(context.view.names.matching(_MANIFEST), key=distance)[:_MAX_MANIFESTS])
    versions = [(each.path, *found) for each in manifests if (found := find_version(each, mention.text))]
    return max(versions, key=lambda each: versions_agree(mention.value, each[2]), default=None)


def find_version(source: SourceFile, name: str) -> tuple[int, str] | None:
    """Return the line number at which a manifest such as package.json requires a package, and its version; or None."""
    spelled = re.sub(r"\\?[-_]", "[-_]", re.escape(name.removesuffix(".js"))) + r"(?:\.js)?"
    if not source.contains(f"(?i){spelled}", is_pattern=True):
        return None
    pattern = rf"(?i)(?<![\w@.-])(?:requires-)?{spelled}(?![\w./-]){_UP_TO_VERSION}(\d+(?:\.\d+)*)"
    for line, (text, following) in enumerate(pairwise([*source.code_lines, ""]), 1):
        text = (text + following if "</artifactId>" in text else text)[:500]
        if (found := re.search(pattern, text)) and not re.search(r"@[\w.-]+/$", text[: found.start()]):
            return line, found[1]
    return None


def versions_agree(stated: str, actual: str) -> bool:
    """Return whether two versions agree as far as the stated one goes, as 5.2 does with 5.2.7."""
    first, second = stated.split("."), actual.split(".")
    return first == (second + ["0"] * len(first))[: len(first)]
