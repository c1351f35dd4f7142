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

-- Each time that an agent was told something. It holds no memory's text, so erasing need not reach it.
CREATE TABLE tellings (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent TEXT NOT NULL,
    told_at REAL NOT NULL,
    reasons TEXT NOT NULL,  -- with spaces between
    subject TEXT NOT NULL,  -- a file or a tool
    bytes INTEGER NOT NULL,
    memories TEXT NOT NULL  -- JSON: each one's number, and whether it came with its text
) STRICT;
CREATE INDEX tellings_of_session ON tellings (session_id);
