-- Version 1. Later versions keep these tables and columns, so that old replicas still obey halts.

CREATE TABLE semantic_retry.version (version integer NOT NULL);
INSERT INTO semantic_retry.version VALUES (1);

-- One row for each edit. `made_at` is in microseconds since 1970, and grows with `revision`.
CREATE TABLE semantic_retry.revisions (
    revision bigint PRIMARY KEY,
    made_at bigint NOT NULL,
    author text NOT NULL,
    reason text NOT NULL,
    summary text NOT NULL,
    store text NOT NULL
);

-- The spare room, and no index on what changes, let a replica update its row in place.
CREATE TABLE semantic_retry.replicas (
    id text PRIMARY KEY,
    name text NOT NULL,
    environment text NOT NULL,
    build text NOT NULL,
    -- The revision in force, and the `made_at` of that one and of the latest one that was read.
    revision bigint NOT NULL,
    held_made_at bigint NOT NULL,
    read_made_at bigint NOT NULL,
    fault text,
    report jsonb,
    seen_at timestamptz NOT NULL
) WITH (fillfactor = 50);
