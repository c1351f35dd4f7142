"""Extracting the items under a "Key Learnings" heading, and saving them as memories."""

import re
from typing import NamedTuple

from eunoe.api import save
from eunoe.memories import read, write
from eunoe.memories.filters import Filter
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import lexical
from eunoe.text import fences, intake, terms

_MAX_ITEMS = 80
_NEGATIONS = "not t no never cannot avoid stop nunca nao ne nicht nie не"  # as terms are: "don't" ends in "t"
_HEADINGS = (
    "key learnings|learnings|key takeaways|lessons learned|lecciones aprendidas|aprendizajes clave|aprendizajes"
    "|principais aprendizados|aprendizados chave|aprendizagens chave|apprentissages cles|enseignements cles"
    "|wichtige erkenntnisse|wichtigste erkenntnisse|apprendimenti chiave|belangrijkste lessen|ключевые выводы"
    "|kluczowe wnioski|onemli ogrenimler|关键经验|主要收获|重要な学び|주요 학습"
)


class SavedLearnings(NamedTuple):
    """How many learnings a text had, and what became of them."""

    found: int
    saved: list[int]
    known: int
    dropped: int  # past the most that one text may give


def extract(text: str, *, every: bool = False) -> list[str]:
    """Return the items under the last "Key Learnings" heading that has any, or under `every` one, outside code."""
    sections: list[list[list[str]]] = []  # of items, each as its lines
    collecting, depth = False, 0
    for line in fences.blank(text).split("\n"):
        bare = line.strip()
        if re.match(r"#{1,6} ", bare) or re.fullmatch(r"\*\*[^*]+\*\*:?", bare):
            name = " ".join(re.findall(r"\w+", terms.fold(bare).lower()))
            if collecting := name in _HEADINGS.split("|"):
                sections.append([])
        elif collecting and bare:
            indent, items = len(line) - len(line.lstrip()), sections[-1]
            if (item := re.match(r"(?:\d+[.)]|[-*+•]) +(.*)", bare)) and (not items or indent <= depth):
                items.append([item[1]])
                depth = indent
            elif items and indent > depth:
                items[-1].append(bare)
    sections = list(filter(None, sections))
    chosen = sections if every else sections[-1:]
    found = (" ".join(lines).replace("**", "").strip() for section in chosen for lines in section)
    return [item for item in found if len(item.encode()) >= 20 and len(terms.words(item)) >= 4 and not _is_status(item)]


def _is_status(item: str) -> bool:
    """Return whether an item is a passing status, like "all 42 tests pass" but unlike "tests pass only with TZ set"."""
    words = set(terms.words(item))
    subject = {"build", "builds", "test", "tests", "lint", "checks", "ci", "task", "tasks", "typecheck"}
    outcome = {"pass", "passes", "passed", "passing", "succeeded", "succeeds", "green", "completed", "complete", "done"}
    condition = {"only", "if", "when", "because", "after", "unless", "must", "need", "needs", "but", "without"}
    return len(words) < 10 and bool(words & subject and words & outcome and not words & condition)


def save_all(here: Workspace, text: str) -> SavedLearnings:
    """Save each new item under a text's "Key Learnings" heading as a memory."""
    items = extract(intake.accept(text, "content", intake.MAX_CONTENT))
    if not items:
        return SavedLearnings(0, [], 0, 0)
    project_id, saved = here.ensure_project().id, []
    with here.db.write():
        for item in items[:_MAX_ITEMS]:
            if not is_known(here, item, project_id):
                saved.append(save.put(here, write.draft(write.title_for(item), item), project_id)[1])
    return SavedLearnings(len(items), saved, len(items[:_MAX_ITEMS]) - len(saved), len(items[_MAX_ITEMS:]))


def is_known(here: Workspace, item: str, project_id: int) -> bool:
    """Return whether a memory, even a deleted one, already says this, or the item is a line that Eunoe showed."""
    draft = write.draft(write.title_for(item), item)
    sql = "SELECT 1 FROM memories WHERE digest = ? AND +reach IN (0, ?)"
    if re.match(r"#\d+ \[", item) or here.db.value(sql, draft.digest, project_id):
        return True
    words = " ".join(terms.words(item))
    similar = read.get_many(here.db, lexical.memories_with_words(here.db, item, Filter((0, project_id))))
    texts = (f" {' '.join(terms.words(f'{each.title} {each.content}'))} " for each in similar)
    # "Do not use Docker" has the words of "use Docker", and says the opposite.
    preceding = (text.partition(f" {words} ")[0].split()[-3:] for text in texts if f" {words} " in text)
    return any(set(_NEGATIONS.split()).isdisjoint(each) for each in preceding)
