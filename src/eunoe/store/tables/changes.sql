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
