"""Bringing an index up to date with the files on disk. Work is committed as it goes, so an interrupted run resumes."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from eunoe.code import exclusions, file_roles, languages, listing, tokenizer
from eunoe.code.index import CodeFile, Index
from eunoe.code.listing import Listing
from eunoe.code.outline import Import, Outline, Symbol
from eunoe.store.database import Database
from eunoe.system import file_signature, git
from eunoe.system.progress import Progress

if TYPE_CHECKING:  # the parsers are loaded only when a file has changed
    from eunoe.code.analysis import Analysis, Content

MAX_BYTES = 1 << 30


def refresh(db: Database, root: str, progress: Progress, deadline: float) -> Index:
    """Index the changed files, drop the deleted ones, and return the index. Past the deadline, files are left out."""
    root_id, stored = db.row("SELECT id, listing FROM roots WHERE path = ?", root) or (None, None)
    if root_id is None:
        with db.write(durable=False):
            root_id = db.insert("roots", path=root)
    known = Listing.load(json.loads(stored)) if stored else None
    listed = listing.walk(root, git.find(root), known)
    rows = db.run(f"SELECT {', '.join(CodeFile._fields)} FROM files WHERE root_id = ?", root_id)
    before = {row[0]: CodeFile._make(row) for row in rows}
    kept, changed = _compare(root, listed.paths(), before)
    update = _Update(db, root, root_id, len(changed))
    if changed or len(kept) < len(before) or listed != known:
        with db.write(durable=False):
            db.update("roots", root_id, listing=json.dumps(listed, separators=(",", ":")))
            outdated = [(root_id, path) for path in before.keys() - kept]
            db.run_many("DELETE FROM files WHERE root_id = ? AND path = ?", outdated)
        update.run(changed, progress, deadline)
        if not update.pending:  # a file that is still to be read may need a content that looks unused
            _remove_unused(db)
    files = [*kept.values(), *update.files]
    left_out = {at + name: why for at, folder in listed.folders.items() for name, why in folder.left_out.items()}
    left_out |= {file.path: file.left_out for file in files if file.left_out}
    return Index(db, root, (file for file in files if not file.left_out), left_out, update.parsed, update.pending)


def _remove_unused(db: Database) -> None:
    """Delete from the index the folders that are gone from the disk, and the contents that no file has any more."""
    with db.write(durable=False):
        for id, path in db.run("SELECT id, path FROM roots"):
            if not os.path.isdir(path):
                db.run("DELETE FROM roots WHERE id = ?", id)
        orphans = db.column("SELECT id FROM contents EXCEPT SELECT content_id FROM files")
        for id in orphans:
            stored = db.row("DELETE FROM contents WHERE id = ? RETURNING imports, parts, uses, terms", id)
            parts, uses, terms = (zlib.decompress(each).decode() for each in stored[1:])
            symbols, imports = map(Symbol._make, json.loads(parts)[0]), map(Import._make, json.loads(stored[0]))
            tokens = tokenizer.postings(terms, Outline(list(symbols), list(imports), json.loads(uses)))
            db.run("INSERT INTO postings (postings, rowid, tokens) VALUES ('delete', ?, ?)", id, tokens)
    if orphans:
        db.truncate_wal()


def _compare(root: str, paths: list[str], before: dict[str, CodeFile]) -> tuple[dict[str, CodeFile], list[str]]:
    """Return the unchanged files by path, and the paths of the others."""
    kept, changed, size = {}, [], 0
    now, base = time.time_ns(), os.path.join(root, "")
    for path in paths:
        try:
            status = os.lstat(base + path)
        except OSError:
            changed.append(path)
            continue
        size += status.st_size if status.st_size <= exclusions.MAX_FILE_BYTES else 0
        if (file := before.get(path)) and file.stamp == file_signature.of_stat(status, now) != file_signature.UNSURE:
            kept[path] = file
        else:
            changed.append(path)
    if size > MAX_BYTES:
        raise listing.limit_error(root, "1 GiB")
    return kept, changed


class _Update:
    def __init__(self, db: Database, root: str, root_id: int, pending: int) -> None:
        self._db, self._root, self._root_id = db, root, root_id
        self.files: list[CodeFile] = []
        self.parsed, self.pending = 0, pending
        self._ready: list[CodeFile] = []
        self._parsing: dict[str, list[CodeFile]] = {}  # by digest

    def run(self, paths: list[str], progress: Progress, deadline: float) -> None:
        sources = self._sources(paths, deadline)
        batch: list[Analysis] = []
        if first := next(sources, None):
            from eunoe.code import parallel

            with closing(parallel.analyse(chain([first], sources))) as results:
                for analyses in results:
                    batch += analyses
                    if sum(each.size for each in batch) > 3_000_000:  # each commit costs FTS5 a segment to merge
                        self._store(batch)
                    progress("Indexing files", len(self.files) + len(self._ready) + len(batch), len(paths))
        self._store(batch)

    def _sources(self, paths: list[str], deadline: float) -> Iterator["Content"]:
        """Read files until the deadline, and yield the contents that need parsing. Queue the rest for storing."""
        from _blake2 import blake2b

        role = {path: file_roles.classify(path) for path in paths}
        for path in sorted(paths, key=lambda path: (-file_roles.WEIGHTS[role[path]], path)):  # sources first
            if time.monotonic() > deadline:
                return
            data, signature, left_out = listing.read_file(self._root, path)
            file = CodeFile(path, signature, 0, 0, len(data), _path_terms(path), role[path], left_out)
            if left_out:
                self._ready.append(file)
                continue
            language = found.name if (found := languages.detect(path, data)) else ""
            digest = language + blake2b(data, digest_size=16).hexdigest()
            if digest in self._parsing:
                self._parsing[digest].append(file)
            elif row := self._db.row("SELECT id, length FROM contents WHERE digest = ?", digest):
                self._ready.append(file._replace(content_id=row[0], length=row[1]))
            else:
                from eunoe.code.analysis import Content

                self._parsing[digest] = [file]
                yield Content(digest, language, data)

    def _store(self, analyses: list["Analysis"]) -> None:
        db, files, self._ready = self._db, self._ready, []
        with db.write(durable=False):
            for analysis in analyses:
                id = db.insert("contents", **dict(zip(analysis._fields[:-1], analysis, strict=False)))
                db.run("INSERT INTO postings (rowid, tokens) VALUES (?, ?)", id, analysis.postings)
                for file in self._parsing.pop(analysis.digest):
                    files.append(file._replace(content_id=id, length=analysis.length))
            rows = [(self._root_id, *file) for file in files]
            db.run_many("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.files += files
        self.pending -= len(files)
        self.parsed += len(analyses)
        analyses.clear()


def _path_terms(path: str) -> str:
    """Return the terms of a path's folders, a slash, and those of its name. `index.js` goes by its folder's."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    if folders and stem in languages.INDEX_STEMS:
        stem = folders.pop()
    return f"{tokenizer.tokenize(' '.join(folders))}/{tokenizer.tokenize(stem)}"
