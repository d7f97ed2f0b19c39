
-- Lookups: reads whose cost follows their answer, however long the key's history is
--
-- A view's security barrier keeps conditions on numeric columns from its index. These functions take their place.

CREATE FUNCTION ckpt.chain_last(key text)
    RETURNS TABLE (key text, epoch_id uuid, seq numeric, prev_head bytea, head bytea, body bytea, manifest jsonb,
                   appended_at timestamptz)
    AS 'MODULE_PATHNAME', 'ckpt_chain_last' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_last(text) IS 'the newest entry of a chain, or no row';

CREATE FUNCTION ckpt.chain_range(key text, from_seq numeric, to_seq numeric)
    RETURNS TABLE (key text, epoch_id uuid, seq numeric, prev_head bytea, head bytea, body bytea, manifest jsonb,
                   appended_at timestamptz)
    AS 'MODULE_PATHNAME', 'ckpt_chain_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.chain_range(text, numeric, numeric)
    IS 'the entries of a chain from one seq to another, both included, in order';

CREATE FUNCTION ckpt.commit_range(key text, from_id numeric, to_id numeric)
    RETURNS TABLE (key text, checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_commit_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.commit_range(text, numeric, numeric)
    IS 'the committed entries from one checkpoint to another, both included, in order';

-- With a plain join the planner may read every revision of a key to find the current one. OFFSET makes it look
-- up each key's revision by itself.
CREATE OR REPLACE VIEW ckpt.bookmarks WITH (security_barrier) AS
    SELECT k.key, b.owner, b.schema_version,
           CASE WHEN b.enveloped THEN b.stored -> 'data' ELSE b.stored END AS data,
           b.stored, b.revision, b.written_at AS updated_at
    FROM ckpt.key_data AS k
    CROSS JOIN LATERAL (SELECT owner, schema_version, enveloped, stored, revision, written_at
                        FROM ckpt.bookmark_data WHERE key = k.key AND revision = k.bookmark_revision OFFSET 0) AS b
    WHERE k.has_bookmark AND ckpt.has_access(k.key, 'read');
COMMENT ON VIEW ckpt.bookmarks IS 'the current bookmark of each key, as it was written';

-- The view cuts shows a group's name, and the other indexes have only its hash.
CREATE INDEX cut_data_epoch ON ckpt.cut_data (key, epoch);
