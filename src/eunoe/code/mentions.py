"""Whether a name that stands in a file's text is a use of it. The outline has only calls and types."""

import re

from eunoe.code.outline import Symbol

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_PROSE = {
    "python": rf"""(?s)\"{{3}}.*?(?:\"{{3}}|\Z)|'{{3}}.*?(?:'{{3}}|\Z)|#[^\n]*|{_STRING}""",
    "ruby": rf"#(?!\{{)[^\n]*|{_STRING}",
    "shell": rf"(?<!\S)#[^\n]*|{_STRING}",
}
# A lone apostrophe starts a lifetime in Rust, and is a word's in JSX.
_USUAL_PROSE = r"""(?s)/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:[^"\\\n]|\\.)*+"|(?<![\w&<])'(?:[^'\\\n<>&]|\\.)*+'"""


def code(lines: list[str], family: str) -> list[str]:
    """The lines without their comments and strings, but for strings that code is spliced into."""

    def blank(found: re.Match[str]) -> str:
        before = found.string[max(found.start() - 2, 0) : found.start()].lower()
        is_spliced = "f" in before if family == "python" else re.search(r"[{$]|\\\(", found[0])
        return found[0] if is_spliced and found[0][0] in "\"'" else '""' + "\n" * found[0].count("\n")

    return re.sub(_PROSE.get(family, _USUAL_PROSE), blank, "\n".join(lines)).split("\n")


def is_shadowed(name: str, around: Symbol | None, lines: list[str], family: str) -> bool:
    """A parameter or a local variable of the function has that name."""
    if not around or around.kind not in ("function", "method") or family not in ("python", "javascript"):
        return False
    body, name = "\n".join(lines[around.line - 1 : around.end])[:20_000], re.escape(name)
    parameters = re.sub(r"\[[^\[\]]*\]|<[^<>]*>", "", body.partition("(")[2].partition(")")[0])
    if re.search(rf"(?:^|,)[\s*.{{]*+{name}\s*+(?:[,:=?}}]|$)", parameters):
        return True
    if family == "python":
        is_bound = re.search(rf"(?m)^ ++(?:{name} = |for {name} in )", body)
        return bool(is_bound and not re.search(r"\b(?:global|nonlocal) ", body))
    return bool(re.search(rf"\n.*\b(?:const|let|var) {name}\b(?! = (?:require|await import)\()", body))


def default_export(lines: list[str], defined: set[str]) -> str:
    """What a JavaScript module gives to one that names nothing: `Cart` of `export default memo(Cart)`."""
    for line in lines:
        if found := re.match(
            r"(?:export default |(?:(?:export|module\.exports|exports) ?= ?+)++)(?!\{)(.{1,200})", line
        ):
            declared = re.match(r"(?:async |abstract )?(?:function\b\*?|class\b) ?([\w$]*)", found[1])
            names = [declared[1]] if declared else re.findall(r"[\w$]+", found[1]) * ("=>" not in found[1])
            return next((name for name in reversed(names) if name in defined), "")
    return ""
