"""The tables. Migrations are applied in order, and are never edited once released."""

# Derived from the memories, and dropped and filled again by `eunoe index --rebuild`.
DERIVED_TABLES = (
    *("passages", "vocabulary", "languages", "vectors", "unembedded"),
    *(f"passage_terms_{part}" for part in ("data", "idx", "content", "docsize", "config")),
)
DERIVED = """
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so the worker can hold vectors by it
    memory_id INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
) STRICT;
CREATE INDEX passages_of_memory ON passages (memory_id);

-- Terms arrive folded and stemmed. The table keeps them, so a row can be removed whatever made its terms.
CREATE VIRTUAL TABLE passage_terms USING fts5 (terms, tokenize = 'ascii');
INSERT INTO passage_terms (passage_terms, rank) VALUES ('secure-delete', 1);

CREATE TABLE vocabulary (word TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;  -- what a typo may be repaired to
CREATE TABLE languages (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE vectors (passage_id INTEGER PRIMARY KEY, vector BLOB NOT NULL) STRICT;
CREATE TABLE unembedded (passage_id INTEGER PRIMARY KEY) STRICT;
"""

_FIRST = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO meta VALUES ('device', lower(hex(randomblob(16))));

CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE
) STRICT;
CREATE TABLE aliases (
    alias TEXT NOT NULL,  -- remote:…, root:…, or the name:… and uid:… that it had before
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    PRIMARY KEY (alias, project_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE folders (
    path TEXT PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    stamp TEXT NOT NULL,  -- what it was identified by, so that a change is noticed
    witness TEXT NOT NULL,
    chosen INTEGER NOT NULL DEFAULT 0  -- the user named its project
) STRICT, WITHOUT ROWID;

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    -- From here to deleted_at: the current version's, copied for filters.
    version_id INTEGER NOT NULL DEFAULT 0,
    project_id INTEGER REFERENCES projects,  -- null for global and personal memories
    reach INTEGER NOT NULL AS (coalesce(project_id, 0)) STORED,
    scope TEXT NOT NULL,
    type TEXT NOT NULL,
    topic_key TEXT,
    digest TEXT NOT NULL,  -- of the title and content
    updated_at REAL NOT NULL,
    deleted_at REAL,
    superseded_by INTEGER,  -- the live end of its chain of `supersedes` verdicts
    pinned INTEGER NOT NULL DEFAULT 0,
    review_at REAL,
    reviewed_at REAL,  -- when it was last confirmed, which is what its anchors then date from
    anchored INTEGER NOT NULL DEFAULT 0,  -- its text has been searched for what it cites
    unpaired INTEGER NOT NULL DEFAULT 0,  -- still to be compared with the others by meaning
    created_at REAL NOT NULL,
    source_id TEXT,
    session_id TEXT,
    host TEXT,
    worktree TEXT,
    branch TEXT,
    commit_id TEXT,
    subfolder TEXT
) STRICT;
CREATE INDEX memories_by_time ON memories (reach, deleted_at, superseded_by, updated_at);
CREATE INDEX memories_by_type ON memories (reach, type, deleted_at, superseded_by, updated_at);
CREATE INDEX memories_by_digest ON memories (digest);
CREATE INDEX memories_by_topic ON memories (topic_key) WHERE topic_key IS NOT NULL;
CREATE INDEX memories_by_session ON memories (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX memories_by_subfolder ON memories (subfolder) WHERE subfolder IS NOT NULL;
CREATE INDEX memories_pinned ON memories (reach, pinned, deleted_at, superseded_by, updated_at) WHERE pinned = 1;
CREATE INDEX memories_unpaired ON memories (unpaired) WHERE unpaired;
CREATE INDEX memories_to_anchor ON memories (project_id) WHERE NOT anchored AND deleted_at IS NULL;

CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    parents TEXT NOT NULL,  -- uids, with spaces between
    action TEXT NOT NULL,
    origin TEXT NOT NULL,  -- of the text
    session_id TEXT,
    created_at REAL NOT NULL,
    project_uid TEXT,
    scope TEXT NOT NULL,
    type TEXT NOT NULL,
    topic_key TEXT,
    deleted INTEGER NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL
) STRICT;
CREATE INDEX versions_of_memory ON versions (memory_id);

CREATE TABLE relations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    from_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,  -- the newer one, or the one that supersedes
    to_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    reason TEXT,
    evidence TEXT,
    confidence REAL,
    judged_by TEXT,
    asked INTEGER NOT NULL DEFAULT 0,  -- briefings that have put it to an agent
    updated_at REAL NOT NULL,
    CHECK (from_id != to_id)
) STRICT;
CREATE UNIQUE INDEX relations_pair ON relations (min(from_id, to_id), max(from_id, to_id));
CREATE INDEX relations_from ON relations (from_id);
CREATE INDEX relations_to ON relations (to_id);
CREATE INDEX relations_by_verdict ON relations (verdict);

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

-- Which memory an imported file became, so that it is known again once edited or moved. It outlives an erasure.
CREATE TABLE imported (
    sign TEXT PRIMARY KEY,  -- a digest of its path or of its text
    memory_uid TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    device TEXT NOT NULL,
    stream TEXT NOT NULL,
    number INTEGER NOT NULL,
    format INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,  -- the uid of a memory, a relation or a project
    version_id INTEGER,
    UNIQUE (device, stream, number)
) STRICT;
CREATE INDEX changes_of_subject ON changes (subject);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    project_id INTEGER REFERENCES projects ON DELETE SET NULL,
    host TEXT NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT NOT NULL,
    started_at REAL NOT NULL,
    active_at REAL NOT NULL,
    ended_at REAL,
    settled_at REAL NOT NULL,  -- its start, last save or last reminder
    steps INTEGER NOT NULL DEFAULT 0,  -- prompts and tool calls since then
    request TEXT,
    requested_at REAL,
    answer TEXT
) STRICT;
CREATE INDEX sessions_by_time ON sessions (project_id, active_at);
CREATE TABLE edits (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    edited_at REAL NOT NULL,
    PRIMARY KEY (session_id, path)
) STRICT, WITHOUT ROWID;
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    created_at REAL NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX prompts_of_session ON prompts (session_id);

-- Each agent at work in a session (the main one is ''), and what it has been shown.
CREATE TABLE listeners (
    session_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    last_event TEXT NOT NULL,  -- a digest
    last_at REAL NOT NULL,
    working INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent)
) STRICT, WITHOUT ROWID;
CREATE TABLE shown (
    session_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    memory_id INTEGER NOT NULL,
    state TEXT NOT NULL,  -- of the memory at the time
    with_text INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent, memory_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE occasions (  -- what has been spoken of once and is not to be again: a file, an error, a drift
    session_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (session_id, agent, digest)
) STRICT, WITHOUT ROWID;
"""

MIGRATIONS = [_FIRST + DERIVED]
