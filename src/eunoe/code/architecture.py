"""A map of a repository, within a budget: its folders, where it starts, what it leans on, and what imports what."""

import json
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from eunoe.code import bounds, languages, usage
from eunoe.code.graph import Graph
from eunoe.code.index import File, Index
from eunoe.code.symbols import Located
from eunoe.errors import Invalid

SMALLEST_BUDGET = 500
_STARTING_FILES = r"(?:__main__|manage|wsgi|asgi)\.py|main\.\w+|Program\.cs|config\.ru|(?:server|cli|app)\.[cm]?[jt]s"


class Folder(NamedTuple):
    path: str
    files: int
    bytes: int
    role: str
    largest: list[str]  # the files that tell most of what it is
    imports: dict[str, int]  # other folders, with the number of imports from them


class Used(NamedTuple):
    name: str
    path: str
    line: int
    users: int  # files


class Map(NamedTuple):
    root: str
    files: int
    languages: dict[str, int]  # files
    folders: list[Folder]
    entry_points: list[str]
    most_used: list[Used]
    budget: int
    file_bytes: int


def draw(index: Index, path: str = "", budget: int = bounds.USUAL_MAP) -> Map:
    """With about as much as `budget` bytes of text can say."""
    if not SMALLEST_BUDGET <= budget <= bounds.ROOM:
        raise Invalid(f"The budget must be from {SMALLEST_BUDGET} to {bounds.ROOM:,} bytes.")
    files, graph = sorted(index.under(path)), Graph(index)
    sources = [file for file in files if file.role == "source"]
    spoken = Counter(language.name for file in files if (language := languages.of(file.path)))
    most = min(budget // 200, bounds.MOST_MATCHES)
    return Map(
        posixpath.join(index.root, index.relative(path)).rstrip("/"),
        len(files),
        dict(spoken.most_common(6)),
        bounds.fitting(_folders(graph, files, min(budget // 200, 40)), bounds.ROOM * 2 // 3),
        bounds.fitting(list(dict.fromkeys(_entry_points(graph, files)))[: most // 2], bounds.ROOM // 9),
        bounds.fitting(_most_used(graph, sources, most * 3 // 4), bounds.ROOM // 4),
        budget,
        sum(file.size for file in files),
    )


def _folders(graph: Graph, files: list[File], most: int) -> list[Folder]:
    groups = _grouped(files, most)
    group_of = {file.path: name for name, members in groups.items() for file in members}
    found = []
    for name, members in sorted(groups.items(), key=lambda each: (-_weight(each[1]), each[0]))[:most]:
        imported = Counter(
            folder
            for file in members
            for each in (graph.imports(file) if file.role == "source" else ())
            for folder in sorted(
                {group_of.get(target.path, name) for target in graph.resolver.resolve(file, each)} - {name}
            )
        )
        heaviest = Counter[str]()
        for file in members:
            heaviest[file.role] += file.length * (6 if file.role == "source" else 1)
        largest = sorted((file for file in members if file.role == "source"), key=lambda file: -file.length)[:3]
        size, names = (
            sum(file.size for file in members),
            ["/".join(file.path[len(name) :].split("/")[-2:]) for file in largest],
        )
        found.append(
            Folder(name or "./", len(members), size, heaviest.most_common()[0][0], names, dict(imported.most_common(4)))
        )
    return found


def _grouped(files: list[File], most: int) -> dict[str, list[File]]:
    """The folder with most source is opened, again and again. What is too small to list stays with its parent."""
    groups, opened, least = {"": files}, set[str](), _weight(files) / (most * 4)
    while closed := sorted(groups.keys() - opened):
        opened.add(name := max(closed, key=lambda each: _weight(groups[each])))
        inside: dict[str, list[File]] = {}
        for file in groups[name]:
            folder, slash, _ = file.path[len(name) :].partition("/")
            inside.setdefault(f"{name}{folder}/" if slash else name, []).append(file)
        weights = {each: _weight(members) for each, members in inside.items()}
        split, whole = sorted(inside.keys() - {name}, key=lambda each: (-weights[each], each)), sum(weights.values())
        if name and not any(file.role == "source" for file in groups[name]):
            split = []
        elif name and split and weights[split[0]] > 0.9 * whole:  # only a passage, as `src/main/java/` is
            split = split[:1]
        elif name:
            room = most - sum(_weight(members) >= least for members in groups.values())
            split = [each for each in split if weights[each] >= least and whole >= least * 8][: room * 2 // 3]
        groups |= {each: inside.pop(each) for each in split}
        groups[name] = [file for members in inside.values() for file in members]
    return {name: members for name, members in groups.items() if members}


def _weight(files: list[File]) -> float:
    return sum(file.length * (1 if file.role == "source" else 0.02) for file in files)


def _entry_points(graph: Graph, files: list[File]) -> Iterator[str]:
    """What the manifests declare, then the files that programs start in. Those nearer the top come first."""
    kept = sorted((file for file in files if file.role in ("source", "config")), key=lambda file: file.path.count("/"))
    for file in kept:
        if posixpath.basename(file.path) in ("package.json", "pyproject.toml"):
            with suppress(ValueError, AttributeError, RecursionError):  # a manifest that is being edited
                yield from (
                    f"{bounds.clipped(each, 120)} ({file.path})" for each in _declared(file.path, graph.lines(file))
                )
    mains = set(graph.index.naming("main", "d"))
    for file in kept:
        has_main = file in mains and any(
            each.name in ("main", "Main") and each.kind in ("function", "method") for each in graph.symbols(file)
        )
        is_named_so = re.fullmatch(_STARTING_FILES, posixpath.basename(file.path)) and file.path.count("/") < 3
        if file.role == "source" and (has_main or is_named_so):
            yield file.path


def _declared(path: str, lines: list[str]) -> list[str]:
    if path.endswith(".toml"):
        document = tomllib.loads("\n".join(lines))
        scripts = document.get("project", {}).get("scripts") or document.get("tool", {}).get("poetry", {}).get(
            "scripts"
        )
        return [f"{name} = {target}" for name, target in (scripts or {}).items()]
    package = json.loads("\n".join(lines))
    programs = package.get("bin") if isinstance(package.get("bin"), dict) else {"bin": package.get("bin")}
    declared = programs | {"main": package.get("main"), "start": package.get("scripts", {}).get("start")}
    return [f"{name} = {target}" for name, target in declared.items() if isinstance(target, str)]


def _most_used(graph: Graph, sources: list[File], most: int) -> list[Used]:
    """Names are counted first, which is quick. The commonest are then traced, each to its likeliest definitions."""
    mentions = Counter(
        name
        for file in graph.index.files.values()
        if file.role == "source"
        for name in {*graph.uses(file), *(each.name for each in graph.imports(file))}
    )
    defined: dict[str, dict[File, Located]] = {}
    for file in sources:
        for symbol in graph.symbols(file):
            if mentions[symbol.name] and (not symbol.is_inner or symbol.kind == "class") and symbol.kind != "prototype":
                defined.setdefault(symbol.name, {}).setdefault(file, Located(file, symbol))
    imported = Counter(
        target.path for file in sources for each in graph.imports(file) for target in graph.resolver.resolve(file, each)
    )
    traced = [
        defined[name][file]
        for name in sorted(defined, key=lambda name: (-mentions[name], name))[: most * 4]
        for file in sorted(defined[name], key=lambda file: -imported[file.path])[: 2 if len(defined[name]) < 5 else 1]
    ]
    users = usage.source_users(graph, traced)
    best = sorted(users, key=lambda each: (-users[each], each))[:most]
    return [Used(symbol.full_name, file.path, symbol.line, users[Located(file, symbol)]) for file, symbol in best]
