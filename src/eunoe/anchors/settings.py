"""Values in text that has no definitions: a setting in a config file or a call, and a dependency's version."""

import re

from eunoe.anchors.source import Source

LITERAL = r"""-?\d[\w.]*|"[^"]*"|'[^']*'|(?i:true|false|none|null|nil)"""
_UP_TO_VERSION = r"""(?:\[[\w, ]+\])?[\s"':=,{<>~^!]+(?:version\s*=\s*"|from: ")?[v~^>= ]*"""
_VALUE = r"""("[^"\n]*"|'[^'\n]*'|[^\s,;)}\]]+)"""


def values(source: Source, name: str) -> dict[int, str]:
    """What a name is set to, by line."""
    pattern = rf"""(?<![\w-]){re.escape(name)}["']?\??(?:: ?[\w.\[\]|]+ ?=|\s*(?:[:=]|=>|:=))\s*(?![=>]){_VALUE}"""
    found = ((line, re.search(pattern, source.code_lines[line - 1][:2000])) for line in source.find(name)[:200])
    return {line: each[1] for line, each in found if each}


def plain(value: str) -> str:
    """A value as a person would write it in a sentence."""
    return re.sub(r"(?<=\d)[_,](?=\d)|\.0+$", "", value.strip().strip("\"'`").lower())


def is_in(value: str, text: str) -> bool:
    wanted = re.escape(plain(value))
    return bool(
        wanted and re.search(rf"(?<![\w.]){wanted}(?![\d_]|\.\d)", re.sub(r"(?<=\d)[_,](?=\d{3})", "", text.lower()))
    )


def version(source: Source, name: str) -> tuple[int, str] | None:
    """The line on which a manifest asks for a package, and the first version there."""
    spelled = re.sub(r"\\?[-_]", "[-_]", re.escape(name))
    if not source.mentions(f"(?i){spelled}", is_pattern=True):
        return None
    pattern = rf"(?i)(?<![\w@.-]){spelled}(?![\w./-]){_UP_TO_VERSION}(\d+(?:\.\d+)*)"
    for line, text in enumerate(source.code_lines, 1):
        if (found := re.search(pattern, text[:500])) and not re.search(r"@[\w.-]+/$", text[: found.start()]):
            return line, found[1]
    return None


def agree(stated: str, actual: str) -> bool:
    """As far as the first goes: 5.2 agrees with 5.2.7, and with 5.2.0 so does 5.2."""
    first, second = stated.split("."), actual.split(".")
    return first == (second + ["0"] * len(first))[: len(first)]
