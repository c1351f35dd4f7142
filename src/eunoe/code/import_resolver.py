"""Resolving an import to the repository's files, in each language. Outside libraries resolve to nothing."""

import os
import posixpath
import re
from functools import cache
from typing import NamedTuple

from eunoe.code import languages
from eunoe.code.index import CodeFile, Index
from eunoe.code.outline import Import

Parts = tuple[str, ...]

_SEARCH_PATHS = ("src", "lib", "include")
_BY_FOLDER = ("go", "jvm", "c#", "swift")  # families whose files see their neighbours without an import


class Target(NamedTuple):
    """A file that an import resolves to."""

    path: str
    is_sure: bool
    name: str = ""  # what the import takes from that file, if it takes one thing


def share_package(a: str, b: str) -> bool:
    """Return whether two files see each other without an import, as a Java class and its test do."""
    if (kind := languages.family(a)) != languages.family(b) or kind not in (*_BY_FOLDER, "php"):
        return False
    first, second = (re.sub(r"(?:^|.*/)src/\w+/(?:java|kotlin)/", "", posixpath.dirname(path)) for path in (a, b))
    if kind == "swift":
        first, second = (re.sub(r"((?:Sources|Tests)/[^/]+).*", r"\1", folder) for folder in (first, second))
    return first == second


class ImportResolver:
    """Resolves the imports of an index's files by their paths and manifests, and caches the results."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._known: dict[tuple[str, str, str, str], list[Target]] = {}
        self._endings, self._packages = cache(self._all_ending_in), cache(self._find_packages)
        # By family and last part: the modules, without their extensions, and the folders.
        self._modules: dict[tuple[str, str], list[tuple[Parts, str]]] = {}
        self._folders: dict[tuple[str, str], list[tuple[Parts, str]]] = {}
        self._exact: dict[tuple[str, Parts], list[str]] = {}
        scripts = {path: index.language(file) for path, file in index.files.items() if not languages.extension(path)}
        self._scripts = {path: languages.BY_NAME[name].family for path, name in scripts.items() if name}
        for path in sorted(index.files):
            if kind := self.family(path):
                parts = _parts(path, kind)
                is_index = parts[-1] in languages.INDEX_STEMS or path.endswith("main.rs")
                for module in [parts, parts[:-1]] if is_index else [parts]:
                    self._exact.setdefault((kind, module), []).append(path)
                    self._modules.setdefault((kind, "".join(module[-1:])), []).append((module, path))
                folder = tuple(re.split(r"[/.]", posixpath.dirname(path))) if kind == "c#" else parts[:-1]
                self._folders.setdefault((kind, "".join(folder[-1:])), []).append((folder, path))

    def family(self, path: str) -> str:
        """Return a file's language family, also for a script without an extension."""
        return self._scripts.get(path) or languages.family(path)

    def resolve(self, file: CodeFile, found: Import) -> list[Target]:
        """Return the repository's files that one of a file's imports refers to."""
        kind = self.family(file.path)
        key = kind, file.path if kind == "rust" else posixpath.dirname(file.path), found.module, found.name
        if key not in self._known:
            self._known[key] = self._resolve(kind, file.path, found.module, found.name)
        return [target for target in self._known[key] if target.path != file.path]

    def _resolve(self, kind: str, path: str, module: str, name: str) -> list[Target]:
        folder = tuple(path.split("/")[:-1])
        match kind:
            case "python":
                return self._python(folder, module, name)
            case "javascript":
                return [each._replace(name=name) for each in self._javascript(folder, module)]
            case "rust":
                return self._rust(path, tuple(module.split("::")))
            case "go":
                return self._go(module)
            case "jvm" | "c#" | "swift":
                return self._dotted(kind, folder, tuple(module.split(".")), name)
            case "php" if not module.endswith(".php"):
                parts = (*module.strip("\\").split("\\"), *filter(None, [name]))
                # The first parts of a namespace are the vendor's, and stand for a folder of any name.
                found = (self._ending_in(kind, folder, parts[n:]) for n in range(min(3, len(parts) - 1) or 1))
                return [each._replace(name=parts[-1]) for each in next(filter(None, found), [])]
        written = re.split(r"[$)}][\w}]*/", module.strip("<>"))[-1].lstrip("/")  # past `$(dirname "$0")/`
        nearby = [] if module.startswith("<") else self._at(kind, _parts(posixpath.join(*folder, written), kind))
        return nearby or self._ending_in(kind, folder, _parts(written, kind))

    def _at(self, kind: str, parts: Parts) -> list[Target]:
        return [Target(path, True) for path in self._exact.get((kind, parts), [])[:1]]

    def _ending_in(self, kind: str, folder: Parts, parts: Parts) -> list[Target]:
        """Return the module nearest `folder` whose path ends in `parts`, in a list, marked sure if unambiguous."""
        found = self._endings(kind, parts)
        nearest = max(found, key=lambda each: len(posixpath.commonprefix([each[0], folder])), default=None)
        if not nearest:
            return []
        # A lone word, as in `require "set"`, may be a library's unless the file lies where such names are looked for.
        above = nearest[0][: -len(parts)]
        is_on_path = len(parts) > 1 or folder[: len(above)] == above or above[-1] in _SEARCH_PATHS
        is_package = nearest[1].endswith("/__init__.py")
        return [Target(nearest[1], (is_on_path or is_package) and len({module for module, _ in found}) == 1)]

    def _all_ending_in(self, kind: str, parts: Parts) -> list[tuple[Parts, str]]:
        found = [each for each in self._modules.get((kind, "".join(parts[-1:])), ()) if each[0][-len(parts) :] == parts]
        if kind != "python":
            return found
        # `import json` is not the `json.py` inside some package.
        above = {each: each[0][: -len(parts)] for each in found}
        return [each for each in found if not above[each] or (kind, (*above[each], "__init__")) not in self._exact]

    def _python(self, folder: Parts, module: str, name: str) -> list[Target]:
        level = len(module) - len(module.lstrip("."))
        parts = tuple(filter(None, module.split(".")))

        def find(wanted: Parts) -> list[Target]:
            if level:
                return self._at("python", (*folder[: max(0, len(folder) - level + 1)], *wanted))
            # The root may be the package itself, whose name is then no part of any path.
            inside = wanted[0] == os.path.basename(self._index.root) and "__init__.py" in self._index.files
            return self._at("python", wanted[1:]) if inside else self._ending_in("python", folder, wanted)

        return (name and find((*parts, name))) or [each._replace(name=name) for each in find(parts)]

    def _javascript(self, folder: Parts, module: str) -> list[Target]:
        if module.startswith("."):
            return self._at("javascript", _parts(posixpath.join(*folder, module), "javascript"))
        for package, at in self._packages("package.json", r'"name"\s*:\s*"([^"]+)"').items():
            if f"{module}/".startswith(f"{package}/"):
                inside = (posixpath.join(at, top, module[len(package) + 1 :]) for top in ("src", "lib", ""))
                return next(filter(None, (self._at("javascript", _parts(each, "javascript")) for each in inside)), [])
        # An alias, as `@/lib/cart`, or a path from a base folder. A lone word is a package.
        parts = _parts(re.sub(r"^(?:[@~#$]\w*/|[@~#$])", "", module), "javascript")
        is_alias = bool(re.match(r"[@~#]/|\$", module))
        found = self._ending_in("javascript", folder, parts) if parts and (is_alias or len(parts) > 1) else []
        return [each._replace(is_sure=each.is_sure and is_alias) for each in found]

    def _rust(self, path: str, parts: Parts) -> list[Target]:
        own = _parts(path, "rust")
        base = own[:-1] if own[-1] in ("mod", "lib", "main") else own
        packages = self._packages("Cargo.toml", r'(?s)\[package\].*?\bname\s*=\s*"([^"]+)"')
        crates = {name.replace("-", "_"): (*filter(None, at.split("/")), "src") for name, at in packages.items()}
        least = 1
        if parts[0] == "crate" or parts[0] in crates:
            above = [own[:n] for n in range(len(own))]
            tops = [at for at in above if any(("rust", (*at, top)) in self._exact for top in ("lib", "main"))]
            base, parts, least = crates.get(parts[0]) or (tops[-1] if tops else own[:-1]), parts[1:], 0
        while parts[:1] in (("super",), ("self",)):
            base, parts, least = base[:-1] if parts[0] == "super" else base, parts[1:], 0
        for length in range(len(parts), least - 1, -1):
            if found := self._at("rust", (*base, *parts[:length])):
                return [found[0]._replace(name="".join(parts[length : length + 1]))]
        return []

    def _go(self, module: str) -> list[Target]:
        modules = self._packages("go.mod", r"(?m)^module\s+\"?([^\s\"]+)")
        for name in sorted(modules, key=len, reverse=True):
            if f"{module}/".startswith(f"{name}/"):
                parts = tuple(filter(None, f"{modules[name]}/{module[len(name) :]}".split("/")))
                files = [path for at, path in self._folders.get(("go", "".join(parts[-1:])), ()) if at == parts]
                return [Target(path, True) for path in files if not path.endswith("_test.go")]
        return []

    def _dotted(self, kind: str, folder: Parts, parts: Parts, name: str) -> list[Target]:
        """Return the files that a Java, Kotlin, C# or Swift import means, assuming folders are named as packages."""
        for length in (len(parts), len(parts) - 1) if kind == "jvm" else ():
            if length > 1 and (found := self._ending_in(kind, folder, parts[:length])):
                return [found[0]._replace(name=parts[length - 1])]
        if kind == "swift":
            return [Target(path, False, "*") for path in self._index.files if f"/Sources/{parts[0]}/" in f"/{path}"]
        package, taken = (parts[:-1], parts[-1]) if kind == "jvm" and not name else (parts, "*")
        inside = self._folders.get((kind, "".join(package[-1:])), ())
        return [Target(path, False, taken) for at, path in inside if at[-len(package) :] == package]

    def _find_packages(self, manifest: str, pattern: str) -> dict[str, str]:
        """Return the folders of the repository's own packages, by the name in their manifests."""
        files = [file for path, file in self._index.files.items() if posixpath.basename(path) == manifest]
        matches = ((file, re.search(pattern, "\n".join(self._index.lines(file)))) for file in sorted(files)[::-1])
        return {found[1]: posixpath.dirname(file.path) for file, found in matches if found}


def _parts(path: str, kind: str) -> Parts:
    """Split a module's path at its slashes, dropping the extension except in C and shell, whose imports give it."""
    path = posixpath.normpath(path)
    if kind not in ("c", "shell") and languages.detect(path) and languages.extension(path):
        path = path.rpartition(".")[0].removesuffix(".d")
    return () if path == "." else tuple(path.split("/"))
