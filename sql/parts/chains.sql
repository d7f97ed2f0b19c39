
-- Chains

CREATE FUNCTION ckpt.chain_record_decode(metadata bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_record_decode IS 'a segment''s metadata bytes as a normalised chain record';

CREATE FUNCTION ckpt.chain_record_encode(record jsonb) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_record_encode IS 'a chain record as the bytes that its producer writes';

CREATE FUNCTION ckpt.chain_request(stamp jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_request' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_request IS 'the request record for a stamp';

CREATE FUNCTION ckpt.chain_receipt(record jsonb, head bytea, manifest_version_id text DEFAULT NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_receipt' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_receipt IS 'a record completed with its head';

CREATE FUNCTION ckpt.chain_record_next(record jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_next' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_record_next IS 'the stamp that follows a receipt, or NULL';

CREATE FUNCTION ckpt.chain_tip_step(tip internal, start_offset bigint, state text, metadata bytea) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_chain_tip_step' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_tip_step IS 'private: the transition function of chain_tip';

CREATE FUNCTION ckpt.chain_tip_final(tip internal) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_tip_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_tip_final IS 'private: the final function of chain_tip';

CREATE AGGREGATE ckpt.chain_tip(start_offset bigint, state text, metadata bytea) (
    SFUNC = ckpt.chain_tip_step, STYPE = internal, SSPACE = 256, FINALFUNC = ckpt.chain_tip_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE ckpt.chain_tip(bigint, text, bytea) IS 'where the chain of a partition''s segments ends';

CREATE FUNCTION ckpt.chain_next_stamp(tip jsonb, new_epoch uuid) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_next_stamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_next_stamp IS 'the place of the next manifest after a tip, or NULL';

CREATE FUNCTION ckpt.chain_head(prev_head bytea, seq numeric, body bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_chain_head' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_head IS 'SHA-256 of the previous head, the sequence number and the body';

CREATE TABLE ckpt.chain_data (
    key         text COLLATE "C" NOT NULL,
    seq         numeric NOT NULL,
    epoch_id    uuid NOT NULL,
    prev_head   bytea NOT NULL,
    head        bytea NOT NULL,
    body        bytea NOT NULL,
    appended_at timestamptz NOT NULL,
    PRIMARY KEY (key, seq)
);
CREATE INDEX chain_data_link ON ckpt.chain_data (key, prev_head);
COMMENT ON TABLE ckpt.chain_data IS 'private: the entries of every chain';

CREATE FUNCTION ckpt.chain_append(key text, manifest jsonb, kind text DEFAULT NULL,
                                  fencing_token numeric DEFAULT NULL, expected_head bytea DEFAULT NULL)
    RETURNS TABLE (epoch_id uuid, seq numeric, prev_head bytea, head bytea)
    AS 'MODULE_PATHNAME', 'ckpt_chain_append' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_append IS 'adds a manifest to the hash chain of a key';

CREATE FUNCTION ckpt.chain_verify(key text, expected_head bytea DEFAULT NULL)
    RETURNS TABLE (seq numeric, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_chain_verify' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_verify IS 'recomputes a chain; no rows when it is intact';

CREATE FUNCTION ckpt.chain_seal(key text, secret text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_seal' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.chain_seal IS 'the current head of a chain with an HMAC, to keep outside the database';

CREATE FUNCTION ckpt.chain_verify_seal(seal jsonb, secret text) RETURNS TABLE (seq numeric, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_chain_verify_seal' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_verify_seal IS 'checks a seal, then the chain against the sealed head';

-- A security barrier computes its columns before the query's own filter and LIMIT. Parsing bodies above the
-- barrier spares that work for the rows that are not wanted.
CREATE VIEW ckpt.readable_chain_data WITH (security_barrier) AS
    SELECT key, epoch_id, seq, prev_head, head, body, appended_at
    FROM ckpt.chain_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.readable_chain_data IS 'private: the access check under chain_entries';

CREATE VIEW ckpt.chain_entries AS
    SELECT key, epoch_id, seq, prev_head, head, body, convert_from(body, 'UTF8')::jsonb AS manifest, appended_at
    FROM ckpt.readable_chain_data;
COMMENT ON VIEW ckpt.chain_entries IS 'the entries of each chain, with the bytes that were hashed';
GRANT SELECT ON ckpt.chain_entries TO PUBLIC;

-- A view's security barrier keeps conditions on numeric columns from its index. These two take their place.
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
