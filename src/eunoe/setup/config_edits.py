"""The kinds of edit that Eunoe makes to a host's files. Each can be applied repeatedly, and removed."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from eunoe.setup import launch, templates
from eunoe.setup.formats import jsonc, markdown, toml, yaml_patches
from eunoe.setup.formats.jsonc import Keys

# Once these are in the server's entry they are the user's to change: an update must not undo a "no".
_USER_CHOICES = ("enabled", "trust", "default_tools_approval_mode", "exposure", "alwaysLoadTools")


@dataclass
class ConfigText:
    """A config file's text while edits are applied to it."""

    text: str
    found: dict[str, str]  # what uninstalling must know to restore the file exactly
    notes: list[str] = field(default_factory=list)  # for the user; each follows the file's name

    @contextmanager
    def json(self) -> Iterator[jsonc.JsonDocument]:
        """Edit the text as JSON within the block."""
        document = jsonc.JsonDocument(self.text, self.found)
        yield document
        self.text = document.text


@dataclass
class ConfigEdit:
    """One edit of one of a host's files."""

    path: str
    what: str  # its label in set-up's output

    def apply(self, draft: ConfigText) -> None:
        raise NotImplementedError

    def remove(self, draft: ConfigText) -> None:
        """Undo `apply`, if it changed anything."""


@dataclass
class MarkdownBlock(ConfigEdit):
    """A marked block in a Markdown file of the user's."""

    body: str

    def apply(self, draft: ConfigText) -> None:
        draft.text = markdown.put(draft.text, self.body)

    def remove(self, draft: ConfigText) -> None:
        draft.text = markdown.remove(draft.text)


@dataclass
class OwnFile(ConfigEdit):
    """A whole file that Eunoe writes, unless the user has taken it over."""

    content: str

    def apply(self, draft: ConfigText) -> None:
        if draft.text and templates.MARK not in draft.text:
            draft.notes.append("is your own, so it was left as it is.")
        elif draft.text.splitlines() != self.content.splitlines():
            draft.text = self.content

    def remove(self, draft: ConfigText) -> None:
        if templates.MARK in draft.text:
            draft.text = ""


@dataclass
class ServerEntry(ConfigEdit):
    """Eunoe's MCP server entry. Keys that the user added to it stay; a value of None removes a key."""

    keys: tuple[str, ...]
    value: dict[str, Any]

    def apply(self, draft: ConfigText) -> None:
        if self.path.endswith(".toml"):
            group, name = self.keys
            draft.text = toml.put(draft.text, group, name, merged(toml.get(draft.text, group, name), self.value))
        elif self.path.endswith(".yml"):
            draft.text = yaml_patches.put(
                draft.text, merged(yaml_patches.get(draft.text, self.value["id"]), self.value)
            )
        else:
            with draft.json() as document:
                old = document.get(self.keys)
                new = merged(old, self.value)
                if isinstance(old, dict) and old:
                    for key, value in new.items():
                        document.set((*self.keys, key), value)
                    for key in old.keys() - new.keys():
                        document.remove((*self.keys, key))
                else:
                    document.set(self.keys, new)

    def remove(self, draft: ConfigText) -> None:
        if self.path.endswith(".toml"):
            draft.text = toml.remove(draft.text, *self.keys)
        elif self.path.endswith(".yml"):
            draft.text = yaml_patches.remove(draft.text, self.value["id"])
        else:
            with draft.json() as document:
                document.remove(self.keys)


@dataclass
class PermissionRule(ConfigEdit):
    """Eunoe's key in an object of permissions. It is skipped where the user has one word for everything instead."""

    keys: tuple[str, ...]

    def apply(self, draft: ConfigText) -> None:
        with draft.json() as document:
            if not isinstance(document.get(self.keys[:-1]), str) and document.get(self.keys) is None:
                document.set(self.keys, "allow")

    def remove(self, draft: ConfigText) -> None:
        with draft.json() as document:
            if document.get(self.keys) == "allow":
                document.remove(self.keys)


@dataclass
class ListItems(ConfigEdit):
    """Eunoe's strings in a list that also holds the user's."""

    keys: tuple[str, ...]
    items: list[str]
    is_ours: Callable[[str], bool]

    def apply(self, draft: ConfigText) -> None:
        self._replace_ours(draft, self.items)

    def remove(self, draft: ConfigText) -> None:
        self._replace_ours(draft, [])

    def _replace_ours(self, draft: ConfigText, wanted: list[str]) -> None:
        with draft.json() as document:
            present = _list(document.get(self.keys))
            for item in wanted:
                if item not in present:
                    document.append(self.keys, item)
            for index, item in reversed(list(enumerate(present))):
                if isinstance(item, str) and self.is_ours(item) and item not in wanted:
                    document.remove((*self.keys, index))


@dataclass
class HookLists(ConfigEdit):
    """Eunoe's hooks among the user's. Each keeps its position, by which Codex remembers that it was approved."""

    keys: tuple[str, ...]
    hooks: list[tuple[Keys, dict[str, Any]]]  # a list's place, and our item in it
    moved_note: str = ""  # for when ours go, and a hook of the user's moves up

    def apply(self, draft: ConfigText) -> None:
        self._replace_ours(draft, self.hooks)

    def remove(self, draft: ConfigText) -> None:
        self._replace_ours(draft, [])

    def _replace_ours(self, draft: ConfigText, wanted: list[tuple[Keys, dict[str, Any]]]) -> None:
        with draft.json() as document:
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


@dataclass
class RequiredSetting(ConfigEdit):
    """A setting that hooks need. It is added when missing, and goes again unless other hooks have come since."""

    keys: tuple[str, ...]
    value: Any
    hooks: tuple[str, ...]

    def apply(self, draft: ConfigText) -> None:
        with draft.json() as document:
            if document.get(self.keys) is None:
                draft.found["switch"] = self._hooks_digest(document)
                document.set(self.keys, self.value)

    def remove(self, draft: ConfigText) -> None:
        with draft.json() as document:
            if (
                draft.found.pop("switch", None) == self._hooks_digest(document)
                and document.get(self.keys) == self.value
            ):
                document.remove(self.keys)

    def _hooks_digest(self, document: jsonc.JsonDocument) -> str:
        return hashlib.sha256(json.dumps(document.get(self.hooks), sort_keys=True).encode()).hexdigest()


@dataclass
class SettingWarning(ConfigEdit):
    """A warning about a setting of the user's that gets in the way. It changes nothing."""

    keys: tuple[str, ...]
    value: bool
    note: str

    def apply(self, draft: ConfigText) -> None:
        with draft.json() as document:
            if document.get(self.keys) is self.value:
                draft.notes.append(self.note)


def merged(old: object, ours: dict[str, Any]) -> dict[str, Any]:
    """Merge Eunoe's keys into an entry, recursively. None removes a key, and `_USER_CHOICES` keep their values."""
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in ours.items():
        if isinstance(value, dict):
            value = merged(new.get(key), value) or None
        if value is None:
            new.pop(key, None)
        elif key not in new or key not in _USER_CHOICES:
            new[key] = value
    return new


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _our_hooks(value: object, keys: Keys) -> Iterator[Keys]:
    """Yield the keys of list items that run only Eunoe: a whole group, or a handler in a group of the user's."""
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
