
-- Cursors and batches

CREATE FUNCTION ckpt.namespace_key(namespace jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_namespace_key' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.namespace_key IS 'the catalog key of a commit namespace';

CREATE FUNCTION ckpt.batch_fingerprint(batch jsonb) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_batch_fingerprint' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ckpt.batch_fingerprint IS 'the SHA-256 fingerprint of a commit batch';

CREATE FUNCTION ckpt.batch_check_cursor(batch jsonb, observed jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_batch_check_cursor' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION ckpt.batch_check_cursor IS 'whether a batch may follow the cursor found at the sink: ok, or why not';

CREATE TABLE ckpt.commit_data (
    key            text COLLATE "C" NOT NULL,
    checkpoint_id  numeric NOT NULL,
    predecessor_id numeric NOT NULL,
    fingerprint    bytea NOT NULL,
    entry_count    integer NOT NULL,
    payload_bytes  bigint NOT NULL,
    committed_at   timestamptz NOT NULL,
    PRIMARY KEY (key, checkpoint_id)
);
COMMENT ON TABLE ckpt.commit_data IS 'private: the recorded batches';

-- A row has as many entries of one checkpoint as fit in a page, or one large one. An index entry for each small
-- entry would be half the cost of a commit.
CREATE TABLE ckpt.entry_data (
    key               text COLLATE "C" NOT NULL,
    checkpoint_id     numeric NOT NULL,
    first_participant numeric NOT NULL,
    participant_ids   numeric[] NOT NULL,
    payloads          bytea[] NOT NULL,
    PRIMARY KEY (key, checkpoint_id, first_participant)
) WITH (toast_tuple_target = 8160);
-- Compressing a large batch would hold its key many times longer than writing it does.
ALTER TABLE ckpt.entry_data ALTER payloads SET STORAGE EXTERNAL;
COMMENT ON TABLE ckpt.entry_data IS 'private: the entries of the recorded batches';

CREATE TABLE ckpt.abort_data (
    key           text COLLATE "C" NOT NULL,
    checkpoint_id numeric NOT NULL,
    digest        bytea NOT NULL,
    entry_count   integer NOT NULL,
    aborted_at    timestamptz NOT NULL,
    PRIMARY KEY (key, checkpoint_id)
);
COMMENT ON TABLE ckpt.abort_data IS 'private: the checkpoints that will never commit';

CREATE TABLE ckpt.forgotten_data (
    key        text COLLATE "C" NOT NULL,
    through_id numeric NOT NULL,
    above_id   numeric NOT NULL,
    PRIMARY KEY (key, through_id, above_id)
);
COMMENT ON TABLE ckpt.forgotten_data IS 'private: the ranges of checkpoints whose record a rewind or a drop removed';

CREATE FUNCTION ckpt.cursor_get(key text) RETURNS TABLE (checkpoint_id numeric, fencing_token numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_get' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.cursor_get IS 'the cursor of a key in the statement''s snapshot, or no row';

CREATE FUNCTION ckpt.cursor_advance(key text, expected numeric, checkpoint_id numeric, fencing_token numeric,
                                    digest bytea DEFAULT NULL, timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_cursor_advance' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cursor_advance IS 'moves a cursor forwards from the expected position, or raises';

CREATE PROCEDURE ckpt.cursor_rewind(key text, checkpoint_id numeric, fencing_token numeric DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_rewind' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_rewind IS 'admin: moves a cursor back and forgets the commits above it';

CREATE FUNCTION ckpt.batch_commit(batch jsonb, allow_replay boolean DEFAULT true, timeout interval DEFAULT NULL)
    RETURNS TABLE (checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_batch_commit' LANGUAGE c VOLATILE ROWS 16;
COMMENT ON FUNCTION ckpt.batch_commit IS 'commits a batch and returns the entries that this call committed';

CREATE FUNCTION ckpt.batch_abort(batch jsonb, timeout interval DEFAULT NULL)
    RETURNS TABLE (participant_id numeric, prepared boolean, payload bytea, artifact_intent bytea)
    AS 'MODULE_PATHNAME', 'ckpt_batch_abort' LANGUAGE c VOLATILE ROWS 16;
COMMENT ON FUNCTION ckpt.batch_abort IS 'records that a checkpoint will never commit and returns what to clean up';

CREATE FUNCTION ckpt.commit_outcome(key text, checkpoint_id numeric, timeout interval DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_commit_outcome' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.commit_outcome IS 'did it land: committed, aborted, skipped, absent or unknown';

CREATE VIEW ckpt.cursors WITH (security_barrier) AS
    SELECT key, cursor_id AS checkpoint_id, namespace, cursor_updated_at AS updated_at
    FROM ckpt.key_data
    WHERE cursor_id IS NOT NULL AND ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.cursors IS 'the position of each key that has a cursor';

CREATE VIEW ckpt.commits WITH (security_barrier) AS
    SELECT key, checkpoint_id, predecessor_id, fingerprint, entry_count, payload_bytes, committed_at
    FROM ckpt.commit_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.commits IS 'the recorded batches; each covers (predecessor_id, checkpoint_id]';

CREATE VIEW ckpt.commit_entries WITH (security_barrier) AS
    SELECT e.key, e.checkpoint_id, p.participant_id, e.payloads[p.place] AS payload
    FROM ckpt.entry_data AS e, unnest(e.participant_ids) WITH ORDINALITY AS p (participant_id, place)
    WHERE ckpt.has_access(e.key, 'read');
COMMENT ON VIEW ckpt.commit_entries IS 'the entries of the recorded batches';

CREATE VIEW ckpt.aborts WITH (security_barrier) AS
    SELECT key, checkpoint_id, entry_count, aborted_at
    FROM ckpt.abort_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.aborts IS 'the checkpoints that will never commit';

GRANT SELECT ON ckpt.cursors, ckpt.commits, ckpt.commit_entries, ckpt.aborts TO PUBLIC;

CREATE TABLE ckpt.source_data (
    key    text COLLATE "C" PRIMARY KEY,
    source text NOT NULL
);
COMMENT ON TABLE ckpt.source_data IS 'private: what each key''s positions are positions in';

CREATE FUNCTION ckpt.source_check(key text, source text, fencing_token numeric DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_source_check' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.source_check(text, text, numeric)
    IS 'records what a key''s positions are positions in, and raises KP007 for another source';

CREATE FUNCTION ckpt.cursor_advance_batch(keys text[], expected numeric[], checkpoint_ids numeric[],
                                          fencing_tokens numeric[], timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_cursor_advance_batch' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cursor_advance_batch(text[], numeric[], numeric[], numeric[], interval)
    IS 'moves many cursors forwards, all or none';

CREATE FUNCTION ckpt.commit_range(key text, from_id numeric, to_id numeric)
    RETURNS TABLE (key text, checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_commit_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.commit_range(text, numeric, numeric)
    IS 'the committed entries from one checkpoint to another, both included, in order';
