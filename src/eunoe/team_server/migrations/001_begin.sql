CREATE TABLE users (
    name text PRIMARY KEY,  -- never removed, so that nobody inherits another's memories
    is_service boolean NOT NULL,
    is_disabled boolean NOT NULL DEFAULT false
);
CREATE TABLE tokens (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    "user" text NOT NULL REFERENCES users,
    label text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    revoked_at timestamptz
);
CREATE TABLE sessions (
    hash bytea PRIMARY KEY,
    token_id integer NOT NULL REFERENCES tokens,
    expires_at timestamptz NOT NULL
);
-- Each token's requests in its present minute. Not logged, so a request that only reads waits for no disk.
CREATE UNLOGGED TABLE usage (
    token_id integer PRIMARY KEY,
    since timestamptz NOT NULL,
    requests integer NOT NULL
);
CREATE TABLE projects (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    stream text NOT NULL UNIQUE,
    aliases text[] NOT NULL DEFAULT '{}',
    is_paused boolean NOT NULL DEFAULT false,
    head bigint NOT NULL DEFAULT 0,  -- the number of its last record
    stamp text  -- of the push that brought that
);
CREATE TABLE grants (
    "user" text REFERENCES users,
    project_id integer REFERENCES projects ON DELETE CASCADE,
    may_write boolean NOT NULL,
    PRIMARY KEY ("user", project_id)
);
CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    project text,
    detail text NOT NULL  -- names, ids and counts, and never a memory's text
);

-- A number is drawn only while the project's row is locked, so within a project numbers commit in their order.
CREATE SEQUENCE numbers CACHE 1;
CREATE TABLE records (
    project_id integer REFERENCES projects ON DELETE CASCADE,
    number bigint,
    memory text COLLATE "C" NOT NULL,
    other text COLLATE "C",  -- a verdict's second memory
    sender text NOT NULL,
    author text NOT NULL,  -- of its words
    line text NOT NULL,
    PRIMARY KEY (project_id, number)
);
CREATE INDEX records_of_memory ON records (memory);
CREATE INDEX records_of_other ON records (other) WHERE other IS NOT NULL;
CREATE TABLE pushes (
    project_id integer REFERENCES projects ON DELETE CASCADE,
    head bigint,
    stamp text NOT NULL,
    PRIMARY KEY (project_id, head)
);
-- Only for a memory that has an owner. An erased one keeps its row.
CREATE TABLE owners (
    project_id integer REFERENCES projects ON DELETE CASCADE,
    memory text COLLATE "C",
    owner text NOT NULL,
    PRIMARY KEY (memory, project_id)
);

-- What the merge rule makes of the records, for the dashboard. Deleted memories are not here.
CREATE TABLE memories (
    project_id integer REFERENCES projects ON DELETE CASCADE,
    uid text COLLATE "C",
    title text NOT NULL,
    content text NOT NULL,
    type text NOT NULL,
    topic_key text,
    author text NOT NULL,
    branch text,
    created_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    title_terms text[] COLLATE "C" NOT NULL,
    terms text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (uid, project_id)
);
CREATE INDEX memories_by_date ON memories (project_id, updated_at DESC, uid);
CREATE INDEX memories_by_term ON memories USING gin (terms);
CREATE TABLE verdicts (
    project_id integer REFERENCES projects ON DELETE CASCADE,
    number bigint,
    memory text COLLATE "C" NOT NULL,
    other text COLLATE "C" NOT NULL,
    verdict text NOT NULL,
    PRIMARY KEY (project_id, number),
    FOREIGN KEY (project_id, number) REFERENCES records ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX verdicts_of_memory ON verdicts (memory);
CREATE INDEX verdicts_of_other ON verdicts (other);

-- The planner's statistics keep samples of a column, which would outlive an erasure.
ALTER TABLE records ALTER line SET STATISTICS 0;
ALTER TABLE memories ALTER title SET STATISTICS 0, ALTER content SET STATISTICS 0, ALTER topic_key SET STATISTICS 0,
    ALTER branch SET STATISTICS 0, ALTER title_terms SET STATISTICS 0, ALTER terms SET STATISTICS 0;
