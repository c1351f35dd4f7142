-- How far each session has been reflected on. What was said stays in the host's transcript.
CREATE TABLE conversations (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    transcript TEXT NOT NULL DEFAULT '',
    bookmark TEXT NOT NULL DEFAULT '{}',  -- JSON
    moves INTEGER NOT NULL DEFAULT 0,  -- of the bookmark: a run commits only if no other has since it read
    steps INTEGER NOT NULL DEFAULT 0,  -- since it was last due
    reason TEXT,  -- why it is in the inbox: steps, compaction, end or failure
    waiting_at REAL,  -- when that last happened
    read_at REAL NOT NULL DEFAULT 0,
    dropped_at REAL NOT NULL DEFAULT 0,  -- what was said until then is not to be read
    failures INTEGER NOT NULL DEFAULT 0  -- unusable answers in a row
) STRICT, WITHOUT ROWID;
CREATE INDEX conversations_open ON conversations (waiting_at) WHERE reason IS NOT NULL OR steps > 0;

-- The turns that have been read. Forks and some hosts write a turn again.
CREATE TABLE reflected (
    mark TEXT PRIMARY KEY,
    read_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- One request to a model. It outlives its session, so that forgetting gives back no tokens.
CREATE TABLE reflections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT REFERENCES sessions ON DELETE SET NULL,
    started_at REAL NOT NULL,
    model TEXT NOT NULL,  -- '' when triggers did the work
    turns INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,  -- estimates, until the model has answered
    output_tokens INTEGER NOT NULL,
    outcome TEXT NOT NULL,  -- running, done, dry run, failed or undone
    failure TEXT
) STRICT;
CREATE INDEX reflections_of_session ON reflections (session_id);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    reflection_id INTEGER NOT NULL REFERENCES reflections ON DELETE CASCADE,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    created_at REAL NOT NULL,
    state TEXT NOT NULL,  -- waiting, writing (a file), applied, refused, rejected or undone
    why TEXT NOT NULL,  -- it waits, or was refused
    speaker TEXT NOT NULL,  -- of its quote
    edit TEXT,  -- JSON; null once erased
    memories TEXT NOT NULL,  -- JSON: the digest that each one it touches had when last seen, by number
    undoing TEXT NOT NULL DEFAULT '{}'  -- JSON, with no text
) STRICT;
CREATE INDEX proposals_of_reflection ON proposals (reflection_id);
CREATE INDEX proposals_of_session ON proposals (session_id);
