"""Classifying a file by its path as source, test, documentation and so on, and what each weighs in search."""

import re
from typing import Literal

from eunoe.code import languages

Role = Literal["source", "test", "example", "retired", "docs", "config", "data"]

_TEST = (
    r"(?:^|/)(?:(?i:\w*[_.-])?(?i:tests?|specs?|e2e)|__tests__|__mocks__|test_?data|fixtures|\w+Tests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|conftest|tests|[^/]*[._-](?:tests?|spec|cy)|[^/]*[a-z\d](?:Tests?|Spec))\.\w+$"
)
_EXAMPLE = r"(?i)(?:^|/)_*(?:examples?|samples?|demos?|bench(?:es|marks?)?|playground|stories|docs?_src)_*/|\.stories\."
_RETIRED = r"(?i)(?:^|/)_?(?:deprecated|legacy|compat|archived?|generated|__generated__)/|\.d\.ts$|_pb2|\.pb\.|\.gen\."
_DOCS = ("md", "mdx", "rst", "txt", "adoc", "")
_DATA = ("csv", "tsv", "jsonl", "snap", "geojson", "ipynb")
_CODE_WITHOUT_SYNTAX = "vue svelte astro scala dart ex exs erl hs lua ml clj zig m mm r jl pl sql prisma proto graphql"

# How much a match in such a file is worth, beside one in the source itself.
WEIGHTS: dict[Role, float] = {
    "source": 1,
    "config": 0.75,
    "docs": 0.65,
    "retired": 0.7,
    "example": 0.6,
    "test": 0.55,
    "data": 0.35,
}
# The words of a question that ask for such files, as terms.
ASKED_BY: dict[Role, tuple[str, ...]] = {
    "test": ("test", "spec", "fixtur"),
    "docs": ("doc", "document", "readm", "changelog", "guid", "tutori"),
    "example": ("exampl", "demo", "sampl", "benchmark"),
    "retired": ("deprec", "legaci", "compat"),
}


def classify(path: str) -> Role:
    ending = languages.extension(path)
    if ending in _DATA or (not languages.detect(path) and re.search(r"(?:^|/)(?:locales?|i18n|translations)/", path)):
        return "data"
    if re.search(_TEST, path) and not re.search(r"(?:^|/)docs?/", path):
        return "test"
    if re.search(_EXAMPLE, path):
        return "example"
    if languages.detect(path) or ending in _CODE_WITHOUT_SYNTAX.split():
        return "retired" if re.search(_RETIRED, path) else "source"
    return "docs" if ending in _DOCS else "config"
