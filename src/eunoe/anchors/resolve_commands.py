"""Resolving a mentioned command, such as `npm run build` or `make test`, to its script or target."""

from eunoe.anchors.mentions import Mention
from eunoe.anchors.resolve_context import ResolveContext
from eunoe.anchors.resolve_quotes import text_anchor
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.storage import Anchor

_MAX_FILES = 30


def resolve(context: ResolveContext, mention: Mention) -> Anchor | None:
    """Return an anchor for `npm run build` to the key `build` of a package.json, or for `make build` to its target."""
    files = [source for source in script_files(context, mention) if source.find(script_key(mention))]
    return text_anchor(context, mention, script_key(mention), files) if files else None


def script_files(context: ResolveContext, mention: Mention) -> list[SourceFile]:
    """Return the Makefiles or package.json files that could define a mentioned script."""
    return context.sources(context.view.names.named(mention.value)[:_MAX_FILES])


def script_key(mention: Mention) -> str:
    return f"{mention.text.split()[-1]}:"
