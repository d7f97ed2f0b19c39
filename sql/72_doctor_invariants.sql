
-- The invariants that doctor() checks. A fault may name a key, but never a token. The columns fence and fence_source
-- are explained at key_data.

CREATE OR REPLACE VIEW ckpt.doctor_broken_keys (key, fault) AS
    SELECT key, 'the cursor is above its recorded peak' FROM ckpt.key_data WHERE cursor_id > coalesce(cursor_peak, 0)
    UNION
    SELECT key, 'the cursor''s token is above the fence' FROM ckpt.key_data WHERE cursor_token > abs(fence)
    UNION
    SELECT key, 'the lease has no expiry'
    FROM ckpt.key_data AS k
    WHERE holder IS NOT NULL AND NOT EXISTS (SELECT FROM ckpt.lease_data WHERE key = k.key AND token = abs(k.fence))
    UNION
    SELECT key, 'a batch is recorded above the cursor'
    FROM ckpt.commit_data AS c LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE c.checkpoint_id > coalesce(k.cursor_id, 0)
    UNION
    SELECT key, 'the entries are not as many as the recorded batches say'
    FROM (SELECT key, sum(entry_count) AS n FROM ckpt.commit_data GROUP BY key) AS said
    FULL JOIN (SELECT key, sum(cardinality(participant_ids)) AS n FROM ckpt.entry_data GROUP BY key) AS kept USING (key)
    WHERE said.n IS DISTINCT FROM kept.n
    UNION
    SELECT key, 'a checkpoint is both aborted and committed'
    FROM ckpt.abort_data JOIN ckpt.entry_data USING (key, checkpoint_id)
    UNION
    SELECT key, 'the current bookmark is missing'
    FROM ckpt.key_data AS k
    WHERE has_bookmark AND NOT EXISTS (SELECT FROM ckpt.bookmark_data
                                       WHERE key = k.key AND revision = k.bookmark_revision AND stored IS NOT NULL)
    UNION
    SELECT key, 'a bookmark revision is above the current one'
    FROM ckpt.bookmark_data AS b LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE b.revision > coalesce(k.bookmark_revision, 0)
    UNION
    SELECT key, format('the chain has %s of %s entries', coalesce(kept.n, 0), coalesce(k.chain_length, 0))
    FROM ckpt.key_data AS k FULL JOIN (SELECT key, count(*) AS n FROM ckpt.chain_data GROUP BY key) AS kept USING (key)
    WHERE coalesce(kept.n, 0) <> coalesce(k.chain_length, 0)
    UNION
    SELECT key, format('set %s does not match its members', to_json(checkpoint_set_id))
    FROM ckpt.set_data AS s
    FULL JOIN (SELECT key, checkpoint_set_id, count(*) AS n, count(verified_millis) AS verified
               FROM ckpt.member_data GROUP BY key, checkpoint_set_id) AS m USING (key, checkpoint_set_id)
    WHERE (s.store_count + 1, s.verified_count, s.restorable) IS DISTINCT FROM (m.n, m.verified, m.verified = m.n);
COMMENT ON VIEW ckpt.doctor_broken_keys IS 'private: the keys whose rows contradict each other';

CREATE VIEW ckpt.doctor_broken_standings (key, fault) AS
    -- Steps through the index from one key to the next, and so reads one item of each key.
    WITH RECURSIVE with_items (key) AS (
        SELECT min(key) FROM ckpt.item_data
        UNION ALL
        SELECT (SELECT min(key) FROM ckpt.item_data WHERE key > k.key) FROM with_items AS k WHERE key IS NOT NULL
    ), kept (key, what) AS (
        SELECT key, 'items' FROM with_items WHERE key IS NOT NULL
        UNION ALL SELECT key, 'a source' FROM ckpt.source_data
        UNION ALL SELECT key, 'a cursor' FROM ckpt.key_data WHERE cursor_id IS NOT NULL
        UNION ALL SELECT key, 'a lease' FROM ckpt.key_data WHERE holder IS NOT NULL
        UNION ALL SELECT DISTINCT key, 'bookmarks' FROM ckpt.bookmark_data
        UNION ALL SELECT DISTINCT key, 'manifests' FROM ckpt.manifest_data
        UNION ALL SELECT DISTINCT key, 'sets' FROM ckpt.set_data
        UNION ALL SELECT DISTINCT key, 'retired sets' FROM ckpt.retired_set_data
        UNION ALL SELECT DISTINCT key, 'cuts' FROM ckpt.cut_data
    )
    SELECT key, format('it has %s, but %s', what, CASE WHEN k.key IS NULL THEN 'does not exist' ELSE 'was dropped' END)
    FROM kept LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE k.key IS NULL OR fence_source IN ('0', '1', '2', '3')
    UNION ALL
    SELECT key, 'the fence does not match its source'
    FROM ckpt.key_data
    WHERE strpos('nolvNOLV0123', fence_source::text) = 0 OR (fence IS NULL) <> (fence_source IN ('n', 'N', '0'));
COMMENT ON VIEW ckpt.doctor_broken_standings IS 'private: the keys whose rows contradict a drop or a fence';

CREATE VIEW ckpt.doctor_broken_backups (key, fault) AS
    SELECT m.key, format('manifest %s %s', to_json(coalesce(m.long_id, m.handle)), fault)
    FROM ckpt.manifest_data AS m
    LEFT JOIN ckpt.manifest_data AS parent ON parent.key = m.key AND parent.seq = m.parent_seq
    LEFT JOIN ckpt.manifest_doc_data AS doc ON doc.key = m.key AND doc.seq = m.seq
    CROSS JOIN LATERAL (SELECT CASE
        WHEN m.retired_at IS NULL AND m.parent_id IS DISTINCT FROM coalesce(parent.long_id, parent.handle)
            THEN 'has lost its parent'
        WHEN m.retired_at IS NULL AND parent.retired_at IS NOT NULL THEN 'needs a retired one'
        -- prune removes the documents that are marked as retired.
        WHEN m.retired_at IS NULL AND (doc.key IS NULL OR doc.retired_at IS NOT NULL) THEN 'has lost its document'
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
    SELECT key, format('set %s is both registered and retired', to_json(checkpoint_set_id))
    FROM ckpt.set_data JOIN ckpt.retired_set_data USING (key, checkpoint_set_id)
    UNION ALL
    SELECT key, format('checkpoint %s has a verification that was withdrawn', to_json(checkpoint_id))
    FROM ckpt.withdrawal_data JOIN ckpt.member_data USING (key, checkpoint_id)
    WHERE verified_millis <= through_millis;
COMMENT ON VIEW ckpt.doctor_broken_backups IS 'private: the keys whose manifests or sets contradict each other';
