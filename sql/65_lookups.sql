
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
