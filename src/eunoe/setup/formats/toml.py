"""Editing one table in a TOML file. It is found by its header and not by marks, since hosts move comments about."""

import re
import tomllib
from typing import Any

import tomlkit

from eunoe.setup.formats import lines

_HEADER = re.compile(r"(?m)^[ \t]*\[\[?[^\r\n]+\][ \t]*(?:#[^\r\n]*)?(?=\r?$)")


def get(text: str, group: str, name: str) -> Any:
    tables = _parse(text).get(group, {})
    if not isinstance(tables, dict):
        raise lines.Malformed(f"{group} should be a table", lines.line_number(text, text.find(group)))
    return tables.get(name)


def put(text: str, group: str, name: str, table: dict[str, Any]) -> str:
    """Return TOML text with the table `[group.name]` set to `table`. Raises `Malformed` if that is not safe."""
    if (old := get(text, group, name)) == table:
        return text
    if old is None:  # added as text, since `tomlkit` would not restore the blank lines around it on removal
        body = "".join(f"\n{key} = {_inline(value).as_string()}" for key, value in table.items())
        new = lines.append(text, f"[{group}.{name}]{body}")
        if _try_parse(new) is not None:
            return _verified(text, new, group, name, table)
    document: Any = tomlkit.parse(text)
    if isinstance(old, dict):
        entry = document[group][name]
        for key in old.keys() - table.keys():
            del entry[key]
        entry.update({key: _inline(value) for key, value in table.items() if old.get(key) != value})
    else:
        document[group][name] = _inline(table)
    return _verified(text, _dump(document, text), group, name, table)


def remove(text: str, group: str, name: str) -> str:
    new = text
    while span := _find(new, group, name):
        new = lines.cut(new, *span)
    if get(new, group, name) is not None:  # written inline, or with dotted keys
        document: Any = tomlkit.parse(new)
        del document[group][name]
        new = _dump(document, new)
    return _verified(text, new, group, name, None)


def _find(text: str, group: str, name: str) -> tuple[int, int] | None:
    """Return the span in the text of `[group.name]` or one of its subtables, without trailing comments; or None."""
    headers = list(_HEADER.finditer(text))
    for header in headers:
        inner = (_try_parse(header[0]) or {}).get(group)
        if isinstance(inner, dict) and name in inner and _starts_table(header):
            following = (each.start() for each in headers if each.start() > header.start() and _starts_table(each))
            body = text[header.start() : next(following, len(text))]
            length = max(line.end() for line in re.finditer(r"(?m)^[ \t]*[^#\s][^\r\n]*", body))
            return header.start(), header.start() + length
    return None


def _starts_table(header: re.Match[str]) -> bool:
    """Return whether a matched line is a real TOML table header, and not inside a long string or array."""
    return _try_parse(header.string[: header.start()]) is not None


def _dump(document: tomlkit.TOMLDocument, old: str) -> str:
    """Render a TOML document with the old text's line endings, which `tomlkit` does not give to the lines it adds."""
    new = document.as_string()
    if "\n" not in old.replace("\r\n", ""):
        new = re.sub(r"\r?\n", lines.line_ending(old), new)
    return new if old.endswith("\n") else new.rstrip("\r\n")


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def _verified(old: str, new: str, group: str, name: str, table: dict[str, Any] | None) -> str:
    """Return edited TOML if it parses, has the wanted table and changes nothing else. Otherwise raise `Malformed`."""

    def others(text: str) -> str:
        data = _parse(text)
        tables = {key: value for key, value in data.pop(group, {}).items() if key != name}
        return repr((data, tables))  # as text, because nan differs from itself

    if _try_parse(new) is None or get(new, group, name) != table or others(new) != others(old):
        problem = f"{group} is written in a way that cannot be edited safely; give each entry its own [table]"
        raise lines.Malformed(problem, lines.line_number(old, old.find(group)))
    return new


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        number = int(line[1]) if line else lines.line_number(text, len(text.rstrip()))
        raise lines.Malformed(f"not valid TOML ({problem.lower()})", number) from None
    except (RecursionError, ValueError):
        raise lines.too_complex("TOML") from None


def _try_parse(text: str) -> dict[str, Any] | None:
    try:
        return _parse(text)
    except lines.Malformed:
        return None
