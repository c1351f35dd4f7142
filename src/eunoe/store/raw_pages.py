"""Reading rows straight from a damaged database's pages, when one bad page hides a whole table from SQLite."""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

# The format is described at https://sqlite.org/fileformat2.html.
_PAGE = 4096  # SQLite's default, which the store has; the header that says so may be gone
_TABLE_LEAF = b"\x0d"
_MAX_INLINE, _MIN_INLINE = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
_LOG_HEADER, _FRAME_HEADER = 32, 24
_WIDTHS = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # by serial type


def rows(path: str) -> Iterator[tuple[int, list[Any]]]:
    """Yield the rowid and values of every readable row in a damaged database file, straight from its pages."""
    with ExitStack() as stack:
        main = stack.enter_context(open(path, "rb"))
        places = {n + 1: (main, n * _PAGE) for n in range(os.path.getsize(path) // _PAGE)}
        if os.path.exists(f"{path}-wal"):
            log = stack.enter_context(open(f"{path}-wal", "rb"))
            places |= {number: (log, offset) for number, offset in _wal_offsets(log).items()}

        def page(number: int) -> bytes:
            file, offset = places[number]
            file.seek(offset)
            return file.read(_PAGE)

        # Freed pages are zeroed (`secure_delete`), so every leaf is a live one.
        for leaf in (each for each in map(page, places) if each.startswith(_TABLE_LEAF)):
            count = min(int.from_bytes(leaf[3:5]), (_PAGE - 8) // 2)
            for start in struct.unpack_from(f">{count}H", leaf, 8):
                with suppress(LookupError, ValueError, struct.error):
                    yield _cell(leaf, start, page)


def _wal_offsets(log: BinaryIO) -> dict[int, int]:
    """Map each page number to the offset of its newest committed copy in the write-ahead log."""
    salt, found, pending = log.read(_LOG_HEADER)[16:24], dict[int, int](), dict[int, int]()
    while len(frame := log.read(_FRAME_HEADER + _PAGE)) == _FRAME_HEADER + _PAGE and frame[8:16] == salt:
        number, is_commit = struct.unpack_from(">II", frame)
        pending[number] = log.tell() - _PAGE
        if is_commit:
            found.update(pending)
            pending.clear()
    return found


def _cell(leaf: bytes, at: int, page: Callable[[int], bytes]) -> tuple[int, list[Any]]:
    """Decode the row at a position in a leaf page into its rowid and values, following its overflow pages."""
    size, at = _varint(leaf, at)
    rowid, at = _varint(leaf, at)
    inline = size
    if size > _MAX_INLINE:
        inline = _MIN_INLINE + (size - _MIN_INLINE) % (_PAGE - 4)
        inline = inline if inline <= _MAX_INLINE else _MIN_INLINE
    record, link, seen = bytearray(leaf[at : at + inline]), leaf[at + inline : at + inline + 4], set[bytes]()
    while len(record) < size and link not in seen:
        seen.add(link)
        overflow = page(int.from_bytes(link))
        link = overflow[:4]
        record += overflow[4 : 4 + size - len(record)]
    return rowid, _values(bytes(record))


def _values(record: bytes) -> list[Any]:
    (header, at), values = _varint(record, 0), list[Any]()
    start = header
    while at < header:
        kind, at = _varint(record, at)
        width = (kind - 12) // 2 if kind >= 12 else _WIDTHS[kind]
        values.append(_value(kind, record[start : start + width]))
        start += width
    if start != len(record):
        raise ValueError("the values do not fill the record")
    return values


def _value(kind: int, raw: bytes) -> object:
    if kind >= 12:
        return raw.decode() if kind % 2 else raw
    if kind == 7:
        return struct.unpack(">d", raw)[0]
    return int.from_bytes(raw, signed=True) if 1 <= kind <= 6 else {0: None, 8: 0, 9: 1}[kind]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Decode SQLite's variable-length integer at a position, and return it with the position after it."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("the number does not end")
