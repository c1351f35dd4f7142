"""The code index's schema, and reading from it. Each distinct content is kept once, so worktrees share the work."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from eunoe.code import tokenizer
from eunoe.code.chunks import Chunk
from eunoe.code.file_roles import Role
from eunoe.code.outline import Import, Symbol
from eunoe.errors import Invalid, NotFound
from eunoe.store.database import Database

# Everything here is derived, so a change needs no migration: `storage.py` starts again when the format differs.
SCHEMA = """
CREATE TABLE meta (format TEXT NOT NULL, repository TEXT NOT NULL) STRICT;
CREATE TABLE roots (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, listing TEXT) STRICT;
CREATE TABLE files (
    root_id INTEGER NOT NULL REFERENCES roots ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    content_id INTEGER NOT NULL,  -- 0 for a file that is left out for what it holds
    length INTEGER NOT NULL,  -- in terms
    size INTEGER NOT NULL,
    terms TEXT NOT NULL,  -- of its path
    role TEXT NOT NULL,
    left_out TEXT,
    PRIMARY KEY (root_id, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX files_by_content ON files (content_id);
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    language TEXT NOT NULL,
    size INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    length INTEGER NOT NULL,
    symbols INTEGER NOT NULL,
    has_errors INTEGER NOT NULL,
    imports TEXT NOT NULL,
    -- The rest is compressed.
    parts BLOB NOT NULL,  -- its symbols and its chunks
    uses BLOB NOT NULL,
    terms BLOB NOT NULL,  -- a line for each chunk
    text BLOB NOT NULL  -- redacted
) STRICT;
CREATE VIRTUAL TABLE postings USING fts5 (
    tokens, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
INSERT INTO postings (postings, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE instances USING fts5vocab (postings, instance);
"""


class CodeFile(NamedTuple):
    """A row of `files`: one path under a root, and the content that it has."""

    path: str
    stamp: int  # its file signature
    content_id: int
    length: int
    size: int
    terms: str
    role: Role
    left_out: str | None


class Index:
    """The indexed files of one root, just refreshed. No other process changes them while it is open."""

    def __init__(
        self, db: Database, root: str, files: Iterable[CodeFile], left_out: dict[str, str], parsed: int, pending: int
    ) -> None:
        self.db, self.root, self.left_out = db, root, left_out
        self.files = {file.path: file for file in files}
        self.parsed, self.pending = parsed, pending  # files parsed just now, and those that there was no time for

    @cached_property
    def copies(self) -> dict[int, list[CodeFile]]:
        """The files by content id. Identical files share one."""
        found: dict[int, list[CodeFile]] = {}
        for file in self.files.values():
            found.setdefault(file.content_id, []).append(file)
        return found

    def postings(self, term: str, kind: tokenizer.PostingKind) -> Iterator[tuple[int, list[int]]]:
        """Yield each count of a term, with the ids of the file contents that have the term that many times."""
        prefix = f"{term}_{kind}"
        sql = "SELECT term, json_group_array(doc) FROM instances WHERE term >= ? AND term <= ? GROUP BY term"
        for token, ids in self.db.run(sql, prefix, f"{prefix}:"):
            yield int(token[len(prefix) :] or 1), json.loads(ids)

    def files_with(self, name: str, kind: tokenizer.PostingKind) -> list[CodeFile]:
        """Return the files that may define (`d`), use (`u`) or import (`i`) a name."""
        ids = [id for _, ids in self.postings(tokenizer.name_key(name), kind) for id in ids]
        return sorted(file for id in ids for file in self.copies.get(id, ()))

    def under(self, pattern: str) -> list[CodeFile]:
        """Return the files in a folder or matching a pattern such as `*.sql`; all for "". Raises `NotFound` if none."""
        if not (inside := self.relative(pattern)):
            return list(self.files.values())
        is_glob = "*" in inside or "?" in inside
        glob = f"*/{inside.replace('**/', '*')}"
        globs = {glob, glob.replace("[", "[[]")} if is_glob else ()  # `[id]` is also a folder's name
        found = [
            file
            for path, file in self.files.items()
            if f"/{inside}/" in f"/{path}/" or any(fnmatchcase(f"/{path}", each) for each in globs)
        ]
        # `api` means the folder at the top, if there is one.
        if found := [file for file in found if f"{file.path}/".startswith(f"{inside}/")] or found:
            return found
        whys = [why for path, why in self.left_out.items() if f"{inside}/".startswith(f"{path.rstrip('/')}/")]
        reason = f"It is left out: {whys[0]}." if whys else "It does not exist, or is ignored."
        raise NotFound(f"No indexed file is at {inside[:200]!r}. {reason}")

    def relative(self, path: str) -> str:
        """Return a path relative to the indexed folder, with forward slashes. Raises `Invalid` if it leads outside."""
        whole = os.path.normpath(os.path.join(self.root, path.strip().replace("\\", "/")))
        if os.path.isabs(path) and "\0" not in path:  # the root may have been reached through a link
            whole = os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))
        if not os.path.join(whole, "").startswith(os.path.join(self.root, "")):
            raise Invalid(f"{path[:200]!r} is outside {self.root}, and nothing outside it is read.")
        return whole[len(self.root) + 1 :].replace(os.sep, "/")

    def parts(self, file: CodeFile) -> tuple[list[Symbol], list[Chunk]]:
        """Return a file's definitions and its chunks."""
        symbols, chunks = json.loads(self._unpack(file, "parts"))
        return list(map(Symbol._make, symbols)), list(map(Chunk._make, chunks))

    def symbols(self, file: CodeFile) -> list[Symbol]:
        return self.parts(file)[0]

    def language(self, file: CodeFile) -> str:
        return str(self.db.value("SELECT language FROM contents WHERE id = ?", file.content_id))

    def uses(self, file: CodeFile) -> dict[str, list[int]]:
        """Return the lines on which a file uses each name."""
        return dict(json.loads(self._unpack(file, "uses")))

    def imports(self, file: CodeFile) -> list[Import]:
        stored = self.db.value("SELECT imports FROM contents WHERE id = ?", file.content_id)
        return list(map(Import._make, json.loads(stored)))

    def chunk_terms(self, file: CodeFile) -> list[str]:
        return self._unpack(file, "terms").split("\n")

    def lines(self, file: CodeFile) -> list[str]:
        return self._unpack(file, "text").removesuffix("\n").split("\n")

    def _unpack(self, file: CodeFile, column: str) -> str:
        return zlib.decompress(self.db.value(f"SELECT {column} FROM contents WHERE id = ?", file.content_id)).decode()
