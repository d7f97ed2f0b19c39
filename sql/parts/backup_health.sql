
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
    SELECT key, catalog, latest_restorable, latest_taken_at
    FROM (SELECT key, 'manifests'::text, newest.*
          FROM with_manifests AS k
          LEFT JOIN LATERAL (SELECT coalesce(long_id, handle), taken_at FROM ckpt.manifest_data
                             WHERE key = k.key AND standing = 'proven'
                             ORDER BY taken_at DESC, seq DESC LIMIT 1) AS newest ON true
          UNION ALL
          SELECT key, 'sets', newest.*
          FROM with_sets AS k
          LEFT JOIN LATERAL (SELECT checkpoint_set_id, created_at FROM ckpt.set_data WHERE key = k.key AND restorable
                             ORDER BY created_at DESC, generation DESC LIMIT 1) AS newest ON true
         ) AS backups (key, catalog, latest_restorable, latest_taken_at)
    WHERE CASE WHEN key IS NOT NULL THEN ckpt.has_access(key, 'read'::text) END;
COMMENT ON VIEW ckpt.backup_status IS 'each key that has or had manifests or sets, and the newest that is proven to restore';
GRANT SELECT ON ckpt.backup_status TO PUBLIC;

CREATE VIEW ckpt.doctor_broken_backups (key, fault) AS
    SELECT m.key, format('manifest %s %s', to_json(coalesce(m.long_id, m.handle)), fault)
    FROM ckpt.manifest_data AS m
    LEFT JOIN ckpt.manifest_data AS parent ON parent.key = m.key AND parent.seq = m.parent_seq
    LEFT JOIN ckpt.manifest_doc_data AS doc ON doc.key = m.key AND doc.seq = m.seq
    LEFT JOIN ckpt.file_list_data AS list ON list.files_key = coalesce(m.files_key, m.key) AND list.list = m.file_list
    CROSS JOIN LATERAL (SELECT CASE
        WHEN m.retired_at IS NULL AND m.parent_id IS DISTINCT FROM coalesce(parent.long_id, parent.handle)
            THEN 'has lost its parent'
        WHEN m.retired_at IS NULL AND parent.retired_at IS NOT NULL THEN 'needs a retired one'
        -- prune removes the documents that are marked as retired.
        WHEN m.retired_at IS NULL AND (doc.key IS NULL OR doc.retired_at IS NOT NULL) THEN 'has lost its document'
        WHEN m.retired_at IS NULL AND m.file_list IS NOT NULL AND (list.list IS NULL OR list.released_at IS NOT NULL)
            THEN 'has lost its files'
        WHEN m.standing <> CASE WHEN m.retired_at IS NOT NULL THEN 'retired'
                                WHEN NOT m.ok OR parent.standing = 'unsound' THEN 'unsound'
                                WHEN m.ok THEN 'proven' ELSE 'sound' END THEN 'does not match its test restores'
        END) AS f (fault)
    WHERE fault IS NOT NULL
    UNION ALL
    SELECT key, format('it has %s of %s manifests', count(*), max(seq))
    FROM ckpt.manifest_data GROUP BY key HAVING count(*) <> max(seq)
    UNION ALL
    SELECT DISTINCT key, 'a document belongs to no manifest'
    FROM ckpt.manifest_doc_data AS doc
    WHERE NOT EXISTS (SELECT FROM ckpt.manifest_data WHERE key = doc.key AND seq = doc.seq)
    UNION ALL
    SELECT DISTINCT key, 'a hold belongs to no manifest that is kept'
    FROM ckpt.hold_data AS hold
    WHERE NOT EXISTS (SELECT FROM ckpt.manifest_data WHERE key = hold.key AND seq = hold.seq AND retired_at IS NULL)
    UNION ALL
    SELECT key, format('set %s is both registered and retired', to_json(checkpoint_set_id))
    FROM ckpt.set_data JOIN ckpt.retired_set_data USING (key, checkpoint_set_id)
    UNION ALL
    SELECT key, format('checkpoint %s has a verification that was withdrawn', to_json(checkpoint_id))
    FROM ckpt.withdrawal_data JOIN ckpt.member_data USING (key, checkpoint_id)
    WHERE verified_millis <= through_millis;
COMMENT ON VIEW ckpt.doctor_broken_backups IS 'private: the keys whose manifests or sets contradict each other';
