"""The routes, limits and messages of the team server's API: MessagePack, POSTed with a bearer token."""

from typing import Annotated

from msgspec import Meta, Struct

from eunoe.sync.protocol.records import Count, Label, Uid

HANDSHAKE, PULL, PUSH, INTRODUCE = "/v1/standing", "/v1/pull", "/v1/push", "/v1/introduce"
RETRACT = "/v1/retract"
HEALTH, MEDIA_TYPE = "/health", "application/vnd.msgpack"
TOKEN = r"eunoe_[0-9a-f]{64}"

MAX_LINE_BYTES = 2_000_000  # the longest memory that can be typed has 600,000 when every character is escaped
PAGE_BYTES, PAGE_RECORDS = 2_000_000, 1_000  # a push or a pull ends with the record that reaches either
MAX_BODY_BYTES = 8 << 20
MAX_PROJECTS = 1_000  # that one device enrols

Alias = Annotated[str, Meta(pattern=r"\A(remote|root):[^\x00-\x1f]{1,1000}\Z")]


class Cursor(Struct, frozen=True):
    """How far a device has read and written in one project's log."""

    read: Count = 0
    head: Count = 0  # the last push that it knows of
    stamp: Uid | None = None  # that push's random id; a server restored from a backup has another, or none


Cursors = Annotated[dict[Uid, Cursor], Meta(max_length=MAX_PROJECTS)]  # by stream


class Grant(Struct, frozen=True):
    """A team's project, and one member's access to it."""

    name: Label
    stream: Uid
    may_write: bool
    is_paused: bool
    head: Count
    aliases: tuple[Label, ...]  # of its repository


class ReadRequest(Struct):
    """The body of a handshake or a pull: the device's cursor in each project."""

    places: Cursors


class Handshake(Struct):
    """The server's answer to a handshake: the user, their grants, and whether it has lost records."""

    user: Label
    grants: list[Grant]
    is_lost: bool


class PulledRecord(Struct, array_like=True):
    """One record of a project's log, with its number and its sender."""

    stream: Uid
    number: Count
    author: Label | None  # None for the member who asks
    line: bytes


class PullResponse(Struct):
    """The answer to a pull: a page of records, and the cursors from which to pull the next."""

    items: list[PulledRecord]
    places: Cursors
    has_more: bool


class PushRequest(Struct):
    """The body of a push: records to append, each with its project's stream."""

    places: Cursors
    lines: Annotated[list[tuple[Uid, bytes]], Meta(max_length=PAGE_RECORDS)]
    borrowed: frozenset[Uid] = frozenset()  # memories that a teammate began, which a refilled server cannot know
    leaving: frozenset[Uid] = frozenset()  # projects erased whole here: their tombstones spare teammates' memories


class PushResponse(Struct):
    """The answer to a push: the new cursors, and the records that were refused."""

    places: Cursors
    refused: list[tuple[Count, Label]]  # which line, and why. The others are stored


class RetractRequest(Struct):
    """The body of a request to erase the member's own words, whatever the grants: tombstones and shortened versions."""

    lines: Annotated[list[bytes], Meta(max_length=PAGE_RECORDS)]


class IntroduceRequest(Struct):
    """The body of a request that tells the server a project's repository, sent by the first member to enrol."""

    stream: Uid
    aliases: Annotated[list[Alias], Meta(max_length=100)]
