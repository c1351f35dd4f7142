"""The assistant's settings, from the environment or else from the `.env` in its folder."""

import io
import os
import re
from collections.abc import Mapping
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from eunoe import settings
from eunoe.assistant.tools.context import ToolContext
from eunoe.errors import Invalid
from eunoe.system import disk, extras
from eunoe.text import encoding, redact

TOKEN, ALLOWED = "TELEGRAM_BOT_TOKEN", "TELEGRAM_ALLOWED_USER_IDS"
_PREFIX = "EUNOE_ASSISTANT_"
_NAMES = {"token": TOKEN, "allowed": ALLOWED, "telegram_url": "TELEGRAM_API_URL", "exa_key": "EXA_API_KEY"}
_USER = r"[1-9][0-9]{0,15}"
_MINIMUMS = {"context_tokens": 2000}
_MIN_SECRET = 8  # "none" is a key that local servers take, and also a word


class Config(NamedTuple):
    """The assistant's settings. `variable` gives each field's environment variable."""

    token: str = ""
    allowed: tuple[int, ...] = ()
    telegram_url: str = "https://api.telegram.org"
    exa_key: str = ""
    workspace: str = ""
    time_zone: str = ""
    context_tokens: int = 128_000
    heartbeat_minutes: int = 15
    batch_seconds: int = 5
    hourly_tokens: int = 180_000
    check_releases: bool = False
    allowed_hosts: tuple[str, ...] = ()
    shell_network: bool = False
    browser_path: str = ""
    owner: int = 0

    @property
    def bot_id(self) -> str:
        return self.token.partition(":")[0]

    @property
    def zone(self) -> tzinfo | None:
        """The user's time zone, or None for the machine's."""
        return ZoneInfo(self.time_zone) if self.time_zone else None


def folder(home: str) -> Path:
    return Path(home, "assistant")


def env_file(home: str) -> Path:
    return folder(home) / ".env"


def variable(field: str) -> str:
    """Return the name of the environment variable that sets a field of `Config`."""
    return _NAMES.get(field) or _PREFIX + field.upper()


def load(home: str) -> Config:
    """Read the assistant's settings, and export the `.env` file's other variables, such as providers' keys."""
    values = read_env_file(home) | {name: value for name, value in os.environ.items() if value}
    known = list(map(variable, Config._fields))
    for name, value in values.items():
        if name.startswith(_PREFIX) and name not in known:
            raise Invalid(f"There is no setting {name}. The assistant's are: {', '.join(known)}.")
        if not name.startswith(_PREFIX) and name != "EUNOE_HOME":  # a worker with other variables declines hooks
            os.environ[name] = value
    given = {field: values.get(variable(field), "").strip() for field in Config._fields}
    return Config(**{field: parse_value(field, text) for field, text in given.items() if text})  # type: ignore[arg-type]


def read_env_file(home: str) -> dict[str, str]:
    if not (path := env_file(home)).exists():
        return {}
    extras.require("assistant", "The assistant", "dotenv")
    from dotenv.parser import parse_stream

    try:
        text = encoding.to_unix_newlines(encoding.decode(path.read_bytes()))
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not saved as UTF-8. Save it so, and start again.") from None
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and (line.value is None or "\0" in line.value)):
            before = line.original.string[: -len(line.original.string.lstrip())]
            raise Invalid(f"{path}, line {line.original.line + before.count(chr(10))}: write it as NAME=value.")
        if line.key:
            values[line.key.upper()] = line.value or ""
    return values


def update_env_file(home: str, values: Mapping[str, str]) -> None:
    """Set variables in the `.env` file, keeping its other lines and comments."""
    path, left = env_file(home), dict(values)
    lines = encoding.to_unix_newlines(encoding.decode(path.read_bytes())).splitlines() if path.exists() else []

    def assignment(name: str) -> str:
        # Bare where it can be, since Docker's --env-file would keep the quotes.
        if re.fullmatch(r"[\w:/.,@+=-]*", values[name]):
            return f"{name}={values[name]}"
        return "{}='{}'".format(name, re.sub(r"([\\'])", r"\\\1", values[name]))

    for number, line in enumerate(lines):
        if (name := line.partition("=")[0].strip().removeprefix("export ").strip().upper()) in values:
            lines[number] = assignment(name)
            left.pop(name, None)
    disk.write(str(path), "".join(f"{line}\n" for line in [*lines, *map(assignment, left)]), durable=True)


def parse_value(field: str, text: str) -> object:
    """Parse and validate one setting. No error repeats the value, which may be a secret in the wrong place."""
    name, default = variable(field), Config._field_defaults[field]
    words = [word for word in re.split(r"[\s,;\[\]\"']+", text) if word]
    if field == "owner":
        if not re.fullmatch(_USER, text):
            raise Invalid(f"{name} takes one user's number, not a name. @userinfobot tells yours.")
        return int(text)
    if field == "allowed":
        if not all(re.fullmatch(_USER, word) for word in words):
            raise Invalid(f"{name} takes users' numbers with commas between, not names. @userinfobot tells yours.")
        return tuple(dict.fromkeys(map(int, words)))
    if field == "token" and not re.fullmatch(r"[0-9]+:[\w-]+", text, re.ASCII):
        raise Invalid(f"{name} is not a bot's token, which is like 123456:ABC-def. @BotFather gives you one.")
    if field == "telegram_url" and urlsplit(text).scheme not in ("http", "https"):
        raise Invalid(f"{name} must be the address of a Bot API server, like {default}.")
    if field == "time_zone":
        return _zone(name, text)
    if isinstance(default, bool):
        if (on := settings.parse_bool(text)) is None:
            raise Invalid(f"{name} must be on or off.")
        return on
    if isinstance(default, int):
        digits, least = re.sub(r"(?<=\d)[_, ](?=\d{3})", "", text), _MINIMUMS.get(field, 0)
        if not (digits.isdecimal() and len(digits) < 10 and int(digits) >= least):
            raise Invalid(f"{name} must be a whole number, from {least:,} up.")
        return int(digits)
    return tuple(words) if isinstance(default, tuple) else text


def _zone(name: str, text: str) -> str:
    try:
        return ZoneInfo(text).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == text.lower().replace(" ", "_"):
                return known
    raise Invalid(f"{name} must be a time zone's name, such as Europe/Berlin.")


def redact_own_keys(text: str) -> str:
    """Redact this process's own token and keys, whose shapes the general redaction may not know."""
    for name, value in os.environ.items():
        secret = value.strip().rpartition(":")[2]
        if name.endswith(("_API_KEY", "_TOKEN")) and len(secret) >= _MIN_SECRET:
            text = text.replace(value.strip(), redact.MARK).replace(secret, redact.MARK)
    return text


def workspace_folder(home: str, chosen: Config) -> Path:
    """Create and return the folder that the assistant's tools work in. Raises if it would contain the keys."""
    named = os.path.expanduser(os.path.expandvars(chosen.workspace))
    path = Path(home, named).resolve() if named else folder(home).resolve() / "workspace"
    if folder(home).resolve().is_relative_to(path):
        raise Invalid(f"{variable('workspace')} holds {folder(home)}, where the keys are. Choose another folder.")
    disk.make_folder(str(path))
    return path


def for_guest(chosen: Config) -> Config:
    """Return the settings for a guest: without the owner's working folder, allowed hosts and shell network."""
    return chosen._replace(workspace="", allowed_hosts=(), shell_network=False)


def tool_context(home: str, chosen: Config) -> ToolContext:
    """Create the tools' folders and return their context, whose `approve` and `send_file` refuse until replaced."""

    async def refuse(*_: object) -> NoReturn:
        raise Invalid("There is no user to ask, or to send a file to.")

    private = folder(home) / "private"
    disk.make_folder(str(private))
    rest = chosen.exa_key, chosen.allowed_hosts, chosen.shell_network, chosen.browser_path
    return ToolContext(workspace_folder(home, chosen), private, refuse, refuse, *rest)
