-- What a memory cites, as it was then. Not derived: code that was never committed is nowhere else.
CREATE TABLE anchors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    made_at REAL NOT NULL,
    branch TEXT NOT NULL,
    worktree TEXT NOT NULL,
    file_name TEXT NOT NULL,  -- the last part of the path, which most moves keep
    kind TEXT NOT NULL,
    cites TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    was TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    others TEXT NOT NULL
) STRICT;
CREATE INDEX anchors_of_memory ON anchors (memory_id, kind, path, cites);
CREATE INDEX anchors_by_file ON anchors (file_name, path, kind, memory_id);
CREATE TRIGGER memory_is_rewritten AFTER UPDATE OF updated_at, reviewed_at ON memories
WHEN (new.updated_at, new.reviewed_at) IS NOT (old.updated_at, old.reviewed_at)
BEGIN
    DELETE FROM anchors WHERE memory_id = new.id;
    UPDATE memories SET anchored = 0 WHERE id = new.id;
END;
-- The last verdict on an anchor in each checkout, with what it rests on.
CREATE TABLE findings (
    anchor_id INTEGER NOT NULL REFERENCES anchors ON DELETE CASCADE,
    root TEXT NOT NULL,
    state TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    stamps TEXT NOT NULL,  -- of the files that were read
    branch TEXT NOT NULL,
    head TEXT NOT NULL,
    tree TEXT NOT NULL,  -- a digest of all that is uncommitted, if the verdict came from a search of the whole tree
    UNIQUE (anchor_id, root)
) STRICT;
CREATE INDEX findings_moved ON findings (path) WHERE state != 'fresh';
