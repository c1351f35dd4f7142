"""Reading one memory file: the bytes that a person saved, and the redacted text that may be shown of them."""

import os
import stat
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.files import file_paths, front_matter
from eunoe.files.front_matter import FrontMatter
from eunoe.files.limits import MAX_BYTES
from eunoe.text import display, encoding
from eunoe.text.redact import redact


class UnreadableFile(Invalid):
    """A file cannot be used as a memory file, for the reason in `why`."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{file_paths.label(path)} is not read: {why}.")
        self.why = why


class MemoryFile(NamedTuple):
    """A memory file's bytes, redacted text and front matter."""

    path: str
    raw: bytes
    text: str  # redacted, with Unix line ends
    front: FrontMatter
    has_secrets: bool

    @property
    def body(self) -> str:
        return self.text[len(self.front.text) :]

    @property
    def stored(self) -> bytes:
        """The bytes that a commit holds: the file's own, with any secret redacted."""
        if not self.has_secrets:
            return self.raw
        newline = encoding.detect_newline(encoding.decode(self.raw))
        return encoding.encode(self.text.replace("\n", newline), self.raw)

    def pinned_lines(self) -> list[str]:
        """Return the file as it appears in a briefing: a heading line, and its body quoted."""
        facts = " (read-only)" if self.front.read_only else ""
        about = f": {display.inline(self.front.description, 200)}" if self.front.description else ""
        body = self.body[self.body.rfind("\n", 0, len(self.body) - len(self.body.lstrip())) + 1 :].rstrip()
        heading = f"File {file_paths.label(self.path)}{facts}{about}"
        return [heading, *display.quoted(body).split("\n")] if body else [heading]

    @property
    def cost(self) -> int:
        """The bytes that the file takes of a briefing's budget."""
        return sum(len(line.encode()) + 1 for line in self.pinned_lines())


def parse(path: str, raw: bytes) -> MemoryFile:
    """Decode and redact a file's bytes, or raise `UnreadableFile`."""
    written = decode_unredacted(path, raw)
    text = redact(written)
    return MemoryFile(path, raw, text, front_matter.parse(text), text != written)


def load(home: str, path: str) -> MemoryFile:
    return parse(path, read_bytes(home, path))


def read_description(home: str, path: str) -> str:
    """Return a file's redacted description, without the cost of redacting its body."""
    unredacted = front_matter.parse(decode_unredacted(path, read_bytes(home, path)))
    return front_matter.parse(redact(unredacted.text)).description


def read_bytes(home: str, path: str) -> bytes:
    """Read a memory file's bytes, up to one past the size limit. A link is `UnreadableFile`."""
    place = file_paths.on_disk(home, path)
    try:
        mode = os.lstat(place).st_mode
        if not stat.S_ISREG(mode):
            why = "links are not followed" if stat.S_ISLNK(mode) else "it cannot be opened as a file"
            raise UnreadableFile(path, why)
        with open(place, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableFile(path, str(error.strerror).lower()) from error


def decode_unredacted(path: str, raw: bytes) -> str:
    """Validate and decode a file's bytes. The text may hold secrets: never show or store it."""
    if why := file_paths.invalid_reason(path):
        raise UnreadableFile(path, why)
    if len(raw) > MAX_BYTES:
        raise UnreadableFile(path, f"it is over the limit of {display.size(MAX_BYTES)}")
    try:
        written = encoding.to_unix_newlines(encoding.decode(raw))
    except UnicodeDecodeError:
        raise UnreadableFile(path, "it is not saved as UTF-8") from None
    if "\0" in written:
        raise UnreadableFile(path, "it is not text")
    return written
