
-- Manifests

-- A row stays until its key is dropped, so that a retired id is never used again.
CREATE TABLE ckpt.manifest_data (
    key         text COLLATE "C" NOT NULL,
    handle      text COLLATE "C" NOT NULL, -- the id; for one too long to index, a tab and its hash
    seq         bigint NOT NULL,
    parent_seq  bigint,                    -- NULL again once this one is retired
    standing    text COLLATE "C" NOT NULL, -- proven (sound and verified), sound (and not verified), unsound or retired
    stored_at   timestamptz NOT NULL,
    long_id     text COLLATE "C",          -- where the handle is a hash
    parent_id   text COLLATE "C",
    kind        text,
    fingerprint bytea NOT NULL,
    holds_token boolean NOT NULL,
    ok          boolean,                   -- these three are of the report that counts
    tested_at   timestamptz,
    detail      text,
    retired_at  timestamptz,
    other_time  timestamptz,               -- when it was taken, unless that is stored_at, as for all rows of older dumps
    taken_at    timestamptz GENERATED ALWAYS AS (coalesce(other_time, stored_at)) STORED,
    tags        jsonb,
    files_key   text COLLATE "C",          -- NULL if none was given
    file_list   bigint,                    -- in file_list_data; NULL if it does not name its files
    PRIMARY KEY (key, handle)
);
CREATE INDEX manifest_data_seq ON ckpt.manifest_data (key, seq);
CREATE INDEX manifest_data_standing ON ckpt.manifest_data (key, standing, seq);
CREATE INDEX manifest_data_taken ON ckpt.manifest_data (key, standing, taken_at, seq);
CREATE INDEX manifest_data_children ON ckpt.manifest_data (parent_seq, key) WHERE parent_seq IS NOT NULL;
COMMENT ON TABLE ckpt.manifest_data IS 'private: every manifest that was stored, its parent and its test restore';

-- Documents are apart, so that a report does not copy one, and so that prune only ever deletes rows.
CREATE TABLE ckpt.manifest_doc_data (
    key        text COLLATE "C" NOT NULL,
    seq        bigint NOT NULL,
    retired_at timestamptz, -- as in manifest_data, for prune
    doc        jsonb NOT NULL,
    PRIMARY KEY (key, seq)
);
CREATE INDEX manifest_doc_data_retired ON ckpt.manifest_doc_data (retired_at, seq) WHERE retired_at IS NOT NULL;
COMMENT ON TABLE ckpt.manifest_doc_data IS 'private: the documents of manifests, until prune removes them';

CREATE TABLE ckpt.hold_data (
    key     text COLLATE "C" NOT NULL,
    seq     bigint NOT NULL,
    handle  text COLLATE "C" NOT NULL, -- of the reason
    reason  text NOT NULL,
    held_at timestamptz NOT NULL,
    until   timestamptz NOT NULL,      -- infinity for no end
    PRIMARY KEY (key, seq, handle)
);
COMMENT ON TABLE ckpt.hold_data IS 'private: the holds on manifests that are not retired, also those that have run out';

CREATE FUNCTION ckpt.manifest_put(key text, manifest_id text, doc jsonb, kind text DEFAULT NULL,
                                  fencing_token numeric DEFAULT NULL, parent_id text DEFAULT NULL,
                                  taken_at timestamptz DEFAULT NULL, files text[] DEFAULT NULL,
                                  files_key text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_manifest_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_put(text, text, jsonb, text, numeric, text, timestamptz, text[], text)
    IS 'validates and stores the manifest of a backup or checkpoint: stored or replayed';

CREATE FUNCTION ckpt.manifest_report(key text, manifest_id text, ok boolean, tested_at timestamptz,
                                     detail text DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_report' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_report(text, text, boolean, timestamptz, text)
    IS 'records the outcome of a test restore; the latest test counts';

CREATE FUNCTION ckpt.manifest_tag(key text, manifest_id text, tags jsonb) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_tag' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_tag(text, text, jsonb) IS 'merges an object into a manifest''s tags; null removes one';

CREATE FUNCTION ckpt.manifest_latest(key text, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_latest' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.manifest_latest(text, boolean) IS 'the newest sound manifest, verified by default, or no row';

CREATE FUNCTION ckpt.manifest_at(key text, at timestamptz, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_at' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.manifest_at(text, timestamptz, boolean) IS 'as manifest_latest, among those taken by that time';

CREATE FUNCTION ckpt.manifest_lineage(key text, manifest_id text) RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_lineage' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION ckpt.manifest_lineage(text, text) IS 'the manifests that a restore of this one needs, base first';

-- With a branch for each form of handle, a condition on manifest_id reaches the primary key. A branch without a WHERE
-- of its own needs no step in the plan. The planner leaves the join out of a query that does not read doc.
CREATE VIEW ckpt.manifests WITH (security_barrier) AS
    SELECT m.key, manifest_id, m.seq, kind, parent_id,
           -- Tokens are small numbers, so a reader could try them all against the fingerprint.
           CASE WHEN NOT holds_token OR ckpt.has_access(m.key, 'write'::text) THEN fingerprint END AS fingerprint,
           CASE WHEN m.retired_at IS NOT NULL THEN 'retired' WHEN NOT ok THEN 'failed'
                WHEN standing = 'unsound' THEN 'unsound' WHEN ok THEN 'verified' ELSE 'stored' END AS state,
           stored_at, tested_at AS reported_at, detail, m.retired_at,
           CASE WHEN holds_token THEN ckpt.redact(d.doc) ELSE d.doc END AS doc,
           taken_at, coalesce(ckpt.redact(tags), '{}') AS tags,
           EXISTS (SELECT FROM ckpt.hold_data WHERE key = m.key AND seq = m.seq AND until > statement_timestamp()) AS held,
           standing IN ('proven', 'sound') AS sound
    FROM (SELECT key, handle AS manifest_id, seq, standing, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at, taken_at, tags, handle >= ' ' AS fits_branch
          FROM ckpt.manifest_data
          UNION ALL
          SELECT key, long_id, seq, standing, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at, taken_at, tags, handle < ' '
          FROM ckpt.manifest_data) AS m
    LEFT JOIN ckpt.manifest_doc_data AS d ON d.key = m.key AND d.seq = m.seq
    WHERE fits_branch AND ckpt.has_access(m.key, 'read'::text);
COMMENT ON VIEW ckpt.manifests IS 'the manifests, retired ones too, with any token in their documents redacted';
GRANT SELECT ON ckpt.manifests TO PUBLIC;
