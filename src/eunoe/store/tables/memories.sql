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
    heads TEXT,  -- after a sync: the uids of the versions that the next one follows, with spaces between
    pinned INTEGER NOT NULL DEFAULT 0,
    muted INTEGER NOT NULL DEFAULT 0,  -- it is not offered to an agent unasked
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
CREATE INDEX memories_muted ON memories (reach, muted, deleted_at, superseded_by, updated_at) WHERE muted = 1;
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
    author TEXT,  -- of the text, if that is a teammate
    made_by TEXT,  -- the teammate who made this version
    updated_at REAL,  -- this and the next are the memory's, as this version left them
    review_at REAL,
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

-- Which memory an imported file became, so that it is known again once edited or moved. It outlives an erasure.
CREATE TABLE imported (
    sign TEXT PRIMARY KEY,  -- a digest of its path or of its text
    memory_uid TEXT NOT NULL
) STRICT, WITHOUT ROWID;
