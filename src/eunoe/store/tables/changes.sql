CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    stream TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,  -- the uid of a memory, a relation, a project or a file
    version_id INTEGER,
    count INTEGER NOT NULL DEFAULT 0,  -- one more than that of the value which it replaced
    value TEXT,  -- JSON
    author TEXT,  -- the teammate who made the change
    held INTEGER NOT NULL DEFAULT 0,  -- a bit for each channel that it has been read from
    waiting INTEGER NOT NULL DEFAULT 0  -- it has arrived, and the other tables do not show all of it yet
) STRICT;
CREATE INDEX changes_of_subject ON changes (subject);
CREATE INDEX changes_waiting ON changes (kind) WHERE waiting;

-- How far sync has got with each remote. It is in the store so that it goes back with a restore.
CREATE TABLE channels (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    terms TEXT NOT NULL,  -- a digest of what decides which records travel
    position TEXT NOT NULL,  -- the transport's own note of what has been read
    sent INTEGER NOT NULL,  -- the last change that was offered
    to_scrub INTEGER NOT NULL,  -- the remote may hold text that is erased
    synced_at REAL
) STRICT;
-- Records that could not be taken in. Their text stays on the remote only.
CREATE TABLE set_aside (
    channel_id INTEGER NOT NULL REFERENCES channels ON DELETE CASCADE,
    digest TEXT NOT NULL,
    source TEXT NOT NULL,
    cause TEXT NOT NULL,
    is_newer INTEGER NOT NULL,  -- its format is, so it is read again after an upgrade
    PRIMARY KEY (channel_id, digest)
) STRICT, WITHOUT ROWID;
