"""The kinds of thing that Eunoe puts into a host's files. Each can be put in again and again, and taken out."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from eunoe.setup import launch, texts
from eunoe.setup.formats import jsonc, markdown, patches, toml
from eunoe.setup.formats.jsonc import Keys

# Once these are in the server's entry they are the user's to change: an update must not undo a "no".
_SWITCHES = ("enabled", "trust", "default_tools_approval_mode", "exposure", "alwaysLoadTools")


@dataclass
class Draft:
    """A file's text while pieces work on it."""

    text: str
    found: dict[str, str]  # what has to be known later to leave the file as it was found
    notes: list[str] = field(default_factory=list)  # for the user; each follows the file's name

    def json(self) -> jsonc.Document:
        return jsonc.Document(self.text, self.found)


@dataclass
class Piece:
    path: str
    what: str  # in the user's words

    def put(self, draft: Draft) -> None:
        raise NotImplementedError

    def take(self, draft: Draft) -> None:
        raise NotImplementedError


@dataclass
class Block(Piece):
    body: str

    def put(self, draft: Draft) -> None:
        draft.text = markdown.put(draft.text, self.body)

    def take(self, draft: Draft) -> None:
        draft.text = markdown.take(draft.text)


@dataclass
class OwnFile(Piece):
    content: str

    def put(self, draft: Draft) -> None:
        if draft.text and texts.MARK not in draft.text:
            draft.notes.append("is your own, so it was left as it is.")
        elif draft.text.splitlines() != self.content.splitlines():
            draft.text = self.content

    def take(self, draft: Draft) -> None:
        if texts.MARK in draft.text:
            draft.text = ""


@dataclass
class Entry(Piece):
    """The server's entry. Keys that the user added to it stay; a value of None takes a key out."""

    keys: tuple[str, ...]
    value: dict[str, Any]

    def put(self, draft: Draft) -> None:
        if self.path.endswith(".toml"):
            group, name = self.keys
            draft.text = toml.put(draft.text, group, name, merged(toml.get(draft.text, group, name), self.value))
        elif self.path.endswith(".yml"):
            draft.text = patches.put(draft.text, merged(patches.get(draft.text, self.value["id"]), self.value))
        else:
            document = draft.json()
            old = document.get(self.keys)
            new = merged(old, self.value)
            if isinstance(old, dict) and old:
                for key, value in new.items():
                    document.set((*self.keys, key), value)
                for key in old.keys() - new.keys():
                    document.remove((*self.keys, key))
            else:
                document.set(self.keys, new)
            draft.text = document.text

    def take(self, draft: Draft) -> None:
        if self.path.endswith(".toml"):
            draft.text = toml.take(draft.text, *self.keys)
        elif self.path.endswith(".yml"):
            draft.text = patches.take(draft.text, self.value["id"])
        else:
            document = draft.json()
            document.remove(self.keys)
            draft.text = document.text


@dataclass
class Rule(Piece):
    """A key of ours in an object of permissions, where the user may have one word for everything instead."""

    keys: tuple[str, ...]

    def put(self, draft: Draft) -> None:
        document = draft.json()
        if not isinstance(document.get(self.keys[:-1]), str) and document.get(self.keys) is None:
            document.set(self.keys, "allow")
        draft.text = document.text

    def take(self, draft: Draft) -> None:
        document = draft.json()
        if document.get(self.keys) == "allow":
            document.remove(self.keys)
        draft.text = document.text


@dataclass
class Items(Piece):
    """Our strings in a list that the user's are in too."""

    keys: tuple[str, ...]
    items: list[str]
    is_ours: Callable[[str], bool]

    def put(self, draft: Draft) -> None:
        self._keep(draft, self.items)

    def take(self, draft: Draft) -> None:
        self._keep(draft, [])

    def _keep(self, draft: Draft, wanted: list[str]) -> None:
        document = draft.json()
        present = _list(document.get(self.keys))
        for item in wanted:
            if item not in present:
                document.append(self.keys, item)
        for index, item in reversed(list(enumerate(present))):
            if isinstance(item, str) and self.is_ours(item) and item not in wanted:
                document.remove((*self.keys, index))
        draft.text = document.text


@dataclass
class HookLists(Piece):
    """Our hooks among the user's. Each keeps its place, by which Codex remembers that it was approved."""

    keys: tuple[str, ...]
    hooks: list[tuple[Keys, dict[str, Any]]]  # a list's place, and our item in it
    moved_note: str = ""  # for when ours go, and a hook of the user's moves up

    def put(self, draft: Draft) -> None:
        self._keep(draft, self.hooks)

    def take(self, draft: Draft) -> None:
        self._keep(draft, [])

    def _keep(self, draft: Draft, wanted: list[tuple[Keys, dict[str, Any]]]) -> None:
        document = draft.json()
        ours = list(_our_hooks(document.get(self.keys), self.keys))
        for place, item in wanted:
            if old := next((keys for keys in ours if keys[:-1] == place), None):
                ours.remove(old)
                document.set(old, item)
            else:
                document.append(place, item)
        for keys in reversed(ours):
            document.remove(keys)
            if self.moved_note and document.get(keys) and self.moved_note not in draft.notes:
                draft.notes.append(self.moved_note)
        draft.text = document.text


@dataclass
class Switch(Piece):
    """A setting that hooks need. It is added when missing, and goes again unless other hooks have come since."""

    keys: tuple[str, ...]
    value: Any
    hooks: tuple[str, ...]

    def put(self, draft: Draft) -> None:
        document = draft.json()
        if document.get(self.keys) is None:
            draft.found["switch"] = self._others(document)
            document.set(self.keys, self.value)
        draft.text = document.text

    def take(self, draft: Draft) -> None:
        document = draft.json()
        if draft.found.pop("switch", None) == self._others(document) and document.get(self.keys) == self.value:
            document.remove(self.keys)
        draft.text = document.text

    def _others(self, document: jsonc.Document) -> str:
        return hashlib.sha256(json.dumps(document.get(self.hooks), sort_keys=True).encode()).hexdigest()


@dataclass
class Caution(Piece):
    """Changes nothing: it points out a setting of the user's that gets in the way."""

    keys: tuple[str, ...]
    value: bool
    note: str

    def put(self, draft: Draft) -> None:
        if draft.json().get(self.keys) is self.value:
            draft.notes.append(self.note)

    def take(self, draft: Draft) -> None:
        return


def merged(old: object, ours: dict[str, Any]) -> dict[str, Any]:
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in ours.items():
        if isinstance(value, dict):
            value = merged(new.get(key), value) or None
        if value is None:
            new.pop(key, None)
        elif key not in new or key not in _SWITCHES:
            new[key] = value
    return new


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _our_hooks(value: object, keys: Keys) -> Iterator[Keys]:
    """The list items that run Eunoe and nothing else: a whole group, or a handler in a group of the user's."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _our_hooks(inner, (*keys, key))
    for index, item in enumerate(_list(value)):
        if _runs_eunoe(item):
            yield (*keys, index)
        else:
            yield from _our_hooks(item, (*keys, index))


def _runs_eunoe(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    if handlers := _list(item.get("hooks")):
        return all(map(_runs_eunoe, handlers))
    return launch.is_hook(item.get("command")) or _runs_eunoe(item.get("action"))
