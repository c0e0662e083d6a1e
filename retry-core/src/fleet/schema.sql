-- Version 1. Later versions keep all of this, so that old replicas still obey halts.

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

-- Saves a replica's row, and returns the latest revision. A `report` that is NULL stays as it was.
-- As a function, it is one statement that never waits long for a lock. It has the caller's rights.
CREATE FUNCTION semantic_retry.check_in(
    id text, name text, environment text, build text,
    revision bigint, held_made_at bigint, read_made_at bigint, fault text, report jsonb
) RETURNS TABLE (has_report boolean, revision bigint, made_at bigint)
LANGUAGE sql SET lock_timeout = '1s' AS $body$
    WITH saved AS (
        INSERT INTO semantic_retry.replicas AS kept VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, now())
        ON CONFLICT (id) DO UPDATE SET
            revision = excluded.revision, held_made_at = excluded.held_made_at,
            read_made_at = excluded.read_made_at, fault = excluded.fault,
            report = coalesce(excluded.report, kept.report), seen_at = excluded.seen_at
        RETURNING kept.report IS NOT NULL AS has_report
    ), latest AS (
        SELECT made.revision, made.made_at FROM semantic_retry.revisions made ORDER BY 1 DESC LIMIT 1
    )
    SELECT saved.has_report, coalesce(latest.revision, 0), coalesce(latest.made_at, 0)
    FROM saved LEFT JOIN latest ON true
$body$;
GRANT EXECUTE ON FUNCTION semantic_retry.check_in TO PUBLIC;
