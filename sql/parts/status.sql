
-- The state of each pipeline

-- A report waits for no one, so a fact can have several rows, as a lease can. The latest counts.
CREATE TABLE ckpt.health_data (
    key        text COLLATE "C" NOT NULL,
    fact       text COLLATE "C" NOT NULL, -- end, error or claim
    slot       bigint NOT NULL,
    noted_at   timestamptz NOT NULL,
    source_end numeric,
    error      text,
    PRIMARY KEY (key, fact, slot)
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.health_data IS 'private: what workers report, and when a claim without a token was last won';

CREATE FUNCTION ckpt.status_report(key text, fencing_token numeric DEFAULT NULL, source_end numeric DEFAULT NULL,
                                   error text DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_status_report' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.status_report(text, numeric, numeric, text)
    IS 'records where the source ends, or the worker''s last error; never waits for a write';

-- The letters of fence_source and the sign of fence are explained at key_data. Every join is lateral, so that a
-- filter on a few keys reads only their rows. A key is looked up among the pauses once for each length that they have.
-- As a subquery, pause_lengths would be costed for each key, which brings on JIT.
CREATE VIEW ckpt.status WITH (security_barrier) AS
    WITH pause AS NOT MATERIALIZED (
        SELECT prefix, regexp_replace(prefix, '(?<=[A-Za-z0-9])$', '/') AS start FROM ckpt.pause_data),
    pause_lengths AS MATERIALIZED (SELECT array_agg(DISTINCT length(start)) AS lengths FROM pause)
    SELECT k.key, k.holder, l.expires_at AS lease_expires_at, l.live AS lease_live,
           k.cursor_id AS checkpoint_id,
           CASE WHEN k.has_bookmark THEN k.bookmark_revision END AS bookmark_revision,
           k.chain_length, k.last_write_at, greatest(k.last_moved_at, h.claimed_at) AS last_moved_at,
           (SELECT source FROM ckpt.source_data WHERE key = k.key) AS source, p.paused,
           CASE WHEN k.has_bookmark THEN
               (SELECT stored -> 'data' FROM ckpt.bookmark_data
                WHERE key = k.key AND revision = k.bookmark_revision AND owner = 'ckpt.watermark' AND enveloped)
           END AS watermark,
           h.source_end,
           h.source_end - least(coalesce(k.cursor_id, 0), h.source_end) AS lag,
           CASE WHEN h.failed_at IS NOT NULL AND ckpt.has_access(k.key, 'write'::text) THEN
               (SELECT error FROM ckpt.health_data WHERE key = k.key AND fact = 'error' ORDER BY noted_at DESC LIMIT 1)
           END AS last_error,
           h.failed_at AS last_error_at,
           CASE WHEN p.paused THEN 'paused'
                WHEN h.failed_at > coalesce(greatest(k.last_moved_at, h.claimed_at), '-infinity') THEN 'failing'
                WHEN l.live THEN 'running'
                WHEN k.holder IS NOT NULL THEN 'lapsed'
                ELSE 'stopped' END AS state
    FROM ckpt.key_data AS k
    LEFT JOIN LATERAL (
        SELECT max(expires_at) AS expires_at,
               coalesce(max(expires_at) > clock_timestamp()
                        AND abs(k.fence) % 281474976710656 >= (SELECT ckpt.least_live_serial()), false) AS live
        FROM ckpt.lease_data WHERE key = k.key AND token = abs(k.fence) AND k.holder IS NOT NULL) AS l ON true
    LEFT JOIN LATERAL (
        SELECT max(noted_at) FILTER (WHERE fact = 'claim') AS claimed_at,
               max(noted_at) FILTER (WHERE fact = 'error') AS failed_at,
               (max(ARRAY[extract(epoch FROM noted_at), source_end]) FILTER (WHERE fact = 'end'))[2] AS source_end
        FROM ckpt.health_data WHERE key = k.key) AS h ON true
    CROSS JOIN LATERAL (
        SELECT k.fence_source IN ('N', 'O', 'L', 'V')
               OR EXISTS (SELECT FROM ckpt.pause_data)
                  AND ((SELECT jsonb_object_agg(prefix, true) FROM pause) ? k.key
                       OR (SELECT jsonb_object_agg(start, true) FROM pause)
                          ?| ARRAY(SELECT left(k.key, unnest(lengths)) FROM pause_lengths))
        ) AS p (paused)
    WHERE k.fence_source NOT IN ('0', '1', '2', '3') AND ckpt.has_access(k.key, 'read'::text);
COMMENT ON VIEW ckpt.status IS 'a row per key: its lease, positions and source, how far behind it is, and its state';
GRANT SELECT ON ckpt.status TO PUBLIC;
