"""Parsing a code search query into terms, phrases and names."""

import re
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from eunoe.code import file_roles, tokenizer
from eunoe.errors import Invalid
from eunoe.text import intake, stopwords, terms

_MAX_TERMS = 24
OTHER_SPELLING = 0.7  # the weight of an abbreviation or a long form, beside the spelling that was asked
# How sure it is that a definition is wanted. An identifier asked alone is 1.
_PLAIN_WORD, _AMONG_WORDS = 0.4, 0.2

# What people write out, and how code shortens it.
_ABBREVIATIONS = """application:app argument:arg attribute:attr authentication:auth authorization:auth buffer:buf
    command:cmd configuration:config configuration:conf configuration:cfg connection:conn context:ctx database:db
    definition:def delete:del destination:dest dictionary:dict directory:dir directory:folder document:doc element:elem
    environment:env error:err exception:exc expression:expr extension:ext function:func function:fn identifier:id
    image:img implementation:impl information:info initialization:init initialisation:init length:len library:lib
    maximum:max message:msg minimum:min navigation:nav number:num object:obj option:opt package:pkg parameter:param
    previous:prev reference:ref regular:regex repository:repo request:req response:res response:resp source:src
    specification:spec statement:stmt statistics:stats string:str synchronize:sync temporary:temp temporary:tmp
    terminal:term transaction:tx variable:var"""
# The words with which people ask for code, and which say nothing of what code.
_FILLER = """implemented implementation work works defined used code logic support supported via using like
    happen happens"""


class Term(NamedTuple):
    """A stemmed word of the query, with its abbreviations or long forms."""

    stem: str
    others: tuple[str, ...]
    weight: float

    @property
    def spellings(self) -> list[tuple[str, float]]:
        return [(self.stem, 1), *((other, OTHER_SPELLING) for other in self.others)]


class QueryName(NamedTuple):
    """A word of the query that may be the name of something defined."""

    name: str
    owner: str
    sureness: float


class CodeQuery(NamedTuple):
    """A parsed code search query."""

    terms: list[Term]
    phrases: list[tuple[str, str]]  # terms that stand side by side
    whole: str  # all its terms in order, as when it quotes a message
    names: list[QueryName]
    asks_for: set[file_roles.Role]


def parse(query: str) -> CodeQuery:
    intake.validate_query(query)
    if not (written := terms.words(query, query=True)):
        raise Invalid("The query has no word in it. Give a name, or say what the code does.")
    ignored = stopwords.for_language(stopwords.guess_language(written))
    kept = [word for word in written if word not in ignored] or written
    stems = tokenizer.stems(kept)
    abbreviations = [terms.stems(pair.split(":")) for pair in _ABBREVIATIONS.split()]
    found = {}
    for word, stem in zip(kept, stems, strict=True):
        others = tuple(dict.fromkeys(b if a == stem else a for a, b in abbreviations if stem in (a, b)))
        found[stem] = Term(stem, others, 0.3 if word in _FILLER.split() else 1)
    chosen = list(found)[:_MAX_TERMS]
    phrases = list(dict.fromkeys((a, b) for a, b in pairwise(stems) if a in chosen and b in chosen))
    asks_for = {role for role, asking in file_roles.ASKED_BY.items() if not found.keys().isdisjoint(asking)}
    names = _names(query, ignored)
    return CodeQuery([found[stem] for stem in chosen], phrases, tokenizer.tokenize(query), names, asks_for)


def split_name(written: str) -> tuple[str, str]:
    """Split `Cart.add`, `Cart::add()`, `Cart#add` or `$cart->add` into its owner and its own name."""
    *outer, name = re.split(r"\.|::|#|->|\\", written.strip().strip("`").removesuffix("()"))
    return ".".join(filter(None, outer)), name


def matches_owner(written: str, path: str, owner: str) -> bool:
    """Return whether a written qualifier, such as `cart` in `cart.add`, fits a definition's path and its class."""
    around = iter(re.split(r"[/.]", f"{path}.{owner}".lower()))
    return all(part in around for part in written.lower().split(".") if part not in ("", "crate", "self", "this"))


def _names(query: str, ignored: Container[str]) -> list[QueryName]:
    found = []
    written = re.findall(r"`?\.?\$?[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*(?:\(\))?", query)[:_MAX_TERMS]
    for n, word in enumerate(written):
        owner, name = split_name(word)
        if len(written) == 1:
            found.append(QueryName(name, owner, _PLAIN_WORD if word.isalpha() and word.islower() else 1))
        elif not word.isalnum() or re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}", word):
            found.append(QueryName(name, owner, _AMONG_WORDS))
        elif word.istitle() and word.lower() not in ignored and n:
            found.append(QueryName(name, owner, _AMONG_WORDS / 2))
    return found
