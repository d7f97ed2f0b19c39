-- Claimed items and a (timestamp, id) watermark in plain tables, with native types and no constraint that costs time.

CREATE TABLE baseline.items (
    key        text COLLATE "C",
    item       text COLLATE "C",
    claimed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (key, item)
);

-- The fence stands in the watermark's own row, so that one statement checks it, compares and writes.
CREATE TABLE baseline.watermarks (
    key      text COLLATE "C" PRIMARY KEY,
    fence    bigint NOT NULL,
    mark_at  timestamptz NOT NULL,
    mark_id  bigint NOT NULL,
    revision bigint NOT NULL
) WITH (fillfactor = 70);

CREATE TABLE baseline.watermark_history (
    key        text COLLATE "C",
    revision   bigint,
    mark_at    timestamptz NOT NULL,
    mark_id    bigint NOT NULL,
    written_by text NOT NULL,
    written_at timestamptz NOT NULL,
    PRIMARY KEY (key, revision)
);

CREATE FUNCTION baseline.watermark_advance(moved_key text, expected_at timestamptz, expected_id bigint,
                                           new_at timestamptz, new_id bigint, token bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    new_revision bigint;
BEGIN
    IF (new_at, new_id) <= (expected_at, expected_id) THEN
        RAISE USING ERRCODE = '22023';
    END IF;
    UPDATE baseline.watermarks SET fence = token, mark_at = new_at, mark_id = new_id, revision = revision + 1
    WHERE key = moved_key AND fence <= token AND mark_at = expected_at AND mark_id = expected_id
    RETURNING revision INTO new_revision;
    IF NOT FOUND THEN
        RAISE USING ERRCODE =
            (SELECT CASE WHEN fence > token THEN 'KP001' ELSE 'KP002' END FROM baseline.watermarks WHERE key = moved_key);
    END IF;
    INSERT INTO baseline.watermark_history VALUES (moved_key, new_revision, new_at, new_id, current_user, now());
END $$;
