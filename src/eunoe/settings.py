"""`settings.toml`, overridden by `EUNOE_<NAME>`. A bad value costs that one setting, and is reported."""

import json
import os
import stat
from typing import Any, NamedTuple

from eunoe import home as disk
from eunoe.errors import Invalid

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
SEMANTIC_SEARCH_IS_OFF = "semantic_search is off"
_LARGEST = 50_000  # bytes: five times all settings at their longest. Parsing can be quadratic


class Settings(NamedTuple):
    briefing: str = "full"
    hints: bool = True
    reminders: bool = True
    reminder_minutes: int = 15
    capture_prompts: bool = True
    prompt_days: int = 0
    keep_history: bool = False
    history_days: int = 0
    triggers: str = ""
    aliases: str = ""
    interface: str = ""
    voice: str = "all"
    voice_language: str = ""
    language: str = ""
    semantic_search: bool = True
    model: str = DEFAULT_MODEL
    worker_idle_minutes: int = 30
    reflect: str = "off"
    reflect_steps: int = 25
    reflect_apply: str = "auto"
    reflect_daily_tokens: int = 200_000
    llm_model: str = ""
    llm_aux_model: str = ""
    llm_base_url: str = ""


HELP = {
    "briefing": "Size of the briefing at session start: slim, full or deep.",
    "hints": "Offer memories that match a prompt.",
    "reminders": "Remind the agent when a save is due.",
    "reminder_minutes": "Minutes of work without a save before a reminder.",
    "capture_prompts": "Keep prompts and last answers, to tell the next session where this one stopped.",
    "prompt_days": "Days after which those prompts and answers are removed. 0 keeps them.",
    "keep_history": "Add what is said in each session to the history that `eunoe history search` looks in.",
    "history_days": "Days after which a turn is removed from history. 0 keeps them all.",
    "triggers": "More phrases that make a prompt's sentence a memory, as `remember this:` does, with commas between.",
    "aliases": "More words that a search takes for each other, as `k8s=kube, po=purchase order`.",
    "interface": "The language of the terminal UI and the web page. Empty follows the locale.",
    "voice": "What you see of Eunoe in an agent's conversation: all, reminders or off.",
    "voice_language": "The language of those lines. Empty follows `interface`.",
    "language": "The language agents should write memories in. Empty leaves it to them.",
    "semantic_search": "Search by meaning as well as by words.",
    "model": "The sentence encoder. `eunoe model install NAME` prepares one and sets this.",
    "worker_idle_minutes": "Minutes without work before the worker leaves.",
    "reflect": "When a language model learns from conversations: off, steps (the same as on), compaction or end.",
    "reflect_steps": "Prompts, edits and commands between two reflections.",
    "reflect_apply": "auto makes a reflection's edits at once; approve keeps them in `eunoe inbox`.",
    "reflect_daily_tokens": "The most tokens that reflection may use in a day.",
    "llm_model": "The language model, as provider:model; or claude or codex for your own signed-in program.",
    "llm_aux_model": "A cheaper one for work in the background, such as reflection. Empty uses `llm_model`.",
    "llm_base_url": "The address of a local or compatible server, such as http://127.0.0.1:8080/v1.",
}
CHOICES = {
    "briefing": ("slim", "full", "deep"),
    "voice": ("all", "reminders", "off"),
    "reflect": ("off", "steps", "compaction", "end"),
    "reflect_apply": ("auto", "approve"),
}
_ON = {"reflect": "steps"}
_DIGITS = {"reflect_daily_tokens": 9}
LANGUAGES = ("interface", "voice_language")
_LISTS = ("triggers", "aliases")
_SWITCHES = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


def path(home: str) -> str:
    return os.path.join(home, "settings.toml")


def load(home: str) -> Settings:
    return examine(home)[0]


def examine(home: str) -> tuple[Settings, list[str]]:
    """The settings in force, and what is wrong with any that were given."""
    written, problems = _read(home)
    given = [(name, value, "settings.toml") for name, value in written.items()]
    for name in Settings._fields:
        if value := os.environ.get(variable := f"EUNOE_{name.upper()}"):
            given.append((name, value, variable))
    values = {}
    for name, value, source in given:
        try:
            values[known(name)] = convert(name, value)
        except Invalid as error:
            problems.append(f"{source}: {error}")
    return Settings(**values), problems


def is_chosen(home: str, name: str) -> bool:
    """Whether the user has given this setting a value, even the default one."""
    return bool(os.environ.get(f"EUNOE_{name.upper()}")) or name in map(_field, _read(home)[0])


def switch(value: object) -> bool | None:
    return _SWITCHES.get(str(value).strip().lower())


def known(name: str) -> str:
    if (field := _field(name)) not in Settings._fields:
        raise Invalid(f"There is no setting {name!r}. The settings are: {', '.join(Settings._fields)}.")
    return field


def convert(name: str, value: object) -> Any:
    name, text = known(name), str(value).strip()
    default = Settings._field_defaults[name]
    if isinstance(default, bool):
        if (on := switch(text)) is None:
            raise Invalid(f"{name} must be on or off, not {text!r}.")
        return on
    if isinstance(default, int):
        least, digits = min(default, 1), _DIGITS.get(name, 5)
        if not (text.isdecimal() and len(text) <= digits and int(text) >= least):
            raise Invalid(f"{name} must be a whole number from {least} to {'9' * digits}, not {text!r}.")
        return int(text)
    if choices := CHOICES.get(name):
        if (choice := {False: "off", True: _ON.get(name), None: text.lower()}[switch(text)]) not in choices:
            raise Invalid(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {text!r}.")
        return choice
    if name in LANGUAGES and text:
        return _language(name, text)
    if name in _LISTS and isinstance(value, list):
        value = text = ", ".join(map(str, value))
    text = text.replace("\xa0", " ")  # as a phrase that is pasted from a page has
    longest = 4000 if name in _LISTS else 200
    if not isinstance(value, str) or len(text) > longest or not text.isprintable():
        raise Invalid(f"{name} must be one line of text, of up to {longest:,} characters.")
    if name.startswith("llm_") and text:
        _check_model(name, text)
    return text or default


def _check_model(name: str, text: str) -> None:
    """The value is not repeated in the error, since a key pasted here by mistake would then be logged."""
    if name != "llm_base_url":
        if ":" not in text and text.lower() not in ("claude", "claude-code", "codex"):
            raise Invalid(f"{name} must be provider:model, as in openai:gpt-5-mini; or claude, or codex.")
    elif not text.lower().startswith(("http://", "https://")) or any(sign in text for sign in "@? "):
        raise Invalid(f"{name} must be like http://127.0.0.1:8080/v1, with no key. That goes in EUNOE_LLM_API_KEY.")


def change(home: str, name: str, value: object | None) -> None:
    """Set a value, or with None take it out. The user's comments and layout stay."""
    import tomlkit

    name = known(name)
    try:
        document = tomlkit.parse(_text(home))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path(home)} does not parse ({error}). Mend that line, then try again.") from error
    for other_spelling in [key for key in document if key != name and _field(key) == name]:
        del document[other_spelling]
    if value is None:
        document.pop(name, None)
    else:
        document[name] = convert(name, value)
    disk.write(path(home), tomlkit.dumps(document))


def _language(name: str, written: str) -> str:
    from eunoe import tongues

    if not (code := tongues.find(written)):
        spoken = ", ".join(english for _, english in tongues.NAMES.values())
        raise Invalid(f"{name} cannot be {written[:40]!r}. The languages are: {spoken}.")
    return code


def _field(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _read(home: str) -> tuple[dict[str, Any], list[str]]:
    """The file's values. They are cached because a TOML parser takes longer to import than a hook takes to run."""
    try:
        status = os.stat(path(home))
    except OSError:
        return {}, []
    stamp = [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]
    cache = os.path.join(home, "settings.cache")
    try:
        cached_stamp, values, problems = json.loads(disk.read(cache))
    except (ValueError, TypeError, OSError):
        cached_stamp = None
    if cached_stamp != stamp:
        try:
            values, problems = _parse(_text(home))
        except Invalid as error:
            return {}, [str(error)]
        try:
            disk.write(cache, json.dumps([stamp, values, problems], default=str))
        except OSError:  # a read-only home only loses the cache
            return values, problems
    return values, problems


def _text(home: str) -> str:
    if not os.path.exists(path(home)):
        return ""
    if not stat.S_ISREG((status := os.stat(path(home))).st_mode) or status.st_size > _LARGEST:
        raise Invalid(f"settings.toml is not a plain file of up to {_LARGEST:,} bytes. Mend or remove it, in {home}.")
    return disk.read(path(home), newline="")


def _parse(text: str) -> tuple[dict[str, Any], list[str]]:
    """Whole, or else line by line, which flat settings allow, so that one broken line costs no other."""
    import re

    if (whole := _toml(text)) is not None and not any(isinstance(value, dict) for value in whole.values()):
        return whole, []
    values, problems = {}, []
    for number, line in enumerate(text.splitlines(), 1):
        if (found := _toml(line)) is not None:
            values.update(found)
        elif bare := re.fullmatch(r"\s*([\w-]+)\s*=\s*([\w./:@-]+)\s*(#.*)?", line):  # hints = off
            values[bare[1]] = bare[2]
        else:
            problems.append(f'settings.toml, line {number}: cannot be read. Write it as name = "value".')
    return values, problems


def _toml(text: str) -> dict[str, Any] | None:
    import tomllib

    try:
        values = tomllib.loads(text)
        json.dumps(values, default=str)  # TOML can write a number, or a depth, that the cache cannot
    except (ValueError, RecursionError):
        return None
    return values
