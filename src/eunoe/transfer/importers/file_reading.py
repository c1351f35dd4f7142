"""Reading a file to import as text: its largest size, its encoding, and gzip."""

import gzip
import stat
import zlib
from pathlib import Path

from eunoe.errors import Invalid

LARGEST_FILE = 1_000_000_000  # bytes, once unpacked: all of a source is held in memory while it is checked
_CHUNK_SIZE = 1_000_000


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, unpacked if gzipped, with Unix line ends. Raise `Invalid` if huge or not text."""
    if not stat.S_ISREG(path.stat().st_mode):  # a pipe would be waited on for ever
        raise Invalid(f"{path.name} is not a plain file. Save it to one.")
    is_packed, pieces = path.suffix.lower() == ".gz", []
    try:
        if (_unpacked_size(path) if is_packed else path.stat().st_size) > LARGEST_FILE:
            raise Invalid(f"{path.name} holds over {LARGEST_FILE:,} bytes, which is the limit. Split it.")
        with (gzip.open if is_packed else open)(path, "rt", encoding="utf-8-sig") as file:
            while piece := file.read(_CHUNK_SIZE):
                if piece.count("\0") == _CHUNK_SIZE:  # as in a preallocated download that never finished
                    raise Invalid(f"{path.name} is not text: it has a megabyte of zeros. Get a whole copy.")
                pieces.append(piece)
    except UnicodeDecodeError as error:
        raise Invalid(f"{path.name} is not UTF-8 text. Save it as UTF-8, and try again.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{path.name} cannot be unpacked ({error}). Get a whole copy, and try again.") from error
    return "".join(pieces)


def _unpacked_size(path: Path) -> int:
    """Return a gzip file's unpacked size in bytes, counting no further than one past `LARGEST_FILE`."""
    with gzip.open(path) as file:
        return file.seek(LARGEST_FILE + 1)
