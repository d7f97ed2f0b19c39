
-- The state of each pipeline

-- The letters of fence_source and the sign of fence are explained at key_data.
CREATE VIEW ckpt.status WITH (security_barrier) AS
    SELECT k.key, k.holder, l.expires_at AS lease_expires_at,
           coalesce(l.expires_at > clock_timestamp(), false) AS lease_live,
           k.cursor_id AS checkpoint_id,
           CASE WHEN k.has_bookmark THEN k.bookmark_revision END AS bookmark_revision,
           k.chain_length, k.last_write_at, k.last_moved_at,
           s.source, k.fence_source IN ('N', 'O', 'L', 'V') AS paused
    FROM ckpt.key_data AS k
    LEFT JOIN (SELECT key, token, max(expires_at) AS expires_at FROM ckpt.lease_data GROUP BY key, token) AS l
        ON l.key = k.key AND l.token = abs(k.fence) AND k.holder IS NOT NULL
    LEFT JOIN ckpt.source_data AS s ON s.key = k.key
    WHERE k.fence_source NOT IN ('0', '1', '2', '3') AND ckpt.has_access(k.key, 'read'::text);
COMMENT ON VIEW ckpt.status IS 'a row per key: its lease, positions and source, when it last wrote and moved, and whether it is paused';
GRANT SELECT ON ckpt.status TO PUBLIC;
