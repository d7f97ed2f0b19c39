
-- Cuts

CREATE FUNCTION ckpt.cut_decode(record_key bytea, record_value bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_cut_decode' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION ckpt.cut_decode IS 'the cut in a barrier record, or NULL where it holds none';

CREATE FUNCTION ckpt.cut_key_decode(record_key bytea) RETURNS TABLE (kind smallint, group_name text, epoch bigint)
    AS 'MODULE_PATHNAME', 'ckpt_cut_key_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION ckpt.cut_key_decode IS 'the fields of a barrier record''s key';

CREATE FUNCTION ckpt.cut_encode(cut jsonb) RETURNS TABLE (record_key bytea, record_value bytea)
    AS 'MODULE_PATHNAME', 'ckpt_cut_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 1;
COMMENT ON FUNCTION ckpt.cut_encode IS 'a cut as the record that a broker writes';

CREATE FUNCTION ckpt.cut_offset(cut jsonb, topic text, partition_id integer) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_cut_offset' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.cut_offset IS 'the offset of a partition in a cut, or NULL';

CREATE FUNCTION ckpt.cut_reached(cut jsonb, topic text, partition_id integer, next_offset bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_cut_reached' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.cut_reached IS 'whether a partition that reads next_offset next has reached a cut';

CREATE FUNCTION ckpt.cut_partitions(cut jsonb) RETURNS TABLE (topic text, partition_id integer, cut_offset bigint)
    AS 'MODULE_PATHNAME', 'ckpt_cut_partitions' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 100;
COMMENT ON FUNCTION ckpt.cut_partitions IS 'the offsets of a cut, by topic and partition';

CREATE FUNCTION ckpt.cut_lag(cut jsonb, positions jsonb)
    RETURNS TABLE (topic text, partition_id integer, cut_offset bigint, next_offset bigint, remaining numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cut_lag' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 100;
COMMENT ON FUNCTION ckpt.cut_lag IS 'how far each partition is behind a cut';

-- A group's name can be longer than an index entry, so its SHA-256 stands in for it.
CREATE TABLE ckpt.cut_data (
    key          text COLLATE "C" NOT NULL,
    group_hash   bytea NOT NULL,
    epoch        bigint NOT NULL,
    complete     boolean NOT NULL,
    group_name   text COLLATE "C" NOT NULL,
    triggered_at timestamptz,
    completed_at timestamptz,
    stored_at    timestamptz NOT NULL,
    cut          jsonb NOT NULL,
    PRIMARY KEY (key, group_hash, epoch)
);
CREATE INDEX cut_data_latest ON ckpt.cut_data (key, group_hash, complete, epoch);
-- The view cuts shows a group's name, and the other indexes have only its hash.
CREATE INDEX cut_data_epoch ON ckpt.cut_data (key, epoch);
COMMENT ON TABLE ckpt.cut_data IS 'private: the stored cuts';

CREATE FUNCTION ckpt.cut_ingest(key text, record_key bytea, record_value bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_cut_ingest' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_ingest IS 'applies one barrier record: stored, replayed, deleted or skipped';

CREATE FUNCTION ckpt.cut_put(key text, cut jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_cut_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_put IS 'stores a cut given as jsonb: stored or replayed';

CREATE FUNCTION ckpt.cut_latest(key text, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_cut_latest' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_latest IS 'the complete cut of a group with the greatest epoch, or NULL';

CREATE VIEW ckpt.cuts WITH (security_barrier) AS
    SELECT key, group_name, epoch, complete, triggered_at, completed_at, cut
    FROM ckpt.cut_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.cuts IS 'the stored cuts, complete and partial';
GRANT SELECT ON ckpt.cuts TO PUBLIC;
