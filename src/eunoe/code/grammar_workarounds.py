"""Blanking what a grammar cannot read, before parsing. All else keeps its position."""

import re

_MACRO = rb"[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
_EXPORT = rb"(?:[A-Z0-9]++_)++(?:API|EXPORT|EXTERN|PUBLIC|INLINE|NODISCARD|DEPRECATED)"
# In each pattern, the group is what is blanked.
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


def blank_unparsable(source: bytes, language: str) -> bytes:
    """Blank the macros and layouts that a language's grammar is known to fail on."""

    def blank(found: re.Match[bytes]) -> bytes:
        gap = b"(" + _blank(found[1][:-1]) if found[1].endswith(b"(") else _blank(found[1])
        return found[0][: found.start(1) - found.start()] + gap

    for pattern in _UNREADABLE.get(language, ()):
        source = re.sub(pattern, blank, source)
    return source


def blank_number_tables(source: bytes) -> bytes:
    """Blank long runs of numbers, which hold no name and would cost a node each."""
    numbers = rb"(?<=,)(?:\s*+-?\d[\w.]*+,)++"
    return re.sub(numbers, lambda run: _blank(run[0]) if len(run[0]) > 1000 else run[0], source)


def keep_first_branches(source: bytes, language: str) -> bytes:
    """Blank all but the first branch of every `#if` in C-like source, since both together may not parse."""
    if language not in _WITH_DIRECTIVES:
        return source
    lines, depth, skipped_at, goes_on = source.split(b"\n"), 0, 0, False
    for n, line in enumerate(lines):
        found = re.match(rb"\s*+#\s*+(if|el|endif)", line)
        word = found[1] if found else b""
        if word == b"if":
            depth += 1
        elif word == b"el":
            skipped_at = skipped_at or depth
        if word or skipped_at or goes_on:
            lines[n], goes_on = b" " * len(line), line.endswith(b"\\")
        if word == b"endif":
            skipped_at, depth = 0 if skipped_at == depth else skipped_at, max(depth - 1, 0)
    return b"\n".join(lines)


def _blank(text: bytes) -> bytes:
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))
