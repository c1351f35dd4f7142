"""Suggesting a topic key, and finding the memory that one names in its scope, project and monorepo package."""

import os
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.memories import kinds, places, read
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.memories.write import Draft
from eunoe.store.database import Database
from eunoe.text import intake, terms


class KeyHolders(NamedTuple):
    """The current memories that have a topic key, newest first."""

    own: list[Memory]  # a save under the key revises the first
    other_packages: list[Memory]
    uncertain: list[Memory]  # their key was stored without symbols, and their text does not show that it was this one


def find_holders(here: Workspace, draft: Draft, project_id: int | None, subfolder: str) -> KeyHolders:
    """Find the current memories with a draft's topic key: in this subfolder's package, in others, and uncertain."""
    found = KeyHolders([], [], [])
    if not (key := draft.topic_key):
        return found
    # A superseded memory is never matched: a save into it would land where nothing can see it.
    sql = """SELECT id FROM memories WHERE topic_key IN (?1, ?2) AND +reach = ?3 AND scope = ?4
             AND deleted_at IS NULL AND superseded_by IS NULL ORDER BY topic_key != ?1, updated_at DESC"""
    for memory in read.get_many(here.db, here.db.column(sql, key, kinds.slug(key), project_id or 0, draft.scope)):
        is_old = _predates_symbols(here.db, memory)
        is_other_key = _is_about_another_language(memory, draft, key) if is_old else memory.topic_key != key
        if is_other_key:
            continue
        if not _is_in_package(here, memory, subfolder):
            found.other_packages.append(memory)
        elif memory.topic_key == key or _shows_symbols(memory, draft, key):
            found.own.append(memory)
        else:
            found.uncertain.append(memory)
    return found


def suggest_topic_key(type: str, text: str) -> str:
    """Make a key such as `bug/login-times-out` from a type and a title."""
    family = (kinds.lookup_type(type) or kinds.DEFAULT_TYPE).replace("bugfix", "bug")
    words = kinds.key_words(intake.redact_and_truncate(text, intake.MAX_TITLE))
    subject = "-".join(terms.without_stopwords(words)[:6] or words[:6])[:80].strip(".-")
    if not subject:
        raise Invalid("Give a title or some content to make the topic key from.")
    return f"{family}/{subject}"


def package(here: Workspace, subfolder: str | None) -> str:
    """Return the nearest folder with a manifest, from this subfolder upwards. Empty for the top of the checkout."""
    parts = subfolder.split("/") if subfolder else []
    while parts and not places.is_package(os.path.join(here.place.root, *parts)):
        parts.pop()
    return "/".join(parts)


def _is_in_package(here: Workspace, memory: Memory, subfolder: str) -> bool:
    if not memory.project_id or (memory.subfolder or "") == subfolder:
        return True
    on_disk = here.project_on_disk
    if memory.worktree != here.place.root and not (on_disk and on_disk.id == memory.project_id):
        return True  # the project was named from outside, and this checkout's packages say nothing of it
    return package(here, memory.subfolder) == package(here, subfolder)


def _predates_symbols(db: Database, memory: Memory) -> bool:
    """Return whether a memory was last written by 0.1.0, which dropped symbols such as `++` from topic keys."""
    sql = """SELECT max(v.id) <= CAST(meta.value AS INTEGER) FROM versions v, meta
             WHERE memory_id = ? AND action IN ('saved', 'edited') AND name = 'last_version_without_key_symbols'"""
    return bool(db.value(sql, memory.id))


def _is_about_another_language(memory: Memory, draft: Draft, key: str) -> bool:
    """Return whether a memory's title names another language than the key does, such as `c++` against `c#`."""
    in_title = set(kinds.key_words(memory.title))
    wanted = set(kinds.key_words(f"{key} {draft.title}"))
    for word in kinds.key_words(key):
        letters = word.rstrip("+#")
        spellings = in_title & {letters, f"{letters}++", f"{letters}#"}
        if spellings and spellings.isdisjoint(wanted):
            return True
    return False


def _shows_symbols(memory: Memory, draft: Draft, key: str) -> bool:
    """Return whether a memory has the draft's title, or mentions each part of a topic key with symbols, like `c++`."""
    text = terms.fold(f"{memory.title}\n{memory.content}").lower()
    with_symbols = [part for part in key.replace("/", "-").split("-") if part != kinds.slug(part)]
    return memory.title == draft.title or all(part in text for part in with_symbols)
