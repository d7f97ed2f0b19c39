
-- For alerts: the keys that keep backups, also where all of those are retired.

-- Each list of keys steps through an index from one key to the next, so its cost does not grow with a key's backups.
CREATE VIEW ckpt.backup_status WITH (security_barrier) AS
    WITH RECURSIVE with_manifests (key) AS (
        SELECT min(key) FROM ckpt.manifest_data
        UNION ALL
        SELECT (SELECT min(key) FROM ckpt.manifest_data WHERE key > k.key) FROM with_manifests AS k WHERE key IS NOT NULL
    ), with_sets (key) AS (
        SELECT least((SELECT min(key) FROM ckpt.set_data), (SELECT min(key) FROM ckpt.retired_set_data))
        UNION ALL
        SELECT least((SELECT min(key) FROM ckpt.set_data WHERE key > k.key),
                     (SELECT min(key) FROM ckpt.retired_set_data WHERE key > k.key))
        FROM with_sets AS k WHERE key IS NOT NULL
    )
    SELECT key, catalog, latest_restorable
    FROM (SELECT key, 'manifests'::text,
                 (SELECT coalesce(long_id, handle) FROM ckpt.manifest_data WHERE key = k.key AND standing = 'proven'
                  ORDER BY seq DESC LIMIT 1)
          FROM with_manifests AS k
          UNION ALL
          SELECT key, 'sets',
                 (SELECT checkpoint_set_id FROM ckpt.set_data WHERE key = k.key AND restorable
                  ORDER BY created_at DESC, generation DESC LIMIT 1)
          FROM with_sets AS k) AS backups (key, catalog, latest_restorable)
    WHERE CASE WHEN key IS NOT NULL THEN ckpt.has_access(key, 'read'::text) END;
COMMENT ON VIEW ckpt.backup_status IS 'each key that has or had manifests or sets, and the newest that is proven to restore';
GRANT SELECT ON ckpt.backup_status TO PUBLIC;
