"""Locating a folder on disk: its repository or package root, and the paths that may identify its project."""

import os
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.system import disk, git
from eunoe.text import intake

_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "pom.xml", ".hg", ".svn", ".jj")
# Further files that mark a package inside a repository.
_PACKAGE_FILES = (
    "setup.py build.gradle build.gradle.kts build.sbt composer.json gemfile mix.exs pubspec.yaml package.swift "
    "deno.json deno.jsonc project.json deps.edn project.clj build.zig chart.yaml"
)
_PACKAGE_SUFFIXES = (".csproj", ".fsproj", ".vbproj", ".vcxproj", ".xcodeproj", ".gemspec", ".cabal")
_GENERIC_NAMES = "code desktop dev documents downloads git projects repos scratch source src temp tmp work workspace"


class Place(NamedTuple):
    """A working folder, with its root and its git checkout if it has one."""

    folder: str
    root: str  # the top of the worktree; outside git, the nearest folder with a manifest, or else `folder`
    checkout: git.Checkout | None

    @property
    def main(self) -> str:
        """The main worktree's path, which stands for all of a repository's worktrees."""
        return self.checkout.main if self.checkout else self.root

    @property
    def subfolder(self) -> str:
        return self.folder[len(self.root) :].replace(os.sep, "/").strip("/")

    def relative(self, path: str) -> str | None:
        """Return a path relative to the root, or None if it lies outside."""
        whole, top = os.path.join(os.path.realpath(path), ""), os.path.join(self.root, "")
        return whole[len(top) : -1].replace(os.sep, "/") if whole.startswith(top) else None

    def package(self) -> str:
        """Return the relative path of the nearest package at or above this folder but below the root, else its own."""
        inside = (each for each in git.ancestors(self.folder) if len(each) > len(self.root) and has_manifest(each))
        return self._replace(folder=next(inside, self.folder)).subfolder

    @property
    def branch(self) -> str:
        return intake.redact_and_truncate(self.checkout.branch) if self.checkout else ""

    @property
    def stamp(self) -> str:
        """The checkout's origin and whether it has a commit, as text. If it changes, the project is looked up again."""
        if not self.checkout:
            return ""
        return f"{self.checkout.origin} {'committed' if self.checkout.commit else 'empty'}"

    def enclosing(self) -> list[str]:
        """Return the paths under which this folder's project may be recorded: its own, then those above it."""
        if not self.checkout:
            return [each for each in git.ancestors(self.folder) if each == self.folder or not _is_generic_folder(each)]
        inside = git.ancestors(os.path.normpath(os.path.join(self.main, self.subfolder)))
        return [each for each in inside if len(each) >= len(self.main)]


def locate(folder: str) -> Place:
    """Return the place of a folder, rooted at its git checkout, or else at the nearest folder with a manifest."""
    try:
        folder = os.path.realpath(folder)
        folder.encode()
    except FileNotFoundError:
        raise Invalid("The current folder has been deleted. Change to one that exists.") from None
    except UnicodeEncodeError:
        raise Invalid(f"The path {folder!a} is not valid UTF-8. Rename that folder.") from None
    if checkout := git.find(folder):
        return Place(folder, checkout.root, checkout)
    for root in git.ancestors(folder):
        if not _is_generic_folder(root) and has_manifest(root):
            return Place(folder, root, None)
    return Place(folder, folder, None)


def from_recorded_path(main: str) -> Place:
    """Return a `Place` for a project folder's stored path, even if the folder is gone."""
    return Place(main, main, git.checkout_at(main))


def superproject(place: Place) -> Place | None:
    """Return the repository that has this one as a submodule, if any."""
    if not place.checkout:
        return None
    outer = git.find(os.path.dirname(place.root))
    if outer and (place.checkout.is_submodule or _lists_submodule(outer.root, place.root)):
        return Place(outer.root, outer.root, outer)
    return None


def has_manifest(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in _MANIFESTS)


def is_package(folder: str) -> bool:
    """Return whether a folder has its own manifest, for any of the common build tools."""
    try:
        names = [name.lower() for name in os.listdir(folder)]
    except OSError:
        return False
    if has_manifest(folder) or not set(names).isdisjoint(_PACKAGE_FILES.split()):
        return True
    return any(name.endswith(_PACKAGE_SUFFIXES) for name in names)


def _lists_submodule(outer: str, inner: str) -> bool:
    """Return whether `.gitmodules` lists `inner`. One cloned before `git submodule add` keeps its own git folder."""
    wanted = ["path", "=", *os.path.relpath(inner, outer).replace(os.sep, "/").split()]
    return any(line.split() == wanted for line in disk.read(os.path.join(outer, ".gitmodules")).splitlines())


def _is_generic_folder(folder: str) -> bool:
    """Return whether a folder holds unrelated things, as `~/code` does, and so must not make them one project."""
    if folder in git.ancestors(os.path.realpath(os.path.expanduser("~"))):
        return True
    return os.path.basename(folder).lower() in _GENERIC_NAMES.split() or len(git.ancestors(folder)) <= 2
