
-- Positions: sources, many cursors at once, and watermarks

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

CREATE FUNCTION ckpt.watermark_get(key text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_watermark_get' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.watermark_get(text) IS 'the watermark of a key as last committed, or NULL';

CREATE FUNCTION ckpt.watermark_advance(key text, expected jsonb, watermark jsonb, fencing_token numeric,
                                       timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_watermark_advance' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.watermark_advance(text, jsonb, jsonb, numeric, interval)
    IS 'moves a watermark forwards from the expected one, or raises';
