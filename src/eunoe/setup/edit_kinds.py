"""The kinds of edit that Eunoe makes to a host's files. Each can be applied repeatedly, and undone."""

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
    undo: dict[str, str]  # what uninstalling must know to restore the file exactly
    notes: list[str] = field(default_factory=list)  # for the user; each follows the file's name

    @contextmanager
    def json(self) -> Iterator[jsonc.JsonDocument]:
        """Edit the text as JSON within the block."""
        document = jsonc.JsonDocument(self.text, self.undo)
        yield document
        self.text = document.text


@dataclass
class ConfigEdit:
    """An entry that set-up adds to, or removes from, one of a host's config files."""

    path: str
    label: str  # in set-up's output
    is_wanted: bool

    def apply(self, config: ConfigText) -> None:
        """Add this entry to the config file's text if it is wanted, and otherwise remove it."""
        raise NotImplementedError


@dataclass
class MarkdownBlock(ConfigEdit):
    """A marked block in a Markdown file of the user's."""

    body: str

    def apply(self, config: ConfigText) -> None:
        config.text = markdown.put(config.text, self.body) if self.is_wanted else markdown.remove(config.text)


@dataclass
class OwnFile(ConfigEdit):
    """A whole file that Eunoe writes, unless the user has taken it over."""

    content: str

    def apply(self, config: ConfigText) -> None:
        if config.text and templates.MARK not in config.text:
            if self.is_wanted:
                config.notes.append("is your own, so it was left as it is.")
        elif not self.is_wanted:
            config.text = ""
        elif config.text.splitlines() != self.content.splitlines():
            config.text = self.content


@dataclass
class ServerEntry(ConfigEdit):
    """Eunoe's MCP server entry. Keys that the user added to it stay; a value of None removes a key."""

    keys: tuple[str, ...]
    value: dict[str, Any]

    def apply(self, config: ConfigText) -> None:
        text, is_toml, is_yaml = config.text, self.path.endswith(".toml"), self.path.endswith(".yml")
        if is_toml and self.is_wanted:
            group, name = self.keys
            config.text = toml.put(text, group, name, merged(toml.get(text, group, name), self.value))
        elif is_toml:
            config.text = toml.remove(text, *self.keys)
        elif is_yaml and self.is_wanted:
            config.text = yaml_patches.put(text, merged(yaml_patches.get(text, self.value["id"]), self.value))
        elif is_yaml:
            config.text = yaml_patches.remove(text, self.value["id"])
        else:
            with config.json() as document:
                self._apply_to_json(document)

    def _apply_to_json(self, document: jsonc.JsonDocument) -> None:
        old = document.get(self.keys)
        new = merged(old, self.value)
        if not self.is_wanted:
            document.remove(self.keys)
        elif isinstance(old, dict) and old:  # key by key, so that the user's comments inside it stay
            for key, value in new.items():
                document.set((*self.keys, key), value)
            for key in old.keys() - new.keys():
                document.remove((*self.keys, key))
        else:
            document.set(self.keys, new)


@dataclass
class PermissionRule(ConfigEdit):
    """The key that allows Eunoe's tools in a host's permissions. It is skipped if those are one word for all tools."""

    keys: tuple[str, ...]

    def apply(self, config: ConfigText) -> None:
        with config.json() as document:
            if self.is_wanted and document.get(self.keys) is None and not isinstance(document.get(self.keys[:-1]), str):
                document.set(self.keys, "allow")
            elif not self.is_wanted and document.get(self.keys) == "allow":
                document.remove(self.keys)


@dataclass
class ListItems(ConfigEdit):
    """Strings that Eunoe keeps in a JSON list of a host's config, beside the user's own."""

    keys: tuple[str, ...]
    items: list[str]
    is_ours: Callable[[str], bool]

    def apply(self, config: ConfigText) -> None:
        with config.json() as document:
            present, wanted = _as_list(document.get(self.keys)), self.items if self.is_wanted else []
            for item in wanted:
                if item not in present:
                    document.append(self.keys, item)
            for index, item in reversed(list(enumerate(present))):
                if isinstance(item, str) and self.is_ours(item) and item not in wanted:
                    document.remove((*self.keys, index))


@dataclass
class HookLists(ConfigEdit):
    """Eunoe's entries in a host's lists of hooks. Each keeps its position, by which Codex remembers its approval."""

    keys: tuple[str, ...]
    hooks: list[tuple[Keys, dict[str, Any]]]  # the keys of a list, and Eunoe's item in it
    moved_note: str = ""  # shown if removing one of Eunoe's hooks moves one of the user's up

    def apply(self, config: ConfigText) -> None:
        with config.json() as document:
            ours = list(_our_hooks(document.get(self.keys), self.keys))
            for place, item in self.hooks if self.is_wanted else []:
                if old := next((keys for keys in ours if keys[:-1] == place), None):
                    ours.remove(old)
                    document.set(old, item)
                else:
                    document.append(place, item)
            for keys in reversed(ours):
                document.remove(keys)
                if self.moved_note and document.get(keys) and self.moved_note not in config.notes:
                    config.notes.append(self.moved_note)


@dataclass
class RequiredSetting(ConfigEdit):
    """A host setting that hooks need. It is added if missing, and removed again unless other hooks were added since."""

    keys: tuple[str, ...]
    value: Any
    hook_keys: tuple[str, ...]

    def apply(self, config: ConfigText) -> None:
        with config.json() as document:
            hooks = hashlib.sha256(json.dumps(document.get(self.hook_keys), sort_keys=True).encode()).hexdigest()
            if not self.is_wanted:
                if config.undo.pop("switch", None) == hooks and document.get(self.keys) == self.value:
                    document.remove(self.keys)
            elif document.get(self.keys) is None:
                config.undo["switch"] = hooks
                document.set(self.keys, self.value)


@dataclass
class SettingWarning(ConfigEdit):
    """A warning that one of the host's settings gets in Eunoe's way. It changes nothing in the file."""

    keys: tuple[str, ...]
    value: bool
    note: str

    def apply(self, config: ConfigText) -> None:
        if self.is_wanted and jsonc.JsonDocument(config.text, {}).get(self.keys) is self.value:
            config.notes.append(self.note)


def merged(old: object, ours: dict[str, Any]) -> dict[str, Any]:
    """Return a config entry with Eunoe's keys merged in. None removes a key; a user's choice such as `trust` stays."""
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in ours.items():
        if isinstance(value, dict):
            value = merged(new.get(key), value) or None
        if value is None:
            new.pop(key, None)
        elif key not in new or key not in _USER_CHOICES:
            new[key] = value
    return new


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _our_hooks(value: object, keys: Keys) -> Iterator[Keys]:
    """Yield the JSON path of each hook that runs only Eunoe: a whole group, or a handler in a group of the user's."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _our_hooks(inner, (*keys, key))
    for index, item in enumerate(_as_list(value)):
        if _runs_eunoe(item):
            yield (*keys, index)
        else:
            yield from _our_hooks(item, (*keys, index))


def _runs_eunoe(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    if handlers := _as_list(item.get("hooks")):
        return all(map(_runs_eunoe, handlers))
    return launch.is_hook(item.get("command")) or _runs_eunoe(item.get("action"))
