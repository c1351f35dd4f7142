"""Finding the memory that explains an error. A message is mostly stock words, and known by the others."""

import re
from collections.abc import Iterable
from itertools import combinations

from eunoe.memories import kinds
from eunoe.memories.filters import Filter
from eunoe.recall import index
from eunoe.store.database import Database
from eunoe.text import languages, terms

# What any error may say.
_STOCK = """error errors err exception fail failed failure failing fatal panic warning cannot could unable found find
    missing invalid unknown undefined unexpected expected denied refused permission file files directory module modules
    named name command exit exited code status returned run running test tests passed skipped line call last recent
    traceback stack npm make process connect connection open read reading load import property properties attribute
    object type value function argument defined exist exists resolve request assert assertion assertionerror typeerror
    valueerror keyerror runtimeerror oserror attributeerror importerror modulenotfounderror filenotfounderror enoent
    elifecycle errno output build compile zero non must get got null none true false"""
_ENOUGH, _LEAST = 0.66, 1.8  # of a line's weight, as a share and in all
_QUOTED = 6  # words in a row, which is a quotation however long the line


def explaining(db: Database, lines: Iterable[str], filter: Filter) -> list[tuple[int, list[str]]]:
    """Memories, best first, each with the words that it shares with the error."""
    found: dict[int, tuple[float, list[str]]] = {}
    for line in lines:
        said = _words(re.sub(r"""[^\s'"`]*[/\\][^\s'"`]*(?=\s|$)|\b[\w.-]+\.\w{1,4}[:(]\d\S*|\b0x\w+""", " ", line))
        weights = {word.lower(): weight for word in said if (weight := _weight(word))}
        particular = sorted(
            (word for word, weight in weights.items() if weight >= 1), key=lambda word: (-weights[word], -len(word))
        )
        for id, text in _candidates(db, particular[:4], filter) if particular else ():
            own = [word.lower() for word in _words(text)]
            shared = [word for word in weights if word in own]
            weight = sum(weights[word] for word in shared)
            is_enough = weight >= max(_LEAST, _ENOUGH * sum(weights.values())) or _quotes(own, said, particular)
            if is_enough and set(shared) & set(particular) and weight > found.get(id, (0,))[0]:
                found[id] = weight, [word for word in particular if word in shared]
    return [(id, words) for id, (_, words) in sorted(found.items(), key=lambda each: (-each[1][0], -each[0]))]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _weight(word: str) -> float:
    if (lowered := word.lower()) in languages.small_words("english") or len(word) < 3:
        return 0
    if word.isdigit() or lowered in _STOCK.split():
        return 0.3
    return (
        2 if re.fullmatch(r"E[A-Z]{5,}|[A-Z]{1,4}\d{3,5}|[A-Z]+(?:_[A-Z]+)+|\w+[a-z](?:Error|Exception)", word) else 1
    )


def _quotes(own: list[str], said: list[str], particular: list[str]) -> bool:
    text, lowered = f" {' '.join(own)} ", [word.lower() for word in said]
    runs = (lowered[n : n + _QUOTED] for n in range(len(said) - _QUOTED + 1))
    return any(len(set(run).intersection(particular)) > 2 and f" {' '.join(run)} " in text for run in runs)


def _candidates(db: Database, words: list[str], filter: Filter) -> list[tuple[int, str]]:
    """The newest passages with two of the words, or with the first. A word's last term is all of it."""
    wanted = [index.phrase(stems[-1]) for word in words if (stems := terms.stems(terms.words(word)))]
    query = " OR ".join([*wanted[:1], *(f"({a} AND {b})" for a, b in combinations(wanted[1:], 2))])
    where, values = filter.sql()
    return db.run(
        f"""SELECT m.id, v.title || ' ' || substr(v.content, p.start + 1, p.stop - p.start)
            FROM passage_terms t CROSS JOIN passages p ON p.id = t.rowid CROSS JOIN memories m ON m.id = p.memory_id
            JOIN versions v ON v.id = m.version_id
            WHERE passage_terms MATCH ? AND {where} AND m.superseded_by IS NULL AND m.type != '{kinds.SUMMARY}'
            ORDER BY t.rowid DESC LIMIT 60""",
        query or '""',
        *values,
    )
