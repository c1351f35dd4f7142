"""Reading a transcript file as a stream of steps, from its bookmark on. Memory holds one record at a time."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import BinaryIO, cast

import apsw

from eunoe.errors import Invalid
from eunoe.history import bookmarks
from eunoe.history.bookmarks import ReadStep, State
from eunoe.hosts.said import USER, Said
from eunoe.hosts.transcript_formats import HOSTS, Context, Record, detect_host, fold_key, read_turns
from eunoe.store.database import Database, digest
from eunoe.system import clock
from eunoe.text import encoding

LARGEST_RECORD = 20 << 20  # bytes: room for a prompt with pasted pictures, and parsed it stays far below 300 MB
_BOOKMARK_EVERY = 1 << 20  # bytes in which nothing is said
_TAIL = 2048  # bytes before a bookmark, which show that the file has only grown since
_FIRST_LINES = 1000  # hosts write other things before the first message

_PLAIN = "plain"  # the format for conversations from anywhere but a host: JSON Lines with these keys
_KEYS = ("id", "session", "speaker", "text", "createdat")
_EXAMPLE = '{"session": "…", "speaker": "…", "text": "…", "created_at": "…"}'
_MISNAMED = {"speaker": ("role", "author"), "createdat": ("timestamp", "date", "time"), "session": ("sessionid",)}

# OpenCode's database is read a message at a time, in the shape of its export.
_SESSIONS = "SELECT id, directory FROM session WHERE parent_id ISNULL AND (?1 ISNULL OR id = ?1) ORDER BY time_created"
# By the time of their last change, so that an answer which was still being written is read again.
_MESSAGES = """SELECT id, time_updated, time_created, data ->> 'role', json_type(data, '$.summary') = 'true'
               FROM message WHERE session_id = ? AND time_updated >= ? AND json_valid(data) ORDER BY 2, 1"""
_PARTS = "SELECT data FROM part WHERE message_id = ? AND json_valid(data) AND data ->> 'type' = 'text' ORDER BY id"

LoadBookmark = Callable[[str], State]  # is given a step's `part`


class NoConversation(Invalid):
    """The file is in no format that history reads, or nothing has been said in it yet."""


def read(db: Database, path: str, *, session: str | None = None, folder: str = "") -> Iterator[ReadStep]:
    """Yield a transcript's new turns as steps, from its bookmark on. `session` picks one of a file's many."""
    return read_after(lambda part: bookmarks.load(db, path, part), path, session, folder, db.timeout)


def read_after(
    bookmark: LoadBookmark, path: str, session: str | None, folder: str, timeout: float
) -> Iterator[ReadStep]:
    """Yield a transcript's new turns as steps, from the position that the caller's `bookmark` function gives."""
    if path.lower().endswith(".db"):
        yield from _read_opencode(bookmark, path, session, timeout)
        return
    status, state = os.stat(path), bookmark("")
    stamp = [status.st_size, status.st_mtime_ns]
    if state.get("stamp") == stamp and state.get("is_finished"):
        return
    with _open(path) as file:
        # A host only adds to its files. One that a person keeps may have changed anywhere.
        is_same = state.get("stamp") == stamp or state.get("format") in HOSTS
        if not (is_same and _has_only_grown(file, state)):
            state = _initial_state(file, path, status.st_mtime, folder)
        state |= {"stamp": stamp, "is_finished": False}
        if state["format"] == _PLAIN:
            for step in _read_records(file, path, json.loads(json.dumps(state)), is_strict=True):
                yield ReadStep(path, step.done // 20)  # checking is about that share of the work
        for step in _read_records(file, path, state):
            yield step._replace(done=min(step.done, status.st_size))


def _read_opencode(bookmark: LoadBookmark, path: str, session: str | None, timeout: float) -> Iterator[ReadStep]:
    """Yield a step for each message in OpenCode's database that has changed since its session's bookmark."""
    size = os.path.getsize(path)
    try:
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(int(timeout * 1000))
            sessions = [(str(name), folder) for name, folder in db.execute(_SESSIONS, [session])]
            for number, (name, folder) in enumerate(sessions):
                since = bookmark(name).get("time", 0)
                for id, changed, created, role, is_summary in db.execute(_MESSAGES, [name, since]).fetchall():
                    about = {"id": id, "role": role, "time": {"created": created}, "summary": bool(is_summary)}
                    parts = [json.loads(str(data)) for (data,) in db.execute(_PARTS, [id])]
                    record = {"info": {"id": name, "directory": folder}, "messages": [{"info": about, "parts": parts}]}
                    said = list(read_turns("opencode", record, {"session": name, "time": changed}))
                    yield ReadStep(path, size * number // len(sessions), said, {"time": changed}, name)
    except (apsw.Error, UnicodeDecodeError) as error:
        raise Invalid(f"{path} cannot be read as OpenCode's database: {error}.") from error


def _initial_state(file: BinaryIO, path: str, changed_at: float, folder: str) -> State:
    """Detect a file's format, and return the state for reading it from the start."""
    state: State = {"offset": 0, "line": 0, "is_document": False}
    file.seek(0)
    parsed = (_parse(line) for line, _ in islice(_lines(file, path), _FIRST_LINES))
    format = next(filter(None, map(_detect_format, parsed)), None)
    file.seek(0)
    if not format or path.lower().endswith(".json"):
        # Some hosts write a session as one JSON value, on many lines.
        whole = file.read(LARGEST_RECORD + 1)
        found = _parse(whole) if len(whole) <= LARGEST_RECORD else None
        if (as_whole := _detect_format(found)) and not _parse(whole.partition(b"\n")[0]):
            format, state["is_document"] = as_whole, True
        elif not format and not found and path.lower().endswith(".json"):
            raise Invalid(f"{path} is not a JSON object in UTF-8 of up to {LARGEST_RECORD >> 20} MB.")
    if not format:
        raise NoConversation(
            f"{path} holds no conversation. History reads the transcripts of {', '.join(HOSTS)}, "
            f"and JSON Lines in UTF-8, with LF or CRLF after each line, like {_EXAMPLE}."
        )
    context = {"session": os.path.basename(path).partition(".")[0] or "session", "time": changed_at}
    if format == "gemini-cli":
        from eunoe.hosts import transcripts

        context["folder"] = folder or transcripts.gemini_folder(path)
    return state | {"format": format, "context": context}


def _detect_format(found: list[Record] | None) -> str | None:
    formats = (detect_host(each) or (_PLAIN if "text" in _fold_keys(each) else None) for each in found or ())
    return next(filter(None, formats), None)


def _read_records(file: BinaryIO, path: str, state: State, *, is_strict: bool = False) -> Iterator[ReadStep]:
    """Yield a step with the turns of each line. An unreadable line is reported, or raises if `is_strict`."""
    marked = file.seek(state["offset"])
    format, context, is_whole = state["format"], state["context"], state["is_document"]
    for line, is_ended in [(file.read(LARGEST_RECORD), True)] if is_whole else _lines(file, path):
        found, problem = _parse(line), ""
        where = path if is_whole else f"{path}, line {state['line'] + 1}"
        if found is None and not is_ended:
            yield ReadStep(path, state["offset"], problem=f"{where}: It is only half-written.")
            break
        said: list[Said] = []
        try:
            if found is None:
                raise Invalid("It is not a JSON object in UTF-8." if line else f"It is over {LARGEST_RECORD >> 20} MB.")
            for record in found:
                said += [_plain_turn(record, context)] if format == _PLAIN else read_turns(format, record, context)
        except Invalid as error:
            problem = f"{where}: {error}"
            if is_strict:
                raise Invalid(f"{problem} Mend that, then import the file again.") from error
        state["offset"] = file.tell()
        if is_ended:
            state["line"] += 1
        for each in said[:-1]:  # a whole session can be one record, and no step may be long
            yield ReadStep(path, marked, [each])
        is_due = bool(said) or state["offset"] - marked > _BOOKMARK_EVERY
        if is_due:
            marked = state["offset"]
        if line:
            state["tail"] = [state["offset"], len(line[-_TAIL:]), digest(line[-_TAIL:])]
        yield ReadStep(path, state["offset"], said[-1:], state if is_due else None, problem=problem)
    yield ReadStep(path, state["offset"], state=state | {"is_finished": True})


def _plain_turn(record: Record, context: Context) -> Said:
    """Return the turn in a record of the plain format, or raise `Invalid` saying how to correct it."""
    fields = _fold_keys(record)
    if "text" not in fields:
        raise Invalid(f'It has no "text". Each line must be like {_EXAMPLE}.')
    for name, others in _MISNAMED.items():
        if name not in fields and (other := next((each for each in others if each in fields), None)):
            given = next(key for key in record if fold_key(key[:40]) == other)
            raise Invalid(f'Rename "{given}" to "{name.replace("createdat", "created_at")}".')
    if nested := [name for name in _KEYS if isinstance(fields.get(name), list | dict)]:
        raise Invalid(f'"{nested[0]}" must be text.')
    id, session, speaker, text, time = ("" if fields.get(name) is None else str(fields[name]).strip() for name in _KEYS)
    context["turns"] = context.get("turns", 0) + 1  # without ids, their places tell one "yes" from the next
    at = clock.parse(time) if time else None
    return Said(session or context["session"], speaker or USER, text, at, id or str(context["turns"]))


def _fold_keys(record: Record) -> Record:
    return {fold_key(key[:40]): value for key, value in record.items()}


def _has_only_grown(file: BinaryIO, state: State) -> bool:
    end, size, seen = state.get("tail", (0, 0, ""))
    file.seek(end - size)
    return not state["is_document"] and digest(file.read(size)) == seen


def _lines(file: BinaryIO, path: str) -> Iterator[tuple[bytes, bool]]:
    """Yield each line of a file, and whether it ends in a newline. One that is too long is given as empty."""
    while line := file.readline(LARGEST_RECORD):
        end = line
        while len(end) == LARGEST_RECORD and not end.endswith(b"\n"):
            if not end.strip(b"\0"):  # a file with holes can go on for terabytes
                raise Invalid(f"{path} is not text: it has {LARGEST_RECORD >> 20} MB of zeros. Get a whole copy.")
            line, end = b"", file.readline(LARGEST_RECORD)
        yield line, end.endswith(b"\n")


def _parse(line: bytes) -> list[Record] | None:
    """Return the JSON records on a line: [] if it is blank or a comment, and None if it cannot be read."""
    try:
        text = encoding.decode(line).lstrip()
        if line and (not text or text.startswith(("#", "//"))):
            return []
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    found = value if isinstance(value, list) else [value]
    return found if all(isinstance(each, dict) for each in found) else None


@contextmanager
def _open(path: str) -> Iterator[BinaryIO]:
    if not path.lower().endswith(".zst"):
        with open(path, "rb") as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(path) as unpacked:
            yield cast(BinaryIO, unpacked)
    except (zstd.ZstdError, EOFError) as error:
        raise Invalid(f"{path} cannot be unpacked: {error}.") from error
