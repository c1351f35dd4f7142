"""What real source holds and a grammar cannot read, blanked before parsing. All else stays where it was."""

import re

_MACRO = rb"[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
_EXPORT = rb"(?:[A-Z0-9]++_)++(?:API|EXPORT|EXTERN|PUBLIC|INLINE|NODISCARD|DEPRECATED)"
# The group of each is what goes.
_UNREADABLE = {
    "c": (
        rb"(?:class|struct) ++(%s)(?= ++(?!final\b)\w++\s*+(?:final\b|:(?!:)|\{))" % _MACRO,  # class SHOP_API Cart {
        rb"\n[ \t]*+(%s)(?= ++\w++[ *&]++\w)" % _EXPORT,  # SHOP_API int total(
        rb"\)(?: const)?(?: override)?\s++(%s(?:\([^()\n]*+\))?)(?=\s*+\{)" % _MACRO,  # int total() LOCKED(cart) {
        # Members that a macro spells out, on lines of their own.
        rb"(?:;|struct \w++ \{)((?:\n++[ \t]++%s(?=\n))++)" % _MACRO,
    ),
    # A primary constructor on a line of its own. Its bracket moves up to the class's name.
    "kotlin": (rb"\bclass \w++(?:<[^>\n]*+>)?(\n(?:\s*+(?:@[\w.]++|[a-z]++ )){0,9}+\s*+constructor\()",),
}
_UNREADABLE["c++"] = _UNREADABLE["c"]
_WITH_DIRECTIVES = ("c", "c++", "c#")


def readable(source: bytes, language: str) -> bytes:
    def blank(found: re.Match[bytes]) -> bytes:
        gap = b"(" + _blank(found[1][:-1]) if found[1].endswith(b"(") else _blank(found[1])
        return found[0][: found.start(1) - found.start()] + gap

    for pattern in _UNREADABLE.get(language, ()):
        source = re.sub(pattern, blank, source)
    return source


def without_tables(source: bytes) -> bytes:
    """A long run of numbers holds no name, and each would cost a node."""
    return re.sub(
        rb"(?<=,)(?:\s*+-?\d[\w.]*+,)++",
        lambda run: _blank(run[0]) if run.end() - run.start() > 1000 else run[0],
        source,
    )


def first_branches(source: bytes, language: str) -> bytes:
    """With one side of every `#if`. Both sides together may open a function twice, or cut a statement in two."""
    if language not in _WITH_DIRECTIVES:
        return source
    lines, depth, skipped_at, goes_on = source.split(b"\n"), 0, 0, False
    for n, line in enumerate(lines):
        found = re.match(rb"\s*+#\s*+(if|el|endif)", line)
        word = found[1] if found else b""
        depth += word == b"if"
        if word == b"el":
            skipped_at = skipped_at or depth
        if word or skipped_at or goes_on:
            lines[n], goes_on = b" " * len(line), line.endswith(b"\\")
        if word == b"endif":
            skipped_at, depth = 0 if skipped_at == depth else skipped_at, max(depth - 1, 0)
    return b"\n".join(lines)


def _blank(text: bytes) -> bytes:
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))
