"""A map of a repository: its folders, their imports, its entry points and its most used definitions."""

import json
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from eunoe.code import languages, references, reply_limits
from eunoe.code.import_graph import CodeGraph
from eunoe.code.index import CodeFile, Index
from eunoe.code.symbol_lookup import Located
from eunoe.errors import Invalid

MIN_BUDGET = 500
_ENTRY_FILES = r"(?:__main__|manage|wsgi|asgi)\.py|main\.\w+|Program\.cs|config\.ru|(?:server|cli|app)\.[cm]?[jt]s"


class MapFolder(NamedTuple):
    """A folder in the repository's map, not counting the subfolders that are listed separately."""

    path: str
    files: int
    bytes: int
    role: str
    largest: list[str]  # its largest source files
    imports: dict[str, int]  # other folders, with the number of imports from them


class UsedSymbol(NamedTuple):
    """A definition, with the number of source files that use it."""

    name: str
    path: str
    line: int
    users: int  # files


class RepoMap(NamedTuple):
    """An overview of a repository, which `eunoe code architecture` shows."""

    root: str
    files: int
    languages: dict[str, int]  # files
    folders: list[MapFolder]
    entry_points: list[str]
    most_used: list[UsedSymbol]
    budget: int
    file_bytes: int


def build_map(index: Index, path: str = "", budget: int = reply_limits.DEFAULT_MAP_BYTES) -> RepoMap:
    """Return a map of the files under `path`, with about as much as fits in `budget` bytes of text."""
    if not MIN_BUDGET <= budget <= reply_limits.MAX_BYTES:
        raise Invalid(f"The budget must be from {MIN_BUDGET} to {reply_limits.MAX_BYTES:,} bytes.")
    files, graph = sorted(index.under(path)), CodeGraph(index)
    sources = [file for file in files if file.role == "source"]
    by_language = Counter(language.name for file in files if (language := languages.detect(file.path)))
    limit = min(budget // 200, reply_limits.MAX_MATCHES)
    folders = reply_limits.truncate(_folders(graph, files, min(budget // 200, 40)), reply_limits.MAX_BYTES * 2 // 3)
    entries = list(dict.fromkeys(_entry_points(graph, files)))
    entries = reply_limits.truncate(entries[: limit // 2], reply_limits.MAX_BYTES // 9)
    most_used = reply_limits.truncate(_most_used(graph, sources, limit * 3 // 4), reply_limits.MAX_BYTES // 4)
    root, size = posixpath.join(index.root, index.relative(path)).rstrip("/"), sum(file.size for file in files)
    return RepoMap(root, len(files), dict(by_language.most_common(6)), folders, entries, most_used, budget, size)


def _folders(graph: CodeGraph, files: list[CodeFile], limit: int) -> list[MapFolder]:
    groups = _grouped(files, limit)
    group_of = {file.path: name for name, members in groups.items() for file in members}
    found = []
    for name, members in sorted(groups.items(), key=lambda each: (-_weight(each[1]), each[0]))[:limit]:
        sources = [file for file in members if file.role == "source"]
        imported, heaviest = Counter[str](), Counter[str]()
        for file in sources:
            for each in graph.imports(file):
                folders = {group_of.get(target.path, name) for target in graph.resolver.resolve(file, each)}
                imported.update(sorted(folders - {name}))
        for file in members:
            heaviest[file.role] += file.length * (6 if file.role == "source" else 1)
        largest = sorted(sources, key=lambda file: -file.length)[:3]
        names = ["/".join(file.path[len(name) :].split("/")[-2:]) for file in largest]
        size, role = sum(file.size for file in members), heaviest.most_common()[0][0]
        found.append(MapFolder(name or "./", len(members), size, role, names, dict(imported.most_common(4))))
    return found


def _grouped(files: list[CodeFile], limit: int) -> dict[str, list[CodeFile]]:
    """Group files into about `limit` folders by splitting the largest repeatedly. Small ones stay with the parent."""
    groups, opened, least = {"": files}, set[str](), _weight(files) / (limit * 4)
    while closed := sorted(groups.keys() - opened):
        name = max(closed, key=lambda each: _weight(groups[each]))
        opened.add(name)
        inside: dict[str, list[CodeFile]] = {}
        for file in groups[name]:
            folder, slash, _ = file.path[len(name) :].partition("/")
            inside.setdefault(f"{name}{folder}/" if slash else name, []).append(file)
        weights = {each: _weight(members) for each, members in inside.items()}
        split, whole = sorted(inside.keys() - {name}, key=lambda each: (-weights[each], each)), sum(weights.values())
        if name and not any(file.role == "source" for file in groups[name]):
            split = []
        elif name and split and weights[split[0]] > 0.9 * whole:  # a mere prefix, such as `src/main/java/`
            split = split[:1]
        elif name:
            room = limit - sum(_weight(members) >= least for members in groups.values())
            split = [each for each in split if weights[each] >= least and whole >= least * 8][: room * 2 // 3]
        groups |= {each: inside.pop(each) for each in split}
        groups[name] = [file for members in inside.values() for file in members]
    return {name: members for name, members in groups.items() if members}


def _weight(files: list[CodeFile]) -> float:
    return sum(file.length * (1 if file.role == "source" else 0.02) for file in files)


def _entry_points(graph: CodeGraph, files: list[CodeFile]) -> Iterator[str]:
    """Yield the commands that package.json and pyproject.toml declare, then the files that programs start in."""
    kept = sorted((file for file in files if file.role in ("source", "config")), key=lambda file: file.path.count("/"))
    for file in kept:
        if posixpath.basename(file.path) in ("package.json", "pyproject.toml"):
            with suppress(ValueError, AttributeError, RecursionError):  # a manifest that is being edited
                for command in _manifest_commands(file.path, graph.lines(file)):
                    yield f"{reply_limits.clip(command, 120)} ({file.path})"
    mains = set(graph.index.files_with("main", "d"))
    for file in kept:
        symbols = graph.symbols(file) if file in mains else []
        has_main = any(each.name in ("main", "Main") and each.kind in ("function", "method") for each in symbols)
        is_entry_file = re.fullmatch(_ENTRY_FILES, posixpath.basename(file.path)) and file.path.count("/") < 3
        if file.role == "source" and (has_main or is_entry_file):
            yield file.path


def _manifest_commands(path: str, lines: list[str]) -> list[str]:
    if path.endswith(".toml"):
        document = tomllib.loads("\n".join(lines))
        scripts = document.get("project", {}).get("scripts")
        scripts = scripts or document.get("tool", {}).get("poetry", {}).get("scripts")
        return [f"{name} = {target}" for name, target in (scripts or {}).items()]
    package = json.loads("\n".join(lines))
    programs = package.get("bin") if isinstance(package.get("bin"), dict) else {"bin": package.get("bin")}
    declared = programs | {"main": package.get("main"), "start": package.get("scripts", {}).get("start")}
    return [f"{name} = {target}" for name, target in declared.items() if isinstance(target, str)]


def _most_used(graph: CodeGraph, sources: list[CodeFile], limit: int) -> list[UsedSymbol]:
    """Return the most used definitions. Names are counted first, and only the commonest are traced."""
    mentions = Counter[str]()
    for file in graph.index.files.values():
        if file.role == "source":
            mentions.update({*graph.uses(file), *(each.name for each in graph.imports(file))})
    defined: dict[str, dict[CodeFile, Located]] = {}
    for file in sources:
        for symbol in graph.symbols(file):
            if mentions[symbol.name] and (not symbol.is_inner or symbol.kind == "class") and symbol.kind != "prototype":
                defined.setdefault(symbol.name, {}).setdefault(file, Located(file, symbol))
    resolved = (graph.resolver.resolve(file, each) for file in sources for each in graph.imports(file))
    imported = Counter(target.path for targets in resolved for target in targets)
    traced = [
        defined[name][file]
        for name in sorted(defined, key=lambda name: (-mentions[name], name))[: limit * 4]
        for file in sorted(defined[name], key=lambda file: -imported[file.path])[: 2 if len(defined[name]) < 5 else 1]
    ]
    users = references.count_source_files(graph, traced)
    best = sorted(users, key=lambda each: (-users[each], each))[:limit]
    return [UsedSymbol(symbol.full_name, file.path, symbol.line, users[Located(file, symbol)]) for file, symbol in best]
