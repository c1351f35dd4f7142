"""Reading source by regex, for what the outline lacks: comments and strings, local names, default exports."""

import re

from eunoe.code.outline import Symbol

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_PROSE = {
    "python": rf"""(?s)\"{{3}}.*?(?:\"{{3}}|\Z)|'{{3}}.*?(?:'{{3}}|\Z)|#[^\n]*|{_STRING}""",
    "ruby": rf"#(?!\{{)[^\n]*|{_STRING}",
    "shell": rf"(?<!\S)#[^\n]*|{_STRING}",
}
# A lone apostrophe starts a lifetime in Rust, and is a word's in JSX.
_C_STYLE_PROSE = r"""(?s)/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:[^"\\\n]|\\.)*+"|(?<![\w&<])'(?:[^'\\\n<>&]|\\.)*+'"""
_EXPORT = r"(?:export default |(?:(?:export|module\.exports|exports) ?= ?+)++)(?!\{)(.{1,200})"


def code_only(lines: list[str], family: str) -> list[str]:
    """Return the lines without their comments and strings, keeping the strings that interpolate code."""

    def blank(found: re.Match[str]) -> str:
        before = found.string[max(found.start() - 2, 0) : found.start()].lower()
        is_spliced = "f" in before if family == "python" else re.search(r"[{$]|\\\(", found[0])
        return found[0] if is_spliced and found[0][0] in "\"'" else '""' + "\n" * found[0].count("\n")

    return re.sub(_PROSE.get(family, _C_STYLE_PROSE), blank, "\n".join(lines)).split("\n")


def is_shadowed(name: str, around: Symbol | None, lines: list[str], family: str) -> bool:
    """Return whether a parameter or a local variable of the enclosing function has this name."""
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
    """Return the name of a JavaScript module's default export: `Cart` in `export default memo(Cart)`."""
    for line in lines:
        if found := re.match(_EXPORT, line):
            declared = re.match(r"(?:async |abstract )?(?:function\b\*?|class\b) ?([\w$]*)", found[1])
            names = [declared[1]] if declared else [] if "=>" in found[1] else re.findall(r"[\w$]+", found[1])
            return next((name for name in reversed(names) if name in defined), "")
    return ""
