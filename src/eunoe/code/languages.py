"""The programming languages that can be parsed, and detecting a file's."""

from functools import lru_cache
from typing import NamedTuple


class Language(NamedTuple):
    """A programming language, with its tree-sitter grammar and queries."""

    name: str
    family: str  # languages of one family import and call each other
    grammar: str  # the package, and the function in it
    queries: tuple[str, ...]  # files in `queries/`
    extensions: str


_ECMA = "javascript"
LANGUAGES = (
    Language("python", "python", "python.language", ("python",), "py pyi pyw"),
    Language("javascript", _ECMA, "javascript.language", ("ecmascript", "javascript", "jsx"), "js jsx mjs cjs"),
    Language("typescript", _ECMA, "typescript.language_typescript", ("ecmascript", "typescript"), "ts mts cts"),
    Language("tsx", _ECMA, "typescript.language_tsx", ("ecmascript", "typescript", "jsx"), "tsx"),
    Language("go", "go", "go.language", ("go",), "go"),
    Language("rust", "rust", "rust.language", ("rust",), "rs"),
    Language("java", "jvm", "java.language", ("java",), "java"),
    Language("kotlin", "jvm", "kotlin.language", ("kotlin",), "kt kts"),
    Language("c", "c", "c.language", ("c",), "c"),
    # A header may hold either, and the grammar of C++ reads nearly all of C.
    Language("c++", "c", "cpp.language", ("c", "cpp"), "h cc cpp cxx c++ hh hpp hxx ipp inl cu cuh"),
    Language("c#", "c#", "c_sharp.language", ("csharp",), "cs"),
    Language("ruby", "ruby", "ruby.language", ("ruby",), "rb rake gemspec ru"),
    Language("php", "php", "php.language_php", ("php",), "php phtml"),
    Language("swift", "swift", "swift.language", ("swift",), "swift"),
    Language("shell", "shell", "bash.language", ("shell",), "sh bash zsh ksh bats"),
)
INDEX_STEMS = ("__init__", "index", "mod", "lib")  # files that stand for their folder
BY_NAME = {language.name: language for language in LANGUAGES}
_BY_EXTENSION = {each: language for language in LANGUAGES for each in language.extensions.split()}
_PROGRAMS = {"python": "py", "node": "js", "ruby": "rb", "php": "php", "sh": "sh", "bash": "sh", "zsh": "sh"}
_NAMES = {"rakefile": "rb", "gemfile": "rb"}


def extension(path: str) -> str:
    _, dot, rest = path.rpartition("/")[2].rpartition(".")
    return rest.lower() if dot else ""


def detect(path: str, start: bytes = b"") -> Language | None:
    """Return a file's language by its extension, or else by the `#!` line in its first bytes."""
    if own := extension(path):
        return _BY_EXTENSION.get(own)
    words = start[:200].partition(b"\n")[0].decode(errors="replace").split() if start.startswith(b"#!") else []
    named = [_PROGRAMS.get(word.rpartition("/")[2].rstrip("0123456789.")) for word in words]
    return _BY_EXTENSION.get(next(filter(None, named), _NAMES.get(path.rpartition("/")[2].lower(), "")))


@lru_cache(200_000)
def family(path: str) -> str:
    return language.family if (language := detect(path)) else ""
