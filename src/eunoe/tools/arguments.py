"""A tool's arguments: read from its signature, checked on the way in, and described in as few bytes as will do."""

import inspect
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from eunoe.errors import Invalid

_LARGEST = 2**53
Id = Annotated[int, Meta(ge=1, le=_LARGEST)]

# Other names under which people's prompts give the same argument.
_ALIASES = {
    "observation_id": "id",
    "id": "observation_id",
    "observation": "content",
    "max_bytes": "byte_limit",
    "session_id": "id",
}


def up_to(most: int) -> Meta:
    return Meta(ge=0, le=most)


def one_of(words: Iterable[str]) -> Meta:
    """Advertised here and checked by the core, whose error lists the words."""
    return Meta(extra_json_schema={"enum": list(words)})


@cache
def _record(function: Callable[..., Any], around: tuple[str, ...]) -> type[msgspec.Struct]:
    fields: list[Any] = [
        (each.name, each.annotation) if each.default is each.empty else (each.name, each.annotation, each.default)
        for each in list(inspect.signature(function).parameters.values())[1:]
    ]
    fields += [(name, str, "") for name in around]
    return msgspec.defstruct(function.__name__, fields, rename=lambda name: name.rstrip("_"))


def schema(function: Callable[..., Any], around: tuple[str, ...], unlisted: Collection[str]) -> dict[str, Any]:
    """`around` are further text arguments, which the caller of `function` uses itself."""
    (whole,) = msgspec.json.schema_components([_record(function, around)])[1].values()
    properties = {}
    for name, described in whole["properties"].items():
        described = next(iter(described.get("anyOf", ())), described)
        is_id = described.get("maximum") == _LARGEST
        dropped = ("default", "minimum", "maximum") if is_id else ("default",)
        if name not in unlisted:
            properties[name] = {"type": "string"} | {
                key: value for key, value in described.items() if key not in dropped
            }
    return {"type": "object", "properties": properties} | ({"required": whole["required"]} if whole["required"] else {})


def check(
    function: Callable[..., Any], around: tuple[str, ...], ignored: Collection[str], given: dict[str, Any]
) -> dict[str, Any]:
    """Models write null for "not given", and "12" or "#12" for 12; all are understood."""
    record = _record(function, around)
    fields = {field.encode_name: field for field in msgspec.structs.fields(record)}
    values = {}
    for name, value in given.items():
        name = name if name in fields else _ALIASES.get(name, name) if _ALIASES.get(name) in fields else name
        if name not in fields and name not in ignored:
            raise Invalid(
                f"{function.__name__} has no argument {name[:40]!r}. It takes: {', '.join(fields) or 'none'}."
            )
        if name in fields and value is not None:
            values[name] = (
                value
                if fields[name].type is str or not {"id", "ids"} & set(name.split("_"))
                else _without_hashes(value)
            )
    try:
        return msgspec.structs.asdict(msgspec.convert(values, record, strict=False))
    except msgspec.ValidationError as error:
        raise Invalid(f"{error}. {function.__name__} takes: {', '.join(fields)}.") from error
    except UnicodeError as error:
        raise Invalid("An argument holds half of a character, such as \\ud83d alone. Send whole ones.") from error


def _without_hashes(value: object) -> object:
    if isinstance(value, list):
        return [_without_hashes(each) for each in value]
    return value.removeprefix("#") if isinstance(value, str) else value
