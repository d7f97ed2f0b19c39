
-- Ingest: raw JSON records into a table, with the bad ones set aside

CREATE TABLE ckpt.reject_data (
    key         text COLLATE "C" NOT NULL, -- or a prefix
    reject_id   bigint NOT NULL,
    handle      text COLLATE "C",          -- the origin; for one too long to index, a tab and its hash
    long_origin text COLLATE "C",          -- and then the origin is here
    digest      bytea NOT NULL,            -- of the record; empty for NULL
    sqlstate    text NOT NULL,
    message     text NOT NULL,
    record      bytea,
    rejected_at timestamptz NOT NULL,
    PRIMARY KEY (key, reject_id)
);
CREATE INDEX reject_data_origin ON ckpt.reject_data (key, handle, digest);
COMMENT ON TABLE ckpt.reject_data IS 'private: the records that were set aside';

CREATE FUNCTION ckpt.ingest(key text, target regclass, records bytea[], origins text[] DEFAULT NULL,
                            doc_column text DEFAULT NULL, on_conflict text DEFAULT 'reject',
                            extra_fields text DEFAULT 'reject', max_rejects bigint DEFAULT 0)
    RETURNS TABLE (loaded bigint, rejected bigint)
    AS 'MODULE_PATHNAME', 'ckpt_ingest' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.ingest(text, regclass, bytea[], text[], text, text, text, bigint)
    IS 'loads JSON records into a table, and sets up to max_rejects bad ones aside';

CREATE FUNCTION ckpt.ingest_lines(key text, target regclass, lines bytea, origin text DEFAULT NULL,
                                  first_line bigint DEFAULT 1, doc_column text DEFAULT NULL,
                                  on_conflict text DEFAULT 'reject', extra_fields text DEFAULT 'reject',
                                  max_rejects bigint DEFAULT 0)
    RETURNS TABLE (loaded bigint, rejected bigint)
    AS 'MODULE_PATHNAME', 'ckpt_ingest_lines' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.ingest_lines(text, regclass, bytea, text, bigint, text, text, text, bigint)
    IS 'ingest for JSON Lines';

CREATE FUNCTION ckpt.reject_put(key text, origin text, record bytea, sqlstate text, message text) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_reject_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.reject_put(text, text, bytea, text, text)
    IS 'sets a record aside, for a worker that does its own writes';

CREATE FUNCTION ckpt.reject_remove(key text, reject_ids bigint[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_reject_remove' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.reject_remove(text, bigint[]) IS 'admin: removes all of these rejects or none, and says how many';

CREATE VIEW ckpt.rejects WITH (security_barrier) AS
    SELECT key, reject_id, coalesce(long_origin, handle) AS origin, sqlstate,
           CASE WHEN ckpt.has_access(key, 'write'::text) THEN message END AS message,
           CASE WHEN ckpt.has_access(key, 'write'::text) THEN record END AS record,
           rejected_at
    FROM ckpt.reject_data
    WHERE ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.rejects IS 'the records that were set aside, and why';
GRANT SELECT ON ckpt.rejects TO PUBLIC;
