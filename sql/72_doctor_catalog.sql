
-- The checks of doctor() that look at the catalog, in the same form. A fault may name a key, but never a token.

CREATE VIEW ckpt.doctor_migrations (check_name, faults, advice, found) AS
    SELECT 'migration_steps',
           array_agg(format('the step of %s from version %s, %I.%I(jsonb), %s',
                            to_json(owner), from_version, step_schema, step_name, fault)
                     ORDER BY owner, from_version) FILTER (WHERE fault IS NOT NULL),
           'Reading a bookmark that needs it raises KP005. Create the function again and call migration_register.',
           format('Every registered step resolves to its function (%s in all).', count(*))
    FROM ckpt.migration_data CROSS JOIN ckpt.migration_fault(owner, from_version) AS fault;
COMMENT ON VIEW ckpt.doctor_migrations IS 'private: doctor''s check for broken migration steps';

CREATE VIEW ckpt.doctor_broken_keys (key, fault) AS
    SELECT key, 'the cursor is above its recorded peak' FROM ckpt.key_data WHERE cursor_id > coalesce(cursor_peak, 0)
    UNION
    SELECT key, 'the cursor''s token is above the fence' FROM ckpt.key_data WHERE cursor_token > fence
    UNION
    SELECT key, 'the lease has no expiry'
    FROM ckpt.key_data AS k
    WHERE holder IS NOT NULL AND NOT EXISTS (SELECT FROM ckpt.lease_data WHERE key = k.key AND token = k.fence)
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

CREATE VIEW ckpt.doctor_tables AS
    SELECT c.oid::regclass::text AS name, c.oid, c.relkind, c.relowner, c.reloptions
    FROM pg_extension AS e JOIN pg_class AS c ON c.oid = ANY (e.extconfig)
    WHERE e.extname = 'ckpt';
COMMENT ON VIEW ckpt.doctor_tables IS 'private: the tables and the sequence that hold the catalog';

CREATE FUNCTION ckpt.doctor_growth(large_table bigint)
    RETURNS TABLE (check_name text, faults text[], advice text, found text) LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH t AS (
        SELECT name, reloptions, pg_total_relation_size(oid) AS size,
               pg_stat_get_live_tuples(oid) AS live, pg_stat_get_dead_tuples(oid) AS dead
        FROM ckpt.doctor_tables
        WHERE relkind = 'r'
    )
    SELECT 'autovacuum',
           ARRAY(SELECT name || ' is off' FROM (VALUES ('autovacuum'), ('track_counts')) AS settings (name)
                 WHERE NOT current_setting(name)::boolean
                 UNION ALL
                 SELECT 'autovacuum_enabled is off for ' || name FROM t CROSS JOIN pg_options_to_table(reloptions)
                 WHERE CASE WHEN option_name = 'autovacuum_enabled' THEN NOT option_value::boolean END),
           'The space that writes and prune free is never used again. Turn it on.',
           'Autovacuum is on for every table.'
    UNION ALL
    SELECT 'dead_rows',
           ARRAY(SELECT format('%s has %s dead rows and %s live ones', name, dead, live) FROM t
                 WHERE dead > greatest(live, 100000) ORDER BY dead DESC),
           'Vacuum is behind or held back. End old transactions, drop unused replication slots, and run VACUUM.',
           format('The tables have %s dead rows and %s live ones.', (SELECT sum(dead) FROM t), (SELECT sum(live) FROM t))
    UNION ALL
    SELECT 'table_growth',
           ARRAY(SELECT format('%s takes %s', name, pg_size_pretty(size)) FROM t
                 WHERE size > large_table ORDER BY size DESC),
           format('The limit is %s. Schedule prune, or keep less. Chains, sets and aborts are never pruned: if they '
                  'are meant to be this large, pass a greater large_table.', pg_size_pretty(large_table)),
           (SELECT format('The largest table, %s, takes %s.', name, pg_size_pretty(size)) FROM t
            ORDER BY size DESC, name LIMIT 1);
END;
COMMENT ON FUNCTION ckpt.doctor_growth(bigint) IS 'private: doctor''s checks of vacuum and table sizes';
REVOKE ALL ON FUNCTION ckpt.doctor_growth(bigint) FROM PUBLIC;
